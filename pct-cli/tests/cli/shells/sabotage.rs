//! What commands do to their shell.

use serde_json::json;

use super::Syntax::*;
use super::{BASH, Shell};
use crate::lab::{Lab, has, text};

const POSIX: &[&str] = &[
    "PROMPT_COMMAND=; PS1=",
    "unset PROMPT_COMMAND PS0 PS1",
    "precmd_functions=; preexec_functions=",
    "echo 'PROMPT_COMMAND=true; PS1=x' >rc; . ./rc",
    "stty raw -echo",
    "stty -onlcr -icrnl -isig",
    r"printf '\033[?1049h\033[?1h\033(0\033[?2004h'",
    "mkdir gone; cd gone; rmdir ../gone",
    "set -u -C -a -f",
    "set -e",
    "set -o vi",
    "IFS=abc",
    "alias printf=false read=false eval=false test=false",
    "trap '' INT; umask 777",
    "exec 3>&1 4>&1 5>&1 9>&-",
    "PATH=",
];
const FISH: &[&str] = &[
    "function fish_prompt; end",
    "function fish_right_prompt; echo right; end",
    "function noisy --on-event fish_prompt; echo noise; end",
    "fish_vi_key_bindings",
    "stty raw -echo",
    "mkdir gone; cd gone; rmdir ../gone",
    "function printf; end; function string; end",
    "set PATH",
];
const POWERSHELL: &[&str] = &[
    "function prompt { throw 'broken' }",
    "Set-StrictMode -Version Latest; $ErrorActionPreference = 'Stop'",
    "Remove-Module PSReadLine",
    "$Error.Clear(); Clear-History; Remove-Variable LASTEXITCODE -ErrorAction Ignore",
    "$WhatIfPreference = $true",
    "stty raw -echo",
    "$env:PATH = ''",
];

#[track_caller]
fn is_sound(lab: &Lab, after: &str) {
    for _ in 0..2 {
        let result = lab.run(&["--timeout", "30"], "echo a; /bin/echo b; /usr/bin/grep -s x /missing");
        assert_eq!((text(&result["output"]), &result["exitCode"]), ("a\nb\n", &json!(2)), "after {after}: {result}");
    }
}

pub fn later_results_are_right(shell: Shell) {
    let scripts = match shell.syntax {
        Posix => POSIX,
        Fish => FISH,
        PowerShell => POWERSHELL,
    };
    for script in scripts {
        let lab = shell.lab();
        has(lab.run(&["--timeout", "30"], script), json!({ "state": "done", "command": script }));
        is_sound(&lab, script);
    }
    if shell.syntax == Posix {
        let lab = shell.lab();
        lab.gives("exec >/dev/null", "", 0);
        lab.gives("echo lost; echo seen >&2; (exit 2)", "seen\n", 2);
    }
}

pub fn a_trace_shows_no_hook(shell: Shell) {
    let lab = shell.lab();
    let (on, off) = if shell.syntax == Fish { ("set fish_trace 1", "set -e fish_trace") } else { ("set -x", "set +x") };
    let outputs = [on, "sh -c 'exit 3'", off].map(|script| lab.run(&[], script));
    assert!(text(&outputs[1]["output"]).contains("exit 3") && outputs[1]["exitCode"] == 3, "{outputs:?}");
    is_sound(&lab, on);
    let shown = [lab.pct(&["log", "--all"]).stdout, lab.pct(&["screen"]).stdout].concat();
    assert!(!shown.contains("__pct") && !shown.contains("6973"), "{shown}");
}

pub fn a_suspended_command_ends_and_can_go_on(shell: Shell) {
    let lab = shell.lab();
    lab.asks("sh -c 'printf Name:; read name; echo got $name'", "Name:");
    lab.answer("key", &["C-z"]);
    is_sound(&lab, "Ctrl-Z");
    has(lab.run(&[], "fg"), json!({ "state": "waiting_input" }));
    let answered = lab.answer("type", &["demo"]);
    // zsh forgets the code of a job that was suspended inside `eval`.
    assert_eq!(answered["exitCode"], if shell.program == "zsh" { 148 } else { 0 });
    assert!(text(&answered["output"]).ends_with("got demo\n"), "{answered}");
}

pub fn a_shell_that_takes_its_place_is_adopted(shell: Shell) {
    let lab = shell.lab();
    lab.gives("export KEPT=yes", "", 0);
    for next in [shell.name(), "bash", shell.name()] {
        has(lab.run(&[], &format!("exec {next}")), json!({ "state": "done", "exitCode": 0 }));
        is_sound(&lab, next);
        lab.gives("echo $KEPT", "yes\n", 0);
    }
    has(lab.gives("exec sh -c 'echo last; exit 5'", "last\n", 5), json!({ "shellRestarted": true }));
    is_sound(&lab, "a program");
}

#[test]
fn traps_fire_for_the_command_and_not_for_the_hooks() {
    let lab = BASH.lab();
    lab.gives("trap 'echo trapped' ERR", "", 0);
    lab.gives("false", "trapped\n", 1);
    lab.gives("true", "", 0);
    lab.gives("trap - ERR; trap 'seen+=${BASH_COMMAND:0:1}' DEBUG", "", 0);
    is_sound(&lab, "a DEBUG trap");
}

#[test]
fn a_shell_that_ignores_its_commands_is_given_up_on() {
    let lab = BASH.lab();
    lab.gives("__pct_request=/missing", "", 0);
    has(lab.run(&[], "true"), json!({ "state": "lost", "exit": 125 }));
}

pub fn an_interrupt_ends_a_command_that_has_removed_the_hooks(shell: Shell) {
    let lab = shell.lab();
    let removal = shell.pick(&[(Posix, "unset PROMPT_COMMAND PS0 precmd_functions"), (Fish, "set -e PS0")]);
    lab.begin(&format!("{removal}; {}", crate::lab::SLEEPER));
    has(lab.answer("key", &["C-c"]), json!({ "exitCode": 130 }));
    is_sound(&lab, "an interrupt");
}
