//! `--queue` and `--fork`.

use std::process::Stdio;

use serde_json::json;

use crate::fixture::{PAUSE, SLEEPER, assert_refused};
use crate::support::{Fixture, assert_fields, text};

#[test]
fn queued_commands_each_get_their_own_turn_and_result() {
    let fixture = Fixture::new();
    fixture.start_running(&format!("echo up; {PAUSE}; x=set"));
    let callers = [1, 2, 3, 4].map(|n| {
        let script = format!("echo $x {n}; (exit {n})");
        (n, fixture.command(&["run", "--queue", &script]).stdout(Stdio::piped()).spawn().unwrap())
    });
    assert_refused("busy", fixture.run(&[], "true"));
    fixture.resume();
    for (n, caller) in callers {
        let done = caller.wait_with_output().unwrap();
        assert_eq!(String::from_utf8(done.stdout).unwrap(), format!("set {n}\n"));
        assert_eq!(done.status.code(), Some(n));
    }
}

#[test]
fn a_queued_command_whose_time_is_up_never_runs() {
    let fixture = Fixture::new();
    fixture.start_running(&format!("echo up; {PAUSE}"));
    assert_refused("busy", fixture.run(&["--queue", "--timeout", "0.1"], "touch late"));
    fixture.resume();
    assert_fields(fixture.run(&["--queue"], "ls"), json!({ "id": 2, "output": "" }));
}

#[test]
fn a_fork_has_the_directory_and_the_exported_variables() {
    let fixture = Fixture::new();
    fixture.write(fixture.home.join(".bashrc"), "export A=default; cd /\n");
    let idle = fixture.run(&["--fork"], "cd ~/demo; mkdir sub; cd sub; export A=1; b=2");
    assert_fields(idle, json!({ "session": "demo-code-session" }));
    fixture.start_running(SLEEPER);
    let forked =
        assert_fields(fixture.run(&["--fork"], "echo $A $b ${PWD##*/}"), json!({ "output": "1 sub\n", "id": 1 }));
    assert_fields(fixture.json(&["-s", text(&forked["session"]), "log"]), json!({ "output": "1 sub\n" }));
    assert_fields(fixture.json(&["log"]), json!({ "state": "running", "id": 2 }));
}
