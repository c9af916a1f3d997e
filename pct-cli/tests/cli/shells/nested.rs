//! `--inside`: commands at the prompt of a shell that has no hooks.

use serde_json::{Value, json};

use super::Syntax::*;
use super::{BASH, Shell};
use crate::lab::{Lab, SLEEPER, has, refused, text};
use crate::sshd::{HOST, Sshd};

#[track_caller]
fn inside(lab: &Lab, script: &str, output: &str, code: i32) -> Value {
    let wanted = json!({ "state": "done", "output": output, "exitCode": code, "exit": code });
    has(lab.run(&["--inside"], script), wanted)
}

/// Opens `shell` with `opener`, works inside it, and leaves it.
fn work_inside(lab: &Lab, opener: &str, shell: Shell) {
    let outer = has(lab.run(&[], opener), json!({ "state": "waiting_input" }))["id"].clone();
    inside(lab, shell.pick(&[(Posix, "x=5"), (Fish, "set x 5")]), "", 0);
    inside(lab, "echo '构建 a!b'\nprintf '\\t~.'; sh -c 'exit 4'", "构建 a!b\n\t~.", 4);
    inside(lab, &format!("printf %s {} | wc -c | tr -d ' '", "a".repeat(20_000)), "20000\n", 0);
    assert_ne!(has(lab.run(&["--inside"], "echo 'open"), json!({ "state": "done" }))["exitCode"], 0);

    has(lab.run(&["--inside"], "sh -c 'printf Name:; read name; echo got $name'"), json!({ "prompt": "Name:" }));
    has(lab.answer("type", &["demo\ntouch unread"]), json!({ "exitCode": 0 }));
    for ending in [&["key", "--until", "never", "C-c"][..], &["stop"]] {
        has(lab.run(&["--inside", "--until", "up"], SLEEPER), json!({ "matched": true }));
        has(lab.json(ending), json!({ "state": "done", "exitCode": 130 }));
    }
    inside(lab, "echo $x; test ! -e unread", "5\n", 0);

    has(lab.json(&["wait"]), json!({ "id": outer, "state": "waiting_input" }));
    let left = has(lab.answer("type", &["exit 3"]), json!({ "id": outer, "exitCode": 3 }));
    let shown = lab.pct(&["log", "--all"]).stdout;
    assert!(!shown.contains("__pct") && !shown.contains("6973"), "{left}\n{shown}");
    lab.gives("echo \"[$x]\"", "[]\n", 0);
}

pub fn results_are_exact_inside_it(shell: Shell) {
    work_inside(&shell.lab().with("SHELL", "bash"), shell.name(), shell);
}

pub fn it_runs_commands_inside_another(shell: Shell) {
    work_inside(&shell.lab(), "env -i PATH=/usr/bin:/bin PS1='far$ ' sh -i", BASH);
}

#[test]
#[ignore = "needs sshd"]
fn results_are_exact_over_ssh() {
    let lab = Lab::new();
    let _sshd = Sshd::start(&lab);
    for shell in ["bash", "sh"] {
        work_inside(&lab, &format!("ssh -t {HOST} exec {shell} -i"), BASH);
    }
}

#[test]
fn shells_nest_and_leaving_one_ends_its_command() {
    let lab = Lab::new();
    has(lab.run(&[], "LEVEL=1 bash"), json!({ "state": "waiting_input" }));
    has(lab.run(&["--inside"], "LEVEL=2 bash"), json!({ "id": 2, "state": "waiting_input" }));
    inside(&lab, "echo $LEVEL", "2\n", 0);
    has(lab.run(&["--inside"], "exit 6"), json!({ "id": 4, "state": "done", "exitCode": 6 }));
    has(lab.json(&["wait", "2"]), json!({ "state": "done", "exitCode": 6 }));
    inside(&lab, "echo $LEVEL", "1\n", 0);
}

#[test]
fn nothing_is_typed_at_what_is_no_shell() {
    let lab = Lab::new();
    refused("idle", lab.run(&["--inside"], "true"));
    lab.asks("read -sp 'Password: ' word; echo \"[$word]\"", "Password: ");
    refused("busy", lab.run(&["--inside"], "true"));
    assert!(text(&lab.answer("type", &["mine"])["output"]).contains("[mine]"));
}

#[test]
fn a_nested_bash_counts_lines_from_one_and_outlasts_its_idle_timer() {
    let lab = super::BASH.lab();
    has(lab.run(&[], "TMOUT=4 bash --norc"), json!({ "state": "waiting_input" }));
    has(lab.run(&["--inside"], "sleep 5; echo $LINENO; (exit 7)"), json!({ "output": "1\n", "exitCode": 7 }));
}
