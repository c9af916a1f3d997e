//! What every shell does. Each behaviour has its text in each syntax.

use serde_json::json;

use super::Shell;
use super::Syntax::*;
use crate::lab::{SLEEPER, has, text};

pub fn output_and_code_are_exact(shell: Shell) {
    let lab = shell.lab();
    lab.gives("", "", 0);
    lab.gives("# nothing", "", 0);
    lab.gives("echo '构建 ✅ a!b'", "构建 ✅ a!b\n", 0);
    lab.gives(shell.pick(&[(Posix, "echo out\necho err >&2; sh -c 'exit 42'")]), "out\nerr\n", 42);
    lab.gives(shell.pick(&[(Posix, "printf '%s' '\tno end '")]), "\tno end ", 0);
    let long = shell.pick(&[(Posix, "x=TEXT; echo ${#x}"), (Fish, "set x TEXT; string length $x")]);
    lab.gives(&long.replace("TEXT", &"a".repeat(200_000)), "200000\n", 0);
}

pub fn state_carries_over(shell: Shell) {
    let lab = shell.lab();
    lab.gives(
        shell.pick(&[
            (Posix, "mkdir sub; cd sub; x=1; f() { echo 2; }; sh -c 'exit 9'"),
            (Fish, "mkdir sub; cd sub; set x 1; function f; echo 2; end; sh -c 'exit 9'"),
        ]),
        "",
        9,
    );
    let shown = lab.gives(shell.pick(&[(Posix, "echo $? $x $(f)"), (Fish, "echo $status $x (f)")]), "9 1 2\n", 0);
    has(shown, json!({ "cwd": lab.dir.join("sub") }));
}

pub fn a_syntax_error_ends_the_command(shell: Shell) {
    let lab = shell.lab();
    let failed = has(lab.run(&[], "echo 'open"), json!({ "state": "done", "shellRestarted": false }));
    assert_ne!(failed["exitCode"], 0);
    lab.gives("echo on", "on\n", 0);
}

pub fn exit_ends_only_the_command(shell: Shell) {
    let lab = shell.lab();
    lab.gives(shell.pick(&[(Posix, r#"mkdir sub; cd sub; export KEPT="it's \"a\\b\"""#)]), "", 0);
    has(lab.gives("echo bye; exit 7", "bye\n", 7), json!({ "shellRestarted": true }));
    let shown = lab.gives(shell.pick(&[(Posix, "printenv KEPT")]), "it's \"a\\b\"\n", 0);
    has(shown, json!({ "cwd": lab.dir.join("sub"), "shellRestarted": false }));
}

pub fn an_interrupt_keeps_the_shell(shell: Shell) {
    let lab = shell.lab();
    lab.gives(shell.pick(&[(Posix, "x=kept"), (Fish, "set x kept")]), "", 0);
    lab.begin(SLEEPER);
    has(lab.json(&["key", "--until", "never", "C-c"]), json!({ "state": "done", "exitCode": 130 }));
    lab.begin(&format!("{SLEEPER}; echo rest"));
    let stopped = has(lab.json(&["stop"]), json!({ "state": "done", "exitCode": 130 }));
    assert!(!text(&stopped["output"]).contains("rest"), "{stopped}");
    lab.gives("echo $x", "kept\n", 0);
}

pub fn a_question_is_noticed_and_answered(shell: Shell) {
    let lab = shell.lab();
    let asked = lab.run(
        &[],
        shell.pick(&[
            (Posix, "printf 'Name: '; read name; echo \"got $name\""),
            (Fish, "sh -c 'printf \"Name: \"; read name; echo got $name'"),
        ]),
    );
    has(asked, json!({ "state": "waiting_input", "prompt": "Name: " }));
    lab.json(&["type", "demo"]);
    has(lab.json(&["wait"]), json!({ "output": "Name: demo\ngot demo\n", "exitCode": 0 }));
}

pub fn the_start_up_file_is_read(shell: Shell) {
    let lab = shell.lab();
    lab.write(lab.home.join(shell.startup_file), shell.pick(&[(Posix, "echo Welcome\nalias hi='echo hello'\n")]));
    lab.gives("hi", "hello\n", 0);
}

pub fn words_stay_words(shell: Shell) {
    let done = shell.lab().pct(&["run", "printf", "%s|", "a b", "$HOME", "it's", r"\\", "*", "", "=x", "(y)"]);
    assert_eq!(done.stdout, r"a b|$HOME|it's|\\|*||=x|(y)|");
}

pub fn a_directory_is_for_one_command(shell: Shell) {
    let lab = shell.lab();
    lab.write("it's here/file", "");
    let script = shell.pick(&[(Posix, "x=kept; echo *"), (Fish, "set x kept; echo *")]);
    has(lab.run(&["--cwd", "it's here"], script), json!({ "output": "file\n", "cwd": lab.dir }));
    lab.gives("echo $x", "kept\n", 0);
}
