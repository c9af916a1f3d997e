//! Start-up files and settings that people really have.

use serde_json::{Value, json};

use super::Syntax::*;
use super::{BASH, BASH_4, Shell, ZSH};
use crate::lab::{GATE, Lab, SLEEPER, has, text};

pub fn the_users_names_do_not_reach_the_hooks(shell: Shell) {
    let names = "code cwd name hook hooks saved line REPLY PAGER GIT_PAGER HISTTIMEFORMAT PS0";
    let words = "printf pwd cd test export unset read local trap kill shopt emulate bindkey";
    let each = |list: &str, line: &str| list.split(' ').map(|word| line.replace('@', word)).collect::<String>();
    let definitions = match (shell.syntax, shell.family()) {
        (Fish, _) => {
            each("printf contains functions emit bind commandline", "function @ --wraps @; builtin @ $argv; end\n")
                + &each("eval __pct_begin", "abbr --add @ false\n")
        }
        (_, "bash" | "zsh") if shell.called.is_none() => {
            let status = if shell.family() == "bash" { "readonly status=0\n" } else { "alias -g -- --=x +x=y\n" };
            each(names, "readonly @=1\n")
                + &each(&format!("{words} return set :"), "function @ { false; }\n")
                + status
                + &each(&format!("{words} return set eval :"), "alias @=false\n")
        }
        _ => each(names, "readonly @=1\n") + "pwd() { false; }\n" + &each(words, "alias @=false\n"),
    };
    // The shell meets them once in its start-up file, and once in a command.
    let (early, late) = (shell.lab_with(&definitions), shell.lab());
    late.gives(&definitions, "", 0);
    for lab in [early, late] {
        lab.write("sub/file", "");
        lab.gives("sh -c 'echo out; exit 3'", "out\n", 3);
        lab.gives(shell.pick(&[(Posix, "/bin/echo $?"), (Fish, "/bin/echo $status")]), "3\n", 0);
        has(lab.run(&["--cwd", "sub"], "ls"), json!({ "output": "file\n", "cwd": lab.dir }));
        let wander = match shell.family() {
            "fish" => "cd sub",
            "bash" | "zsh" => "builtin cd sub; PWD=/",
            _ => "command cd sub; PWD=/",
        };
        has(lab.gives(wander, "", 0), json!({ "cwd": lab.dir.join("sub") }));
    }
}

pub fn the_idle_timer_does_not_cut_a_command_short(shell: Shell) {
    let lab = shell.lab_with(shell.pick(&[(Posix, "readonly TMOUT=2\n"), (Fish, "set TMOUT 2\n")]));
    lab.gives("sleep 3; echo finished; sh -c 'exit 7'", "finished\n", 7);
}

pub fn vi_command_mode_takes_commands(shell: Shell) {
    let lab = shell.lab_with(match shell.family() {
        "zsh" => "bindkey -v; zle-line-init() { zle -K vicmd; }; zle -N zle-line-init\n",
        "fish" => "fish_vi_key_bindings; function normal --on-event fish_prompt; set fish_bind_mode default; end\n",
        _ => "set -o vi\n",
    });
    for _ in 0..3 {
        has(lab.run(&["--timeout", "60"], "echo hello"), json!({ "output": "hello\n", "exitCode": 0 }));
    }
}

/// The hook counts its calls and then fails, in a way that ends a script.
pub fn a_prompt_hook_runs_once_a_prompt_even_if_it_fails(shell: Shell) {
    let lab = shell.lab_with(match shell.family() {
        "zsh" => "tick() { echo >>~/ticks; : ${unset?}; }; precmd_functions+=(tick)\n",
        "fish" => "function tick --on-event fish_prompt; echo >>~/ticks; no-such-program; end\n",
        "bash" => "tick() { echo >>~/ticks; : ${unset?}; }; PROMPT_COMMAND=tick\n",
        _ => "PS1='$(echo >>~/ticks; false)$ '\n",
    });
    ticks_once_a_command(&lab);
}

#[track_caller]
pub fn ticks_once_a_command(lab: &Lab) {
    let count = || text(&has(lab.run(&[], "wc -l <~/ticks"), json!({ "exitCode": 0 }))["output"]).trim().parse::<u32>();
    let counts: Vec<u32> = (0..6).map(|_| count().unwrap()).collect();
    assert!(counts[1..].windows(2).all(|pair| pair[1] == pair[0] + 1), "{counts:?}");
}

/// Hooks that add themselves again whenever they do not find themselves exactly where they want to be.
fn hooks_do_not_multiply(shell: Shell) {
    for ensure in [
        r#"[[ ${PROMPT_COMMAND[*]} == *tick* ]] || PROMPT_COMMAND=$'tick\n'$PROMPT_COMMAND"#,
        r#"[[ ";$PROMPT_COMMAND;" == *";tick;"* ]] || PROMPT_COMMAND="tick;$PROMPT_COMMAND""#,
        r#"[[ $PROMPT_COMMAND == tick* ]] || PROMPT_COMMAND="tick; $PROMPT_COMMAND""#,
        r#"[[ $PROMPT_COMMAND == *tick ]] || PROMPT_COMMAND+=$'\ntick'"#,
    ] {
        let lab = shell.lab_with(&format!(
            "tick() {{ echo >>~/ticks; }}; : >~/ticks\nensure() {{ {ensure}; }}\nPROMPT_COMMAND='ensure # adds the hook'\n"
        ));
        ticks_once_a_command(&lab);
        let length = lab.run(&[], "echo ${#PROMPT_COMMAND}");
        lab.gives(
            "[[ $PROMPT_COMMAND == *tick* && $PROMPT_COMMAND == *ensure* ]] && echo ${#PROMPT_COMMAND}",
            text(&length["output"]),
            0,
        );
    }
}

#[test]
fn a_hook_that_adds_itself_again_does_not_multiply() {
    hooks_do_not_multiply(BASH);
}

#[test]
#[ignore = "needs bash 4.4"]
fn a_hook_that_adds_itself_again_does_not_multiply_in_bash_4() {
    hooks_do_not_multiply(BASH_4);
}

#[test]
fn a_command_may_add_remove_and_run_the_hooks() {
    let lab = BASH.lab();
    lab.gives("PROMPT_COMMAND+=';((++prompts))'", "", 0);
    lab.gives("echo $prompts", "1\n", 0);
    lab.gives("eval \"$PROMPT_COMMAND\"; echo $prompts; (exit 4)", "3\n", 4);
    lab.gives("PROMPT_COMMAND=${PROMPT_COMMAND/'((++prompts))'/:}", "", 0);
    lab.gives("echo $prompts", "4\n", 0);
}

pub fn start_up_files_can_be_left_out(shell: Shell) {
    let lab = shell.lab_with("export FROM_FILE=1\n");
    for script in ["printenv FROM_FILE", "exit 1", "printenv FROM_FILE"] {
        has(lab.run(&["--no-startup-files"], script), json!({ "output": "", "exitCode": 1 }));
    }
}

#[test]
fn every_verb_that_starts_a_session_can_leave_them_out() {
    let lab = Lab::new();
    for verb in ["start", "run", "send", "attach", "codex", "auto", "route"] {
        assert!(lab.pct(&[verb, "--help"]).stdout.contains("--no-startup-files"), "{verb}");
    }
}

pub fn a_restart_drops_only_what_cannot_be_passed_on(shell: Shell) {
    let lab = shell.lab().with("app.profile", "dev");
    // dash itself passes on no variable that it cannot name.
    let show = "printenv SMALL HUGE app.profile";
    lab.gives("export SMALL=1", "", 0);
    let before = lab.run(&[], show);
    lab.gives(&format!("export HUGE={}", "x".repeat(140_000)), "", 0);
    lab.begin(shell.pick(&[(Posix, "echo up; read line"), (Fish, "echo up; while true; end")]));
    let forked = lab.run(&["--fork"], show);
    lab.json(&["stop"]);
    lab.gives("exit 3", "", 3);
    for after in [forked, lab.run(&[], show)] {
        assert_eq!(after["output"], before["output"]);
        assert!(text(&after["notes"][0]).starts_with("HUGE is not set in the new shell"), "{after}");
    }
}

#[test]
fn a_restart_keeps_exported_functions_and_many_large_variables_that_fit() {
    let lab = BASH.lab_with("greet() { echo from the file; }\n");
    lab.gives("greet() { cat <<E\nit's $1\nE\n}; gone() { :; }; export -f greet gone", "", 0);
    lab.gives("unset -f gone; for n in {1..70}; do export V$n=$(printf %0100000d 1); done", "", 0);
    lab.gives("exit 3", "", 3);
    let result = lab.gives("greet me; bash -c 'greet child'; type -t gone", "it's me\nit's child\n", 1);
    assert!(text(&result["notes"][0]).contains("too large"), "{result}");
    assert_ne!(lab.run(&[], "echo ${!V*}")["output"], "\n");
}

#[test]
fn a_caller_with_no_locale_gets_utf_8_and_one_with_a_locale_keeps_it() {
    let lab = Lab::new().with("LANG", "");
    lab.write("café.txt", "");
    lab.gives("ls", "café.txt\n", 0);
    Lab::new().with("LANG", "C").gives("printenv LC_CTYPE", "", 1);
}

#[test]
fn posix_mode_reads_the_file_that_the_plain_shell_would() {
    for (name, value) in [("POSIXLY_CORRECT", "1"), ("SHELLOPTS", "posix")] {
        let lab = BASH.lab_with("file=bashrc\n").with(name, value);
        lab.write(lab.home.join(".shrc"), "file=env; TMOUT=2\n");
        lab.gives("echo $file $ENV; shopt -qo posix; sleep 2.5; (exit 4)", "env $HOME/.shrc\n", 4);
        has(lab.run(&["-s", "bare", "--no-startup-files"], "echo ${file-none}"), json!({ "output": "none\n" }));
    }
}

/// Checks that a command does not run, that the reason has `cause` and the way out, and that the way out works.
#[track_caller]
pub fn names_the_cause(lab: &Lab, cause: &str) -> Value {
    let result = has(lab.run(&["--timeout", "60"], "touch ran"), json!({ "state": "lost", "exit": 125 }));
    for part in ["it never ran", cause, "start-up files", "--no-startup-files"] {
        assert!(text(&result["note"]).contains(part), "{part} in {result}");
    }
    lab.pct(&["kill"]);
    has(lab.run(&["--no-startup-files"], "ls"), json!({ "output": "", "exitCode": 0 }));
    result
}

#[test]
fn a_read_only_prompt_command_works_or_is_named() {
    let lab = BASH.lab_with("readonly PROMPT_COMMAND=\"$PROMPT_COMMAND; echo >>~/ticks\"\n");
    lab.gives("true", "", 0);
    lab.gives("echo hello; (exit 3)", "hello\n", 3);
    names_the_cause(&BASH.lab_with("readonly PROMPT_COMMAND='history -a'\n"), "PROMPT_COMMAND is read-only");
}

#[test]
fn a_shell_that_a_start_up_file_opens_is_named() {
    names_the_cause(&BASH.lab_with("sh -i\n"), "opened sh");
    names_the_cause(&BASH.lab_with("exec cat\n"), "opened cat");
    names_the_cause(&BASH.lab_with("exit 3\n"), "code 3");
}

#[test]
#[ignore = "needs tmux and zsh"]
fn a_multiplexer_that_a_start_up_file_opens_is_named() {
    for (shell, how) in [(BASH, "exec"), (BASH, ""), (ZSH, "exec"), (ZSH, "")] {
        names_the_cause(&shell.lab_with(&format!("[ -n \"$TMUX\" ] || {how} tmux -S ~/socket -f /dev/null\n")), "tmux");
    }
}

#[test]
fn start_up_files_that_hang_are_named_and_slow_ones_can_be_waited_out() {
    let lab = BASH.lab_with(&format!("{GATE}; ready=yes\n"));
    let waiting = has(lab.run(&["--timeout", "0"], "touch ran"), json!({ "state": "running" }));
    assert!(text(&waiting["notes"][0]).contains("start-up files"), "{waiting}");
    let lost = has(lab.json(&["wait"]), json!({ "state": "lost" }));
    assert!(text(&lost["note"]).contains("--no-startup-files"), "{lost}");
    lab.open_gate();
    lab.gives("echo $ready; ls", "yes\n", 0);
}

#[test]
fn a_line_editor_that_ignores_enter_is_named() {
    names_the_cause(&BASH.lab_with(r#"bind '"\C-m": end-of-line' '"\C-j": end-of-line'"#), "line editor");
}

#[test]
#[ignore = "needs zsh"]
fn zsh_works_without_its_line_editor_and_in_other_emulations() {
    for startup in ["unsetopt zle", "emulate sh", "emulate ksh", "setopt localoptions noglob", "setopt noglob"] {
        let lab = ZSH.lab_with(&format!("{startup}\n"));
        lab.gives("REPLY=kept; sh -c 'exit 3'", "", 3);
        lab.gives("echo $? $REPLY; true & [[ -o extendedglob ]]", "3 kept\n", 1);
        lab.begin(SLEEPER);
        has(lab.json(&["stop"]), json!({ "exitCode": 130 }));
    }
}

#[test]
#[ignore = "needs zsh"]
fn zsh_text_with_a_job_ends_as_any_other_does() {
    let lab = ZSH.lab();
    for (script, code) in [("echo /no/match*", 1), ("return 3", 3), ("cat <<E", 0), ("if", 1), ("false &&", 1)] {
        let [plain, with_job] =
            [script.into(), format!("true &\n{script}")].map(|script: String| lab.run(&[], &script));
        assert_eq!((&plain["exitCode"], &with_job["exitCode"]), (&code.into(), &code.into()), "{script}");
        assert!(!text(&with_job["output"]).contains("__pct"), "{with_job}");
    }
    has(lab.gives("true & set -e; sh -c 'exit 5'; echo rest", "", 5), json!({ "shellRestarted": true }));
}
