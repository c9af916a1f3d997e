//! `--inside`: commands at the prompt of a shell that has no hooks.

use serde_json::{Value, json};

use super::ShellSyntax::*;
use super::{BASH, TestShell};
use crate::fixture::{SLEEPER, assert_refused};
use crate::sshd::{HOST, Sshd};
use crate::support::{Fixture, assert_fields, text};

/// Runs `script` in the nested shell, and checks that it ends with exactly this output and exit code.
#[track_caller]
fn assert_output_inside(fixture: &Fixture, script: &str, output: &str, code: i32) -> Value {
    let expected = json!({ "state": "done", "output": output, "exitCode": code, "exit": code });
    assert_fields(fixture.run(&["--inside"], script), expected)
}

/// Opens `shell` with `opener`, works inside it, and leaves it.
fn work_inside(fixture: &Fixture, opener: &str, shell: TestShell) {
    let outer = assert_fields(fixture.run(&[], opener), json!({ "state": "waiting_input" }))["id"].clone();
    assert_output_inside(fixture, shell.pick(&[(Posix, "x=5"), (Fish, "set x 5")]), "", 0);
    assert_output_inside(fixture, "echo '构建 a!b'\nprintf '\\t~.'; sh -c 'exit 4'", "构建 a!b\n\t~.", 4);
    assert_output_inside(fixture, &format!("printf %s {} | wc -c | tr -d ' '", "a".repeat(20_000)), "20000\n", 0);
    let unclosed = assert_fields(fixture.run(&["--inside"], "echo 'open"), json!({ "state": "done" }));
    assert_ne!(unclosed["exitCode"], 0);

    assert_fields(
        fixture.run(&["--inside"], "sh -c 'printf Name:; read name; echo got $name'"),
        json!({ "prompt": "Name:" }),
    );
    assert_fields(fixture.answer("type", &["demo\ntouch unread"]), json!({ "exitCode": 0 }));
    for ending in [&["key", "--until", "never", "C-c"][..], &["stop"]] {
        assert_fields(fixture.run(&["--inside", "--until", "up"], SLEEPER), json!({ "matched": true }));
        assert_fields(fixture.json(ending), json!({ "state": "done", "exitCode": 130 }));
    }
    assert_output_inside(fixture, "echo $x; test ! -e unread", "5\n", 0);

    assert_fields(fixture.json(&["wait"]), json!({ "id": outer, "state": "waiting_input" }));
    let left = assert_fields(fixture.answer("type", &["exit 3"]), json!({ "id": outer, "exitCode": 3 }));
    let shown = fixture.pct(&["log", "--all"]).stdout;
    assert!(!shown.contains("__pct"), "{left}\n{shown}");
    assert!(!shown.contains("6973"), "{left}\n{shown}");
    fixture.assert_output("echo \"[$x]\"", "[]\n", 0);
}

pub fn results_are_exact_inside_it(shell: TestShell) {
    work_inside(&shell.fixture().with("SHELL", "bash"), shell.name(), shell);
}

pub fn it_runs_commands_inside_another(shell: TestShell) {
    work_inside(&shell.fixture(), "env -i PATH=/usr/bin:/bin PS1='far$ ' sh -i", BASH);
}

#[test]
#[ignore = "needs sshd"]
fn results_are_exact_over_ssh() {
    let fixture = Fixture::new();
    let _sshd = Sshd::start(&fixture);
    for shell in ["bash", "sh"] {
        work_inside(&fixture, &format!("ssh -t {HOST} exec {shell} -i"), BASH);
    }
}

#[test]
fn shells_nest_and_leaving_one_ends_its_command() {
    let fixture = Fixture::new();
    assert_fields(fixture.run(&[], "LEVEL=1 bash"), json!({ "state": "waiting_input" }));
    assert_fields(fixture.run(&["--inside"], "LEVEL=2 bash"), json!({ "id": 2, "state": "waiting_input" }));
    assert_output_inside(&fixture, "echo $LEVEL", "2\n", 0);
    assert_fields(fixture.run(&["--inside"], "exit 6"), json!({ "id": 4, "state": "done", "exitCode": 6 }));
    assert_fields(fixture.json(&["wait", "2"]), json!({ "state": "done", "exitCode": 6 }));
    assert_output_inside(&fixture, "echo $LEVEL", "1\n", 0);
}

#[test]
fn nothing_is_typed_at_what_is_no_shell() {
    let fixture = Fixture::new();
    assert_refused("idle", fixture.run(&["--inside"], "true"));
    fixture.assert_asks("read -sp 'Password: ' word; echo \"[$word]\"", "Password: ");
    assert_refused("busy", fixture.run(&["--inside"], "true"));
    assert!(text(&fixture.answer("type", &["mine"])["output"]).contains("[mine]"));
}

#[test]
fn a_nested_bash_counts_lines_from_one_and_outlasts_its_idle_timer() {
    let fixture = BASH.fixture();
    assert_fields(fixture.run(&[], "TMOUT=4 bash --norc"), json!({ "state": "waiting_input" }));
    assert_fields(
        fixture.run(&["--inside"], "sleep 5; echo $LINENO; (exit 7)"),
        json!({ "output": "1\n", "exitCode": 7 }),
    );
}
