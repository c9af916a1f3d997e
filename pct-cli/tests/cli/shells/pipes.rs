//! `run --pipe` in each shell that has it.

use serde_json::json;

use super::ShellSyntax::{Fish, Posix};
use super::TestShell;
use crate::fixture::{PAUSE, SLEEPER};
use crate::support::{assert_fields, eventually, text};

pub fn the_streams_are_exact_and_apart(shell: TestShell) {
    let fixture = shell.fixture();
    fixture.sh(
        r#"for byte in {0..255}; do printf "\\$(printf %o $byte)"; done >all; cat all{,,,}{,,,}{,,,}{,,,}{,,} >in"#,
    );
    let done = fixture.pipeline("pct run --pipe \"cat; printf 'a\\\\r\\\\nb' >&2; sh -c 'exit 3'\" <in >out");
    assert_eq!((done.stderr.as_str(), done.status), ("a\r\nb", 3));
    fixture.sh("cmp in out");
    assert_eq!(fixture.pipeline("echo in | pct run --pipe --subshell 'cat; exit 2'").stdout, "in\n");
    assert_fields(fixture.json(&["log"]), json!({ "exitCode": 2, "shellRestarted": false }));
}

pub fn the_shell_is_shared_and_gets_its_terminal_back(shell: TestShell) {
    let fixture = shell.fixture();
    fixture.run(&[], shell.pick(&[(Posix, "x=1; mkdir sub; (exit 7)"), (Fish, "set x 1; mkdir sub; sh -c 'exit 7'")]));
    let script = shell.pick(&[(Posix, "echo $? $x; y=2; cd sub"), (Fish, "echo $status $x; set y 2; cd sub")]);
    assert_fields(fixture.run(&["--pipe"], script), json!({ "stdout": "7 1\n", "stderr": "", "output": "7 1\n" }));
    assert_fields(fixture.run(&["--pipe"], "sh -c 'test -c /dev/stdin && cat'"), json!({ "exitCode": 0 }));
    let has_terminal = "sh -c 'test -t 0 -a -t 1 -a -t 2'";
    fixture.assert_output(&format!("echo $y; basename $PWD; {has_terminal}"), "2\nsub\n", 0);

    assert_fields(fixture.run(&["--pipe", "--until", "up"], &format!("{SLEEPER}; echo no")), json!({ "exit": 0 }));
    fixture.json(&["stop"]);
    assert_fields(fixture.json(&["wait"]), json!({ "exitCode": 130, "stdout": "up\n" }));
    fixture.assert_output(&format!("echo $y; {has_terminal}"), "2\n", 0);
}

pub fn exit_and_errors_end_only_the_command(shell: TestShell) {
    let fixture = shell.fixture();
    let exited = json!({ "stdout": "bye\n", "stderr": "", "exitCode": 3, "shellRestarted": true });
    assert_fields(fixture.run(&["--pipe"], "echo bye; exit 3"), exited);
    let unknown = fixture.pct(&["run", "--pipe", "no-such-program"]);
    assert_eq!((unknown.stdout.as_str(), unknown.status), ("", 127));
    assert!(unknown.stderr.contains("no-such-program"), "{unknown:?}");
    let unfinished = fixture.pct(&["run", "--pipe", "echo 'open"]);
    assert!(unfinished.status != 0 && unfinished.stdout.is_empty() && !unfinished.stderr.is_empty(), "{unfinished:?}");
    fixture.assert_output("echo next", "next\n", 0);
}

pub fn a_reader_that_leaves_ends_the_script_and_not_the_shell(shell: TestShell) {
    let fixture = shell.fixture();
    fixture.run(&[], shell.pick(&[(Posix, "x=kept"), (Fish, "set x kept")]));
    let builtins =
        shell.pick(&[(Posix, "while :; do echo y; done; touch after"), (Fish, "while true; echo y; end; touch after")]);
    for script in ["yes", builtins] {
        let done = fixture.pipeline(&format!("pct run --pipe '{script}' | head -n 1"));
        assert_eq!((done.stdout.as_str(), done.status), ("y\n", 141), "{script}: {done:?}");
        fixture.assert_output("echo $x; ls", "kept\n", 0);
    }
}

pub fn a_child_that_writes_late_lives_and_joins_no_stream(shell: TestShell) {
    let fixture = shell.fixture();
    let late = format!("sh -c '{PAUSE}; echo la$0; echo la$0 >&2; touch wrote' te & echo early");
    assert_fields(fixture.run(&["--pipe"], &late), json!({ "stdout": "early\n", "exitCode": 0 }));
    let next = "touch ~/resume; sh -c 'until [ -e wrote ]; do sleep 0.02; done'; echo mine";
    assert_fields(fixture.run(&["--pipe"], next), json!({ "stdout": "mine\n", "stderr": "", "exitCode": 0 }));
    eventually("the late lines are shown", || text(&fixture.json(&["log", "--all"])["output"]).contains("late\n"));
}

pub fn a_question_on_the_terminal_is_noticed(shell: TestShell) {
    let fixture = shell.fixture();
    let script = "sh -c 'printf \"Password: \" >/dev/tty; read -r word </dev/tty; echo got $word'";
    assert_fields(fixture.run(&["--pipe"], script), json!({ "state": "waiting_input", "prompt": "Password: " }));
    fixture.answer("type", &["x"]);
    assert_fields(fixture.json(&["wait"]), json!({ "stdout": "got x\n", "stderr": "", "exitCode": 0 }));
}
