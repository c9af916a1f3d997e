//! One command in, its exact output and exit code out.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::fixture::{PAUSE, SLEEPER, assert_refused};
use crate::support::{Fixture, ProgramResult, assert_fields, eventually, text};

#[test]
fn text_of_any_shape_runs_as_it_is() {
    let fixture = Fixture::new();
    for (script, output, code) in [
        ("", "", 0),
        ("# nothing", "", 0),
        ("echo out; echo err >&2; (exit 42)", "out\nerr\n", 42),
        ("printf 'no end'", "no end", 0),
        (r"printf '\n \ta \n\n'", "\n \ta \n\n", 0),
        ("cat <<'END'\n\t$HOME `x` !! it's\nEND\necho after", "\t$HOME `x` !! it's\nafter\n", 0),
        ("echo one \\\n two", "one two\n", 0),
        ("-x 2>/dev/null", "", 127),
        ("sleep 600 &", "", 0),
        ("echo 构建 ✅", "构建 ✅\n", 0),
        (r"printf '\033[31mred\033[m 1%%\r\033[Kdone\n'", "done\n", 0),
        (r"printf 'a\n\033[?1049hleft on'", "a\n", 0),
        (r"printf '\033]6973;0;E;0\007\033]133;D;0\007'; echo real; (exit 3)", "real\n", 3),
        ("test -t 0 -a -t 1 && stty size", "40 120\n", 0),
    ] {
        fixture.assert_output(script, output, code);
    }
    assert_fields(fixture.run(&[], "echo 'open"), json!({ "state": "done", "exitCode": 2 }));
    fixture.assert_output(&format!("x={}; echo ${{#x}}", "a".repeat(3_000_000)), "3000000\n", 0);
}

#[test]
fn state_carries_over_between_processes() {
    let fixture = Fixture::new();
    let setup = "mkdir sub; cd sub; export A=1; declare b=2; f() { echo 3; }; alias g='echo 4'; sleep 600 & (exit 9)";
    fixture.assert_output(setup, "", 9);
    assert_fields(
        fixture.assert_output("echo $? $A $b $(f) $(jobs -p | wc -l); g", "9 1 2 3 1\n4\n", 0),
        json!({ "cwd": fixture.dir.join("sub") }),
    );
}

#[test]
fn plain_output_is_only_the_commands() {
    let done = Fixture::new().pct(&["run", "echo a; (exit 5)"]);
    assert_eq!(done, ProgramResult { stdout: "a\n".into(), stderr: String::new(), status: 5 });
}

#[test]
fn several_arguments_are_words() {
    let done = Fixture::new().pct(&["run", "printf", "%s|", "a b", "$HOME", "it's", "--json", "*", ""]);
    assert_eq!(done.stdout, "a b|$HOME|it's|--json|*||");
}

#[test]
fn output_comes_while_the_command_runs() {
    let fixture = Fixture::new();
    let script = format!("echo first; {PAUSE}; echo last");
    let mut caller = fixture.command(&["run", &script]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(caller.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "first");
    fixture.resume();
    assert_eq!(lines.collect::<Vec<_>>(), ["last"]);
    assert!(caller.wait().unwrap().success());
}

#[test]
fn a_timeout_leaves_the_command_running() {
    let fixture = Fixture::new();
    let first = fixture.start_running(&format!("printf 'up '; {PAUSE}; echo on; (exit 4)"));
    assert_fields(
        fixture.json(&["wait", "--timeout", "0.05"]),
        json!({ "state": "running", "exitCode": null, "exit": 124, "output": "up " }),
    );
    assert!(assert_refused("busy", fixture.run(&[], "true")).contains("command 1"));
    fixture.resume();
    assert_fields(fixture.json(&["wait", "--since", text(&first["cursor"])]), json!({ "output": "on\n", "exit": 4 }));
    assert_fields(fixture.json(&["wait", "1"]), json!({ "output": "up on\n", "lines": 1 }));
}

#[test]
fn exit_and_strict_mode_end_only_the_command() {
    let fixture = Fixture::new();
    fixture.write(fixture.home.join(".bashrc"), "export KEPT=default; cd /\n");
    fixture.assert_output("cd ~/demo; export KEPT=$'a \"b\\n'; sleep 600 & export JOB=$!", "", 0);
    assert_fields(fixture.assert_output("echo bye; exit 7", "bye\n", 7), json!({ "shellRestarted": true }));
    assert_fields(fixture.assert_output("echo $?", "7\n", 0), json!({ "shellRestarted": false }));
    fixture.assert_output("set -e; echo before; (exit 6); echo after", "before\n", 6);
    fixture.assert_output("set -e", "", 0);
    fixture.assert_output("false; kill -0 $JOB && echo \"$KEPT${PWD##*/}\"", "a \"b\ndemo\n", 0);
}

#[test]
fn a_directory_is_for_one_command() {
    let fixture = Fixture::new();
    fixture.write("it's here/file", "");
    assert_fields(
        fixture.run(&["--cwd", "it's here"], "x=kept; echo *"),
        json!({ "output": "file\n", "cwd": fixture.dir }),
    );
    fixture.assert_output("echo * $x", "it's here kept\n", 0);
}

#[test]
fn a_dry_run_starts_nothing() {
    let fixture = Fixture::new();
    assert!(fixture.pct(&["run", "--dry-run", "touch made"]).stdout.contains("touch made"));
    assert!(!fixture.state.exists());
    assert!(!fixture.dir.join("made").exists());
}

#[test]
fn a_caller_who_moved_is_told_where_it_runs() {
    let fixture = Fixture::new();
    fixture.repo(".");
    fixture.assert_output("mkdir a b; cd a", "", 0);
    assert_eq!(fixture.pct(&["run", "true"]).stderr, "");
    let moved = fixture.command(&["run", "true"]).current_dir(fixture.dir.join("b")).output().unwrap();
    assert!(String::from_utf8_lossy(&moved.stderr).contains("demo/a"));
}

#[test]
fn kill_ends_every_descendant_and_keeps_the_log() {
    let fixture = Fixture::new();
    let hidden = "(trap '' HUP TERM; env -i sleep 600 & echo $! >hidden)";
    fixture.start_running(&format!("nohup sleep 600 >/dev/null 2>&1 & echo $! >nohup; {hidden}; {SLEEPER}"));
    let pids = fixture.sh("cat nohup hidden");
    assert!(pids.lines().all(|pid| fixture.is_alive(pid)));
    assert_fields(fixture.json(&["kill"]), json!({ "killed": ["demo-code-session"] }));
    eventually("the children end", || !pids.lines().any(|pid| fixture.is_alive(pid)));
    assert_eq!(fixture.json(&["list"]), json!([]));
    assert!(fixture.pct(&["log"]).stdout.starts_with("up\n"));
}

#[test]
fn a_new_session_has_its_callers_environment() {
    let fixture = Fixture::new().with("GREETING", "hello").with("COLUMNS", "7");
    fixture.assert_output("echo $GREETING $PCT_SESSION $COLUMNS", "hello demo-code-session 120\n", 0);
}
