//! One command in, its exact output and exit code out.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::lab::{Done, GATE, Lab, SLEEPER, eventually, has, refused, text};

#[test]
fn text_of_any_shape_runs_as_it_is() {
    let lab = Lab::new();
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
        lab.gives(script, output, code);
    }
    has(lab.run(&[], "echo 'open"), json!({ "state": "done", "exitCode": 2 }));
    lab.gives(&format!("x={}; echo ${{#x}}", "a".repeat(3_000_000)), "3000000\n", 0);
}

#[test]
fn state_carries_over_between_processes() {
    let lab = Lab::new();
    lab.gives(
        "mkdir sub; cd sub; export A=1; declare b=2; f() { echo 3; }; alias g='echo 4'; sleep 600 & (exit 9)",
        "",
        9,
    );
    has(
        lab.gives("echo $? $A $b $(f) $(jobs -p | wc -l); g", "9 1 2 3 1\n4\n", 0),
        json!({ "cwd": lab.dir.join("sub") }),
    );
}

#[test]
fn plain_output_is_only_the_commands() {
    let done = Lab::new().pct(&["run", "echo a; (exit 5)"]);
    assert_eq!(done, Done { stdout: "a\n".into(), stderr: String::new(), status: 5 });
}

#[test]
fn several_arguments_are_words() {
    let done = Lab::new().pct(&["run", "printf", "%s|", "a b", "$HOME", "it's", "--json", "*", ""]);
    assert_eq!(done.stdout, "a b|$HOME|it's|--json|*||");
}

#[test]
fn output_comes_while_the_command_runs() {
    let lab = Lab::new();
    let mut caller =
        lab.command(&["run", &format!("echo first; {GATE}; echo last")]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(caller.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "first");
    lab.open_gate();
    assert_eq!(lines.collect::<Vec<_>>(), ["last"]);
    assert!(caller.wait().unwrap().success());
}

#[test]
fn a_timeout_leaves_the_command_running() {
    let lab = Lab::new();
    let first = lab.begin(&format!("printf 'up '; {GATE}; echo on; (exit 4)"));
    has(
        lab.json(&["wait", "--timeout", "0.05"]),
        json!({ "state": "running", "exitCode": null, "exit": 124, "output": "up " }),
    );
    assert!(refused("busy", lab.run(&[], "true")).contains("command 1"));
    lab.open_gate();
    has(lab.json(&["wait", "--since", text(&first["cursor"])]), json!({ "output": "on\n", "exit": 4 }));
    has(lab.json(&["wait", "1"]), json!({ "output": "up on\n", "lines": 1 }));
}

#[test]
fn exit_and_strict_mode_end_only_the_command() {
    let lab = Lab::new();
    lab.write(lab.home.join(".bashrc"), "export KEPT=default; cd /\n");
    lab.gives("cd ~/demo; export KEPT=$'a \"b\\n'; sleep 600 & export JOB=$!", "", 0);
    has(lab.gives("echo bye; exit 7", "bye\n", 7), json!({ "shellRestarted": true }));
    has(lab.gives("echo $?", "7\n", 0), json!({ "shellRestarted": false }));
    lab.gives("set -e; echo before; (exit 6); echo after", "before\n", 6);
    lab.gives("set -e", "", 0);
    lab.gives("false; kill -0 $JOB && echo \"$KEPT${PWD##*/}\"", "a \"b\ndemo\n", 0);
}

#[test]
fn a_directory_is_for_one_command() {
    let lab = Lab::new();
    lab.write("it's here/file", "");
    has(lab.run(&["--cwd", "it's here"], "x=kept; echo *"), json!({ "output": "file\n", "cwd": lab.dir }));
    lab.gives("echo * $x", "it's here kept\n", 0);
}

#[test]
fn a_dry_run_starts_nothing() {
    let lab = Lab::new();
    assert!(lab.pct(&["run", "--dry-run", "touch made"]).stdout.contains("touch made"));
    assert!(!lab.state.exists() && !lab.dir.join("made").exists());
}

#[test]
fn a_caller_who_moved_is_told_where_it_runs() {
    let lab = Lab::new();
    lab.repo(".");
    lab.gives("mkdir a b; cd a", "", 0);
    assert_eq!(lab.pct(&["run", "true"]).stderr, "");
    let moved = lab.command(&["run", "true"]).current_dir(lab.dir.join("b")).output().unwrap();
    assert!(String::from_utf8_lossy(&moved.stderr).contains("demo/a"));
}

#[test]
fn kill_ends_every_descendant_and_keeps_the_log() {
    let lab = Lab::new();
    let hidden = "(trap '' HUP TERM; env -i sleep 600 & echo $! >hidden)";
    lab.begin(&format!("nohup sleep 600 >/dev/null 2>&1 & echo $! >nohup; {hidden}; {SLEEPER}"));
    let pids = lab.sh("cat nohup hidden");
    assert!(pids.lines().all(|pid| lab.is_alive(pid)));
    has(lab.json(&["kill"]), json!({ "killed": ["demo-code-session"] }));
    eventually("the children end", || !pids.lines().any(|pid| lab.is_alive(pid)));
    assert_eq!(lab.json(&["list"]), json!([]));
    assert!(lab.pct(&["log"]).stdout.starts_with("up\n"));
}

#[test]
fn a_new_session_has_its_callers_environment() {
    let lab = Lab::new().with("GREETING", "hello").with("COLUMNS", "7");
    lab.gives("echo $GREETING $PCT_SESSION $COLUMNS", "hello demo-code-session 120\n", 0);
}
