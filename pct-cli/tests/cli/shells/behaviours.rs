//! What every shell does. Each behaviour has its text in each syntax.

use serde_json::json;

use super::Shell;
use super::Syntax::*;
use crate::desk::Desk;
use crate::lab::{SLEEPER, eventually, has, text};

pub fn output_and_code_are_exact(shell: Shell) {
    let lab = shell.lab();
    lab.gives("", "", 0);
    lab.gives("# nothing", "", 0);
    lab.gives("echo '构建 ✅ a!b'", "构建 ✅ a!b\n", 0);
    lab.gives("echo out\nsh -c 'echo err >&2; exit 42'", "out\nerr\n", 42);
    lab.gives("printf '%s' '\tno end '", &shell.unended("\tno end "), 0);
    let long = shell.pick(&[
        (Posix, "x=TEXT; echo ${#x}"),
        (Fish, "set x TEXT; string length $x"),
        (PowerShell, "$x = 'TEXT'; $x.Length"),
    ]);
    lab.gives(&long.replace("TEXT", &"a".repeat(200_000)), "200000\n", 0);
    has(lab.run(&[], "no-such-program"), json!({ "exitCode": 127 }));
    lab.gives("echo on", "on\n", 0);
}

pub fn state_carries_over(shell: Shell) {
    let lab = shell.lab();
    lab.gives(
        shell.pick(&[
            (Posix, "mkdir sub; cd sub; x=1; f() { echo 2; }; sh -c 'exit 9'"),
            (Fish, "mkdir sub; cd sub; set x 1; function f; echo 2; end; sh -c 'exit 9'"),
            (PowerShell, "mkdir sub; cd sub; $x = 1; function f { 2 }; sh -c 'exit 9'"),
        ]),
        "",
        9,
    );
    let show = shell.pick(&[
        (Posix, "echo $? $x $(f)"),
        (Fish, "echo $status $x (f)"),
        (PowerShell, r#""$LASTEXITCODE $x $(f)""#),
    ]);
    has(lab.gives(show, "9 1 2\n", 0), json!({ "cwd": lab.dir.join("sub") }));
}

pub fn a_syntax_error_ends_the_command(shell: Shell) {
    let lab = shell.lab();
    let failed = has(lab.run(&[], "echo 'open"), json!({ "state": "done", "shellRestarted": false }));
    assert_ne!(failed["exitCode"], 0);
    lab.gives("echo on", "on\n", 0);
}

pub fn exit_ends_only_the_command(shell: Shell) {
    let lab = shell.lab();
    let keep = shell.pick(&[
        (Posix, r#"mkdir sub; cd sub; export KEPT="it's \"a\\b\"""#),
        (PowerShell, r#"mkdir sub; cd sub; $env:KEPT = 'it''s "a\b"'"#),
    ]);
    lab.gives(keep, "", 0);
    let untaken = shell.pick(&[(Posix, "printf stay || exit 1"), (PowerShell, "printf stay || $(exit 1)")]);
    has(lab.gives(untaken, &shell.unended("stay"), 0), json!({ "shellRestarted": false }));
    has(lab.gives("echo bye; exit 7", "bye\n", 7), json!({ "shellRestarted": true }));
    let shown = lab.gives("printenv KEPT", "it's \"a\\b\"\n", 0);
    has(shown, json!({ "cwd": lab.dir.join("sub"), "shellRestarted": false }));
}

pub fn an_interrupt_keeps_the_shell(shell: Shell) {
    let lab = shell.lab();
    lab.gives(shell.pick(&[(Posix, "x=kept"), (Fish, "set x kept"), (PowerShell, "$x = 'kept'")]), "", 0);
    lab.begin(SLEEPER);
    has(lab.answer("key", &["C-c"]), json!({ "exitCode": 130 }));
    lab.begin(&format!("{SLEEPER}; echo rest"));
    let stopped = has(lab.json(&["stop"]), json!({ "state": "done", "exitCode": 130 }));
    assert!(!text(&stopped["output"]).contains("rest"), "{stopped}");
    lab.gives("echo $x", "kept\n", 0);
}

pub fn a_question_is_noticed_and_answered(shell: Shell) {
    let lab = shell.lab();
    let question = shell.pick(&[
        (Posix, "printf 'Name: '; read name; echo \"got $name\""),
        (Fish, "sh -c 'printf \"Name: \"; read name; echo got $name'"),
        (PowerShell, "\"got $(Read-Host Name)\""),
    ]);
    lab.asks(question, "Name: ");
    lab.answer("type", &["demo"]);
    has(lab.json(&["wait"]), json!({ "output": "Name: demo\ngot demo\n", "exitCode": 0 }));
}

/// The answer to a query in the prompt is on its way while the command is handed over.
pub fn a_command_starts_with_no_input(shell: Shell) {
    let lab = shell.lab();
    lab.write("peek", "#!/bin/sh\nwas=$(stty -g); stty -icanon min 0 time 0; od -An -c; stty $was\n");
    for _ in 0..20 {
        has(lab.run(&["--queue"], "./peek"), json!({ "output": "", "exitCode": 0 }));
    }
}

pub fn the_start_up_file_is_read(shell: Shell) {
    let lab = shell.lab();
    let file = shell.pick(&[
        (Posix, "echo Welcome\nalias hi='echo hello'\n"),
        (PowerShell, "'Welcome'\nfunction hi { 'hello' }\nfunction prompt { \"two`nlines> \" }\n"),
    ]);
    lab.write(lab.home.join(shell.startup_file), file);
    lab.gives("hi", "hello\n", 0);
}

pub fn words_stay_words(shell: Shell) {
    let done = shell.lab().pct(&["run", "printf", "%s|", "a b", "$HOME", "it's", r"\\", "*", "", "=x", "(y)"]);
    assert_eq!(done.stdout, shell.unended(r"a b|$HOME|it's|\\|*||=x|(y)|"));
}

pub fn a_directory_is_for_one_command(shell: Shell) {
    let lab = shell.lab();
    lab.write("it's here/file", "");
    let script =
        shell.pick(&[(Posix, "x=kept; echo *"), (Fish, "set x kept; echo *"), (PowerShell, "$x = 'kept'; ls")]);
    has(lab.run(&["--cwd", "it's here"], script), json!({ "output": "file\n", "cwd": lab.dir }));
    lab.gives("echo $x", "kept\n", 0);
}

pub fn a_job_adds_no_notice(shell: Shell) {
    let lab = shell.lab();
    lab.write("job", "#!/bin/sh\nuntil [ -e ~/gate ]; do sleep 0.02; done\ntouch ended\n");
    lab.gives(shell.pick(&[(Posix, "./job &"), (PowerShell, "Start-Process ./job")]), "", 0);
    lab.gives("sh -c 'touch ~/gate; until [ -e ended ]; do sleep 0.02; done'; sh -c 'echo after'", "after\n", 0);
    lab.gives("echo later", "later\n", 0);
}

pub fn pagers_are_off_for_programs(shell: Shell) {
    let lab = shell.lab().with("PAGER", "less");
    lab.gives("printenv PAGER GIT_PAGER", "cat\ncat\n", 0);
}

pub fn a_persons_command_is_recorded(shell: Shell) {
    let lab = shell.lab().with("PAGER", "their-own");
    lab.gives("echo first", "first\n", 0);
    let desk = Desk::pct(&lab, &["attach"]);
    desk.until("the prompt after it", |screen| {
        screen.text().rsplit("first\n").next().unwrap().contains(['$', '#', '%', '>'])
    });
    desk.press("sh -c 'echo $PAGER; exit 4'\r");
    desk.shows("their-own\n");
    eventually("it is recorded", || lab.json(&["log", "2"])["state"] == "done");
    let wanted = json!({ "command": "sh -c 'echo $PAGER; exit 4'", "output": "their-own\n", "exitCode": 4 });
    has(lab.json(&["log", "2"]), wanted);
    has(lab.run(&["--queue"], "echo next"), json!({ "output": "next\n", "exitCode": 0 }));
}
