//! `run`, `wait` and `log --raw` on a terminal.

use serde_json::json;

use super::lab;
use crate::desk::{DETACH, Desk};
use crate::lab::{SLEEPER, has, refused};

const TOKEN: &str = "export API_TOKEN=open-$((6 * 7))-sesame";

#[test]
fn run_shows_colour_at_the_terminals_size_and_masks_secrets() {
    let lab = lab();
    lab.gives(TOKEN, "", 0);
    let mut desk = Desk::pct(&lab, &["run", r#"printf '\e[31mred\e[m %s\n\e[?25l' $API_TOKEN; stty size; (exit 4)"#]);
    assert_eq!(desk.exit_status(), 4);
    assert_eq!(desk.screen().text(), "red [redacted:secret]\n24 80\n");
    assert!(desk.received().contains("\x1b[31mred"));
    lab.gives("stty size", "40 120\n", 0);
}

#[test]
fn a_person_answers_a_question_through_run() {
    let lab = lab();
    let mut desk = Desk::pct(&lab, &["run", r#"read -rp 'Name? ' a; read -rsp 'Secret? ' b; echo "$a ${#b}""#]);
    desk.shows("Name?");
    desk.press("ab\x7fl\r");
    desk.shows("Secret?");
    desk.press("hunter2\r");
    assert_eq!(desk.exit_status(), 0);
    assert_eq!(desk.screen().text(), "Name? al\nSecret? al 7\n");
}

#[test]
fn detaching_leaves_the_command_for_wait_and_ctrl_c_ends_it() {
    let lab = lab();
    let mut desk = Desk::pct(&lab, &["run", SLEEPER]);
    desk.shows("up");
    desk.press(DETACH);
    assert_eq!(desk.exit_status(), 124);
    has(lab.json(&["log"]), json!({ "state": "running" }));
    let mut desk = Desk::pct(&lab, &["wait"]);
    desk.shows("up");
    desk.press("\x03");
    assert_eq!(desk.exit_status(), 130);
}

#[test]
fn keys_that_the_command_did_not_read_never_reach_the_shell() {
    let lab = lab();
    let mut desk = Desk::pct(&lab, &["run", "echo up; read -r"]);
    desk.shows("up");
    desk.press("\rtouch made\r");
    assert_eq!(desk.exit_status(), 0);
    has(lab.gives("test -e made", "", 1), json!({ "id": 2 }));
}

#[test]
fn until_timeout_and_json_mean_the_same_on_a_terminal() {
    let lab = lab();
    assert_eq!(Desk::pct(&lab, &["run", "--until", "up", "echo up; read -r"]).exit_status(), 0);
    assert_eq!(Desk::pct(&lab, &["wait", "--timeout", "0.1"]).exit_status(), 124);
    assert_eq!(Desk::pct(&lab, &["wait", "--json"]).exit_status(), 123);
    assert_eq!(Desk::pct(&lab, &["run", "true"]).exit_status(), 125);
}

#[test]
fn the_raw_log_has_every_byte_but_a_terminal_is_left_in_order() {
    let lab = lab();
    lab.gives(TOKEN, "", 0);
    lab.run(&[], r"printf '\e[1m1%%\r9%%\e[?1000h\e[?25l %s\n' $API_TOKEN");
    let raw = |word| format!("\x1b[1m1%\r9%\x1b[?1000h\x1b[?25l {word}\r\n");
    assert_eq!(lab.pct(&["log", "--raw"]).stdout, raw("[redacted:secret]"));
    assert_eq!(lab.pct(&["log", "--raw", "--no-redact"]).stdout, raw("open-42-sesame"));
    refused("usage", lab.json(&["log", "--raw"]));
    assert_eq!(Desk::pct(&lab, &["log", "--raw"]).exit_status(), 0);
}
