//! What each shell of Windows does on a pseudo-console.

use std::fs;

use serde_json::json;

use crate::lab::{Lab, has};

/// A shell, and its way to say each thing.
struct Shell {
    program: &'static str,
    /// Prints `one` and `two` from two lines of text, and fails with 42.
    fail: &'static str,
    /// Goes to `sub`, and exports `KEPT`.
    keep: &'static str,
    show_kept: &'static str,
    /// Prints the file `text`.
    show_file: &'static str,
    /// Asks `Name: `, and prints `got` and the answer.
    ask: &'static str,
}

const CMD: Shell = Shell {
    program: "cmd",
    fail: "echo one\necho two\ncmd /c exit 42",
    keep: "cd sub\nset KEPT=a b",
    show_kept: "echo %KEPT%",
    show_file: "type text",
    ask: "set /p \"name=Name: \"\necho got %name%",
};

const PWSH: Shell = Shell {
    program: "pwsh",
    fail: "'one'\n'two'; cmd /c exit 42",
    keep: "cd sub; $env:KEPT = 'a b'",
    show_kept: "$env:KEPT",
    show_file: "Get-Content -Encoding UTF8 text",
    ask: "\"got $(Read-Host Name)\"",
};

const POWERSHELL: Shell = Shell { program: "powershell", ..PWSH };

const GIT_BASH: Shell = Shell {
    program: "bash",
    fail: "echo one\necho two; (exit 42)",
    keep: "cd sub; export KEPT='a b'",
    show_kept: "echo $KEPT",
    show_file: "cat text",
    ask: "read -p 'Name: ' name; echo got $name",
};

fn output_and_code_are_exact(shell: &Shell) {
    let lab = Lab::new(shell.program);
    lab.gives(shell.fail, "one\ntwo\n", 42);
    lab.gives("", "", 0);
    // Several screenfuls, so that the later commands start in the last row.
    let text: String = (0..150).map(|number| format!("line {number}\n\n")).collect();
    fs::write(lab.dir.join("text"), text.replace('\n', "\r\n")).unwrap();
    lab.gives(shell.show_file, &text, 0);
    lab.gives(shell.fail, "one\ntwo\n", 42);
}

fn state_carries_over_and_outlives_exit(shell: &Shell) {
    let lab = Lab::new(shell.program);
    fs::create_dir(lab.dir.join("sub")).unwrap();
    lab.gives(shell.keep, "", 0);
    has(lab.gives(shell.show_kept, "a b\n", 0), json!({ "cwd": lab.dir.join("sub") }));
    has(lab.gives("exit 7", "", 7), json!({ "shellRestarted": true }));
    has(lab.gives(shell.show_kept, "a b\n", 0), json!({ "cwd": lab.dir.join("sub") }));
}

fn a_question_is_noticed_and_answered(shell: &Shell) {
    let lab = Lab::new(shell.program);
    let asked = has(lab.run(&[], shell.ask), json!({ "state": "waiting_input" }));
    assert_eq!(asked["prompt"].as_str().map(str::trim_end), Some("Name:"));
    lab.json(&["type", "demo"]);
    has(lab.json(&["wait"]), json!({ "output": "Name: demo\ngot demo\n", "exitCode": 0 }));
}

fn a_directory_is_for_one_command(shell: &Shell) {
    let lab = Lab::new(shell.program);
    fs::create_dir(lab.dir.join("it's 100%")).unwrap();
    fs::write(lab.dir.join("it's 100%/text"), "here\r\n").unwrap();
    has(lab.run(&["--cwd", "it's 100%"], shell.show_file), json!({ "output": "here\n", "cwd": lab.dir }));
}

macro_rules! table {
    ($module:ident, $shell:ident $(, $needs:literal)?) => {
        table!(@tests $module, $shell, [$(#[ignore = $needs])?],
            output_and_code_are_exact
            state_carries_over_and_outlives_exit
            a_question_is_noticed_and_answered
            a_directory_is_for_one_command
        );
    };
    (@tests $module:ident, $shell:ident, $attributes:tt, $($behaviour:ident)*) => {
        mod $module {
            $(table!(@test $shell, $attributes, $behaviour);)*
        }
    };
    (@test $shell:ident, [$(#[$attribute:meta])?], $behaviour:ident) => {
        #[test]
        $(#[$attribute])?
        fn $behaviour() {
            super::$behaviour(&super::$shell);
        }
    };
}

table!(cmd, CMD);
table!(pwsh, PWSH, "needs PowerShell 7");
table!(powershell, POWERSHELL, "needs Windows PowerShell, which Wine lacks");
table!(git_bash, GIT_BASH, "needs Git for Windows");
