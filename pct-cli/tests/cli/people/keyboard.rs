//! A person's commands and keys, beside a program's.

use serde_json::json;

use super::{attach, lab};
use crate::lab::{GATE, eventually, has, refused, text};

#[test]
fn a_persons_commands_get_ids_output_and_codes() {
    let lab = lab();
    lab.write(lab.home.join(".bashrc"), "PS1='ready> ' HISTCONTROL=ignoreboth\n");
    let desk = attach(&lab);
    let lines = ["x=7; echo typed-$x; (exit 3)", "x=7; echo typed-$x; (exit 3)", " echo typed-$x; (exit 3)"];
    for (line, id) in lines.into_iter().zip(1..) {
        desk.press(&format!("{line}\r"));
        let result = has(lab.ended(id), json!({ "output": "typed-7\n", "exitCode": 3, "origin": "person" }));
        assert_eq!(text(&result["command"]).trim(), line.trim());
        desk.is_at_prompt();
    }
    has(lab.gives("echo $x $?", "7 3\n", 0), json!({ "id": 4, "origin": "program" }));
}

#[test]
fn a_half_typed_line_is_never_typed_over() {
    let lab = lab();
    let mut desk = attach(&lab);
    desk.press("echo hal");
    desk.shows("echo hal");
    assert!(refused("busy", lab.run(&[], "echo other")).contains("a person is typing"));
    desk.detach();
    refused("busy", lab.run(&["--queue", "--timeout", "0.1"], "echo other"));
    let desk = crate::desk::Desk::pct(&lab, &["attach"]);
    desk.shows("echo hal");
    std::thread::scope(|scope| {
        let queued = scope.spawn(|| lab.run(&["--queue"], "echo other"));
        desk.press("f\r");
        has(queued.join().unwrap(), json!({ "id": 2, "output": "other\n" }));
    });
    has(lab.ended(1), json!({ "command": "echo half", "output": "half\n" }));
}

#[test]
fn keys_that_leave_the_line_empty_do_not_keep_programs_out() {
    let lab = lab();
    let desk = attach(&lab);
    desk.press("echo first\r");
    lab.ended(1);
    for (keys, shown, undo) in [("ab", "> ab", "\x7f\x7f"), ("\x1b[A", "first\nready> echo first", "\x1b[B")] {
        desk.is_at_prompt();
        desk.press(keys);
        desk.shows(shown);
        refused("busy", lab.run(&[], "true"));
        desk.press(undo);
        has(lab.run(&["--queue", "--timeout", "60"], "echo first"), json!({ "output": "first\n", "exit": 0 }));
    }
}

#[test]
fn what_is_typed_ahead_during_a_programs_command_waits_at_the_prompt() {
    let lab = lab();
    let desk = attach(&lab);
    lab.begin(&format!("echo up; {GATE}"));
    desk.press("echo ahe");
    desk.shows("echo ahe");
    lab.open_gate();
    lab.ended(1);
    desk.shows("ready> echo ahe");
    refused("busy", lab.run(&[], "true"));
    desk.press("ad\r");
    has(lab.ended(2), json!({ "command": "echo ahead", "output": "ahead\n" }));
}

#[test]
fn a_password_reaches_a_programs_command_and_is_stored_nowhere() {
    let lab = lab();
    let desk = attach(&lab);
    has(lab.run(&[], r#"read -rsp 'Password: ' word; echo "${#word}""#), json!({ "state": "waiting_input" }));
    desk.press("hunter2\r");
    has(lab.ended(1), json!({ "output": "Password: 7\n" }));
    // Here the question is withdrawn before the answer is complete.
    lab.begin(&format!("stty -echo; echo up; {GATE}"));
    desk.press("hunter3\x02r");
    eventually("the repaint that follows the keys", || desk.received().matches("Password: 7").count() > 1);
    lab.open_gate();
    lab.ended(2);
    lab.gives("echo free", "free\n", 0);
    assert_eq!(lab.sh("grep -rlD skip hunter $PCT_HOME ~ || true"), "");
}

#[test]
fn a_persons_pager_is_for_their_own_commands() {
    let lab = lab().with("PAGER", "most");
    let desk = attach(&lab);
    lab.gives("echo $PAGER", "cat\n", 0);
    desk.is_at_prompt();
    desk.press("echo $PAGER ${GIT_PAGER-unset}\r");
    has(lab.ended(2), json!({ "output": "most unset\n" }));
}

#[test]
fn a_person_who_leaves_the_shell_gets_a_new_one_and_is_told_how_to_detach() {
    for keys in ["exit\r", "\x04"] {
        let lab = lab();
        lab.gives("export KEPT=yes", "", 0);
        let mut desk = attach(&lab);
        desk.press(keys);
        desk.shows("this is a new shell; C-b d detaches");
        desk.is_at_prompt();
        lab.gives("echo $KEPT", "yes\n", 0);
        desk.detach();
    }
}
