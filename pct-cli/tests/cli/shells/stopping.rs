//! `stop` ends the whole command, whatever catches its interrupt, and never reports that as a success.

use std::process::Stdio;

use serde_json::{Value, json};

use super::Syntax::*;
use super::{BASH, BASH_AS_SH, Shell};
use crate::lab::{Lab, SLEEPER, has, text};

#[track_caller]
fn is_stopped_whole(lab: &Lab, flags: &[&str], script: &str) -> Value {
    let script = format!("{script}; touch deployed");
    has(lab.run(&[flags, &["--until", "up"]].concat(), &script), json!({ "matched": true }));
    let stopped = has(lab.json(&["stop"]), json!({ "state": "done" }));
    assert_ne!(stopped["exitCode"], 0, "{stopped}");
    lab.gives("test -e deployed", "", 1);
    stopped
}

pub fn a_trap_does_not_keep_the_rest_running(shell: Shell) {
    let lab = shell.lab();
    lab.gives("trap 'echo cleanup' INT TERM", "", 0);
    // Each round also shows that the one before has left the trap in place.
    for _ in 0..2 {
        let stopped = has(is_stopped_whole(&lab, &[], SLEEPER), json!({ "exitCode": 130, "shellRestarted": false }));
        assert!(text(&stopped["output"]).contains("cleanup"), "{stopped}");
    }
    let spin = shell.pick(&[(Posix, "echo up; while :; do :; done"), (Fish, "echo up; while true; end")]);
    let nested = shell.pick(&[(Posix, "f() { eval \"$1\"; }; f"), (Fish, "function f; eval $argv; end; f")]);
    // bash 4.4 often dies when an interrupt and another trap come together while it runs only builtins.
    let spun = is_stopped_whole(&lab, &[], spin);
    assert!(spun["shellRestarted"] == false || shell.program == "bash-4.4", "{spun}");
    lab.gives("trap 'echo cleanup' INT TERM", "", 0);
    for script in [format!("{nested} \"{SLEEPER}; touch deployed\""), format!("true & {SLEEPER}")] {
        has(is_stopped_whole(&lab, &[], &script), json!({ "shellRestarted": false }));
    }
    is_stopped_whole(&lab, &[], &format!("echo $({SLEEPER} >&2)"));
    is_stopped_whole(&lab, &["--subshell"], &format!("trap 'echo cleanup' INT; {SLEEPER}"));
    is_stopped_whole(&lab, &[], &format!("trap 'exit 0' INT; {SLEEPER}"));
}

#[test]
fn a_trap_does_not_keep_the_rest_running_without_job_control_or_in_a_bash_that_was_taken_for_sh() {
    for (shell, setting) in [(BASH, "set +m"), (BASH_AS_SH, "exec sh")] {
        let lab = shell.lab();
        has(lab.run(&[], setting), json!({ "exitCode": 0 }));
        lab.gives("trap 'echo cleanup' INT", "", 0);
        has(is_stopped_whole(&lab, &[], SLEEPER), json!({ "exitCode": 130, "shellRestarted": false }));
        assert!(text(&lab.run(&[], "trap")["output"]).contains("echo cleanup"));
    }
}

pub fn a_program_that_exits_with_0_does_not_keep_the_rest_running(shell: Shell) {
    let lab = shell.lab();
    lab.write("server", "#!/bin/sh\ntrap 'exit 0' INT; echo up; while :; do sleep 0.1; done\n");
    for trap in ["true", "trap 'echo cleanup' INT"] {
        lab.gives(trap, "", 0);
        has(is_stopped_whole(&lab, &[], "./server"), json!({ "exitCode": 130, "shellRestarted": false }));
    }
}

pub fn a_stop_as_the_command_ends_gives_its_result(shell: Shell) {
    let lab = shell.lab();
    lab.gives("true", "", 0);
    for round in 0..60 {
        let mut run = lab.command(&["run", "--json", "--timeout", "60", &format!("echo {round}")]);
        let run = run.stdout(Stdio::piped()).spawn().unwrap();
        lab.pct(&["stop"]);
        let result = serde_json::from_slice(&run.wait_with_output().unwrap().stdout).unwrap();
        let result = has(result, json!({ "state": "done", "shellRestarted": false }));
        let is_whole = result["exitCode"] == 0 && text(&result["output"]).contains(&format!("{round}\n"));
        assert!(is_whole || result["exitCode"] == 130, "{result}");
    }
    lab.gives("echo on", "on\n", 0);
}
