//! Coming, seeing and leaving.

use pct_pty::Size;
use serde_json::json;

use super::{attach, lab};
use crate::desk::Desk;
use crate::lab::{PCT, finish, has, refused, text};

/// Draws on the alternate screen with a scroll region, turns on every mode, and waits for a line.
const FULL_SCREEN: &str = r"printf 'under it\nup\n\e[?1049h\e[?1h\e[?1002h\e[?1006h\e[?2004h\e[?25l\e[2;9r'
    printf '\e[3;5H\e[1;44m宽 frame\e[31m\e[9;1H'; read -rs; printf 'a\nb\nc'; read -rs; printf '\e[?1049l\e[m'";

#[test]
fn history_lands_in_the_scrollback_once_and_live_output_follows() {
    let lab = lab();
    lab.run(&[], "seq -f 'line %g' 300; printf '\\e[32m%0100d\\e[m\\n' 7");
    let mut desk = Desk::open(&lab, Size::new(80, 24), "sh", &["-c", r#"echo mine; exec "$0" attach"#, PCT]);
    desk.is_at_prompt();
    desk.mirrors(&lab);
    lab.run(&[], "seq -f 'line %g' 301 400");
    desk.shows("line 400");
    desk.mirrors(&lab);
    let scrollback = desk.scrollback();
    let numbers: Vec<u32> = scrollback.lines().filter_map(|line| line.strip_prefix("line ")?.parse().ok()).collect();
    assert_eq!(numbers, Vec::from_iter(1..=400));
    assert!(scrollback.starts_with("mine\n") && scrollback.contains("ready> seq -f 'line %g' 301 400\n"));
    has(lab.json(&["list"])[0].take(), json!({ "attached": true, "viewers": 1 }));
    desk.detach();
    lab.has_viewers(0);
    lab.gives("stty size", "40 120\n", 0);
}

#[test]
fn a_full_screen_comes_back_with_its_modes_its_region_and_the_screen_under_it() {
    let lab = lab();
    lab.begin(FULL_SCREEN);
    let mut desk = Desk::pct(&lab, &["attach"]);
    desk.shows("宽 frame");
    desk.mirrors(&lab);
    let modes = desk.modes();
    assert!(modes.alternate_screen && modes.application_cursor && modes.bracketed_paste);
    assert!(desk.received().contains("\x1b[?1002h") && !desk.screen().cursor.visible);
    desk.press("\r");
    desk.shows("b\nc");
    desk.mirrors(&lab);
    desk.press("\r");
    desk.is_at_prompt();
    desk.shows("under it\n");
    desk.mirrors(&lab);
    desk.detach();
}

#[test]
fn a_signal_leaves_the_terminal_as_it_was_and_the_command_running() {
    let lab = lab();
    lab.begin(FULL_SCREEN);
    for (signal, status) in [("HUP", 129), ("INT", 130), ("QUIT", 131), ("TERM", 143)] {
        let mut desk = Desk::pct(&lab, &["attach"]);
        desk.shows("frame");
        desk.signal(signal);
        assert_eq!(desk.exit_status(), status);
        assert!(desk.received().rsplit("frame").next().unwrap().contains("\x1b[?1002l"));
    }
    let desk = Desk::pct(&lab, &["attach"]);
    desk.shows("frame");
    desk.signal("KILL");
    lab.has_viewers(0);
    assert_eq!(lab.json(&["log"])["exitCode"], json!(null));
}

#[test]
fn the_end_of_the_session_or_of_its_server_gives_the_terminal_back() {
    for is_crash in [false, true] {
        let lab = lab();
        lab.begin(FULL_SCREEN);
        let mut desk = Desk::pct(&lab, &["attach"]);
        desk.shows("frame");
        let server = lab.json(&["status"])["serverPid"].take();
        lab.sh(&if is_crash { format!("kill -KILL {server}") } else { format!("{PCT} kill") });
        assert_eq!(desk.exit_status(), 0);
        desk.shows("demo-code-session has ended");
    }
}

#[test]
fn a_query_gets_one_answer_however_many_terminals_watch() {
    let lab = lab();
    let desks = [attach(&lab), attach(&lab)];
    let ask = r#"stty -echo -icanon; printf '\e[c'; read -rd c; echo up; read -r rest; echo "[$rest]""#;
    lab.begin(&format!("clear; {ask}"));
    desks.iter().for_each(|desk| desk.shows("up\n"));
    desks[0].press("x\r");
    assert!(text(&lab.ended(1)["output"]).ends_with("[x]\n"));
}

#[test]
fn the_prefix_is_configurable_and_twice_sends_it() {
    let lab = lab();
    lab.write(lab.state.join("config.yaml"), "detach_key: C-a\n");
    lab.begin("stty raw -echo; echo up; head -c 4 | od -An -tx1");
    let mut desk = Desk::pct(&lab, &["attach"]);
    desk.shows("od -An");
    desk.press("\x02d\x01\x01d");
    assert_eq!(text(&lab.ended(1)["output"]).split_whitespace().collect::<Vec<_>>(), ["up", "02", "64", "01", "64"]);
    desk.press("\x01d");
    assert_eq!(desk.exit_status(), 0);
}

#[test]
fn attaching_is_refused_without_a_terminal_and_from_inside() {
    let lab = lab();
    assert!(refused("usage", lab.json(&["attach"])).contains("terminal"));
    refused("no_session", lab.json(&["switch", "-s", "nobody"]));
    assert_eq!(lab.json(&["list"]), json!([]));
    let inside = has(lab.run(&[], &format!("{PCT} attach")), json!({ "exit": 125 }));
    assert!(text(&inside["output"]).contains("already inside"));
}

#[test]
fn another_projects_session_is_offered_and_found_by_name() {
    let lab = lab();
    let api = lab.write(lab.home.join("api/file"), "").with_file_name("");
    finish(lab.command(&["run", "echo in-$((1 + 1))"]).current_dir(api), "");
    for (arguments, answer) in
        [(&["attach"][..], "7\r1\r"), (&["switch", "api"], ""), (&["switch", "api-code-session"], "")]
    {
        let mut desk = Desk::pct(&lab, arguments);
        desk.press(answer);
        desk.shows("in-2");
        desk.detach();
    }
    assert_eq!(Desk::pct(&lab, &["switch", "web"]).exit_status(), 125);
    assert_eq!(lab.json(&["list"]).as_array().unwrap().len(), 1);
    let desk = Desk::pct(&lab, &["attach"]);
    desk.press("n\r");
    desk.is_at_prompt();
    assert_eq!(lab.json(&["list"]).as_array().unwrap().len(), 2);
}

#[test]
fn without_tmux_only_that_flag_is_refused() {
    let lab = lab();
    lab.write(lab.root.join("bin/tmux"), "#!/nowhere\n");
    let mut desk = Desk::open(&lab, Size::default(), "env", &["PATH=../../bin", PCT, "attach", "--tmux"]);
    assert_eq!(desk.exit_status(), 125);
    desk.shows("leave out --tmux");
    assert_eq!(lab.json(&["list"]), json!([]));
}
