//! `--queue` and `--fork`.

use std::process::Stdio;

use serde_json::json;

use crate::lab::{GATE, Lab, SLEEPER, has, refused, text};

#[test]
fn queued_commands_each_get_their_own_turn_and_result() {
    let lab = Lab::new();
    lab.begin(&format!("echo up; {GATE}; x=set"));
    let callers = [1, 2, 3, 4].map(|n| {
        let script = format!("echo $x {n}; (exit {n})");
        (n, lab.command(&["run", "--queue", &script]).stdout(Stdio::piped()).spawn().unwrap())
    });
    refused("busy", lab.run(&[], "true"));
    lab.open_gate();
    for (n, caller) in callers {
        let done = caller.wait_with_output().unwrap();
        assert_eq!((String::from_utf8(done.stdout).unwrap(), done.status.code()), (format!("set {n}\n"), Some(n)));
    }
}

#[test]
fn a_queued_command_whose_time_is_up_never_runs() {
    let lab = Lab::new();
    lab.begin(&format!("echo up; {GATE}"));
    refused("busy", lab.run(&["--queue", "--timeout", "0.1"], "touch late"));
    lab.open_gate();
    has(lab.run(&["--queue"], "ls"), json!({ "id": 2, "output": "" }));
}

#[test]
fn a_fork_has_the_directory_and_the_exported_variables() {
    let lab = Lab::new();
    lab.write(lab.home.join(".bashrc"), "export A=default; cd /\n");
    let idle = lab.run(&["--fork"], "cd ~/demo; mkdir sub; cd sub; export A=1; b=2");
    has(idle, json!({ "session": "demo-code-session" }));
    lab.begin(SLEEPER);
    let forked = has(lab.run(&["--fork"], "echo $A $b ${PWD##*/}"), json!({ "output": "1 sub\n", "id": 1 }));
    has(lab.json(&["-s", text(&forked["session"]), "log"]), json!({ "output": "1 sub\n" }));
    has(lab.json(&["log"]), json!({ "state": "running", "id": 2 }));
}
