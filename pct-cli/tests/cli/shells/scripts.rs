//! A command behaves as it would in a script: its line numbers, its jobs and its redirections.

use serde_json::json;

use super::Syntax::*;
use super::{BASH, Shell};
use crate::fallbacks::LIKE_MACOS;
use crate::lab::{has, text};

pub fn a_subshell_runs_a_script_as_a_script(shell: Shell) {
    let lab = shell.lab();
    lab.gives("export KEPT=1", "", 0);
    let script = shell.pick(&[
        (Posix, "set -e; trap 'echo cleanup' EXIT; echo \"it's $KEPT\" # )\nKEPT=2; cd /; sh -c 'exit 4'; echo rest"),
        (Fish, "trap 'echo cleanup' EXIT; echo \"it's $KEPT\" # )\nset KEPT 2; cd /; exit 4; echo rest"),
    ]);
    let wanted = json!({
        "command": script, "output": "it's 1\ncleanup\n", "exitCode": 4, "shellRestarted": false, "cwd": lab.dir,
    });
    has(lab.run(&["--subshell"], script), wanted);
    lab.gives("echo $KEPT", "1\n", 0);
    has(lab.run(&["--subshell"], "sh -c 'printf Name:; read name'"), json!({ "prompt": "Name:" }));
    has(lab.answer("type", &["demo"]), json!({ "exitCode": 0 }));
}

pub fn lines_count_from_one(shell: Shell) {
    let lab = shell.lab();
    let line = shell.pick(&[(Posix, "echo $LINENO"), (Fish, "status line-number")]);
    let script = format!("{line}\n{line}; true &\n\n{line}");
    // Debian builds dash without LINENO.
    let has_none = lab.sh(&format!("{} -c '{line}'", shell.name())) == "\n";
    let wanted = if has_none { "\n\n\n" } else { "1\n2\n4\n" };
    // busybox goes on counting from the lines that it has read before.
    for _ in 0..if shell.program == "busybox" { 1 } else { 3 } {
        lab.gives(&script, wanted, 0);
    }
}

pub fn jobs_count_from_one_and_keep_quiet(shell: Shell) {
    let lab = shell.lab();
    lab.gives("sh -c 'exit 2'", "", 2);
    lab.gives("ls | cat; sleep 600 &", "", 0);
    lab.gives("# The second.\nsleep 601 &\nsh -c 'exit 3'", "", 3);
    let listed = lab.run(&[], "jobs");
    let numbers = text(&listed["output"]).lines().filter_map(|line| line.trim_start_matches('[').chars().next());
    let mut numbers: Vec<char> = numbers.filter(char::is_ascii_digit).collect();
    numbers.sort_unstable();
    assert_eq!(numbers, ['1', '2'], "{listed}");
    lab.gives(shell.pick(&[(Posix, "kill %1 %2; wait"), (Fish, "kill (jobs -p); wait")]), "", 0);
    lab.gives("sh -c 'exit 7' & wait; echo over", "over\n", 0);
}

#[test]
fn bash_lists_only_background_jobs_and_waits_for_them_quietly() {
    let lab = BASH.lab();
    lab.gives("sh -c 'sleep 0.2; exit 8' & wait -n", "", 8);
    lab.gives("ls | cat; jobs; type -t wait", "builtin\n", 0);
    lab.gives("trap -p DEBUG", "", 0);
    // A job that has ended is still there for `jobs` and `wait`, and a program that ran in the foreground is not.
    let listed = lab.run(&[], "sh -c 'exit 3' & sleep 0.2; sleep 600 & sleep 0; jobs");
    let jobs: Vec<Vec<&str>> = text(&listed["output"]).lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(
        jobs.iter().map(|words| (&words[0][..3], words[1])).collect::<Vec<_>>(),
        [("[1]", "Exit"), ("[2]", "Running")]
    );
}

pub fn exit_and_exec_are_not_refused_for_jobs(shell: Shell) {
    for (script, output, code) in [("exit 3; echo rest", "", 3), ("exec echo ran; echo rest", "ran\n", 0)] {
        let lab = shell.lab();
        lab.gives("sleep 600 &", "", 0);
        lab.begin(crate::lab::SLEEPER);
        lab.answer("key", &["C-z"]);
        has(lab.gives(script, output, code), json!({ "shellRestarted": true }));
        lab.gives("echo on", "on\n", 0);
    }
}

/// Starts `cat` in the background, and waits until the system has stopped it.
const STOPPED_READER: &str = "sh -c 'echo $$ >pid; exec cat' &
    sh -c 'sleep 0.02; until [ -s pid ] && ps -o stat= -p $(cat pid) | grep -q T; do sleep 0.02; done'";

pub fn a_job_that_reads_the_terminal_is_noted_once(shell: Shell) {
    let lab = shell.lab();
    let result = has(lab.run(&[], STOPPED_READER), json!({ "exitCode": 0, "note": null }));
    let note = format!("background process {} (cat) is stopped, because it used", lab.sh("cat pid").trim());
    assert!(text(&result["notes"][0]).starts_with(&note), "{result}");
    has(lab.gives("true", "", 0), json!({ "notes": [] }));
    assert_eq!(lab.json(&["history"])[0]["notes"], result["notes"]);

    lab.asks("sh -c 'printf Name:; read name'", "Name:");
    has(lab.answer("key", &["C-z"]), json!({ "notes": [] }));
    has(lab.gives("true", "", 0), json!({ "notes": [] }));
}

#[test]
fn a_note_is_on_stderr_and_comes_while_the_command_still_runs() {
    let lab = Shell { fallbacks: LIKE_MACOS, ..BASH }.lab();
    let done = lab.pct(&["run", "--until", "up", &format!("{STOPPED_READER}; {}", crate::lab::SLEEPER)]);
    assert!(done.stdout.ends_with("up\n") && done.stderr.contains("(cat) is stopped, probably because"), "{done:?}");
}

pub fn output_through_a_lasting_pipe_stays_with_its_command(shell: Shell) {
    // fish cannot redirect itself.
    let redirect = match shell.family() {
        "fish" => return super::behaviours::output_and_code_are_exact(shell),
        "bash" | "zsh" if shell.called.is_none() => "exec > >(cat | tee log) 2>&1",
        _ => "mkfifo pipe; cat pipe | tee log & exec >pipe 2>&1",
    };
    let lab = shell.lab();
    lab.gives(&format!("{redirect}; echo first"), "first\n", 0);
    for round in 0..20 {
        lab.gives(&format!("echo out {round}; sh -c 'echo err >&2; exit 3'"), &format!("out {round}\nerr\n"), 3);
    }
    has(lab.run(&[], "seq 100000"), json!({ "lines": 100_000 }));
    lab.gives("true", "", 0);
    assert!(!lab.sh("cat log").contains("6973;"));
}
