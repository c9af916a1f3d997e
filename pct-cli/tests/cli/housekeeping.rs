//! `list`, `gc`, `doctor`, completions, help and the manual.

use pct_pty::Size;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::desk::Desk;
use crate::lab::{Lab, PCT, SLEEPER, eventually, has, refused, text};

/// A lab with `pct` in its `PATH`.
fn installed() -> Lab {
    let lab = Lab::new();
    lab.sh(&format!("mkdir ../../bin; ln -s {PCT} ../../bin/pct"));
    lab
}

fn ended(lab: &Lab, name: &str) {
    lab.run(&["-s", name], "echo kept");
    assert_eq!(lab.pct(&["kill", "-s", name]).status, 0);
}

fn stored(lab: &Lab) -> String {
    lab.sh("cd $PCT_HOME/sessions; ls -A | grep -vx .lock | xargs")
}

#[test]
fn the_list_fits_fifty_columns() {
    let lab = Lab::new();
    lab.begin(&format!("{SLEEPER} # {}", "宽".repeat(80)));
    lab.run(&["-s", "a-name-that-is-far-too-long-for-a-phone"], "read -rp 'Well? '");
    lab.run(&["-s", "空闲"], "true");
    let mut desk = Desk::open(&lab, Size::new(50, 20), PCT, &["list"]);
    assert_eq!(desk.exit_status(), 0);
    let table = desk.screen().joined_text();
    assert!(table.lines().all(|line| line.width() <= 50), "{table}");
    let without_age = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        [&words[..2], &words[3..words.len().min(5)]].concat().join(" ")
    };
    let wanted =
        ["SESSION STATE VIEW COMMAND", "a-name-that-is-far… asking 0 read", "demo running 0 sh", "空闲 idle 0"];
    assert_eq!(table.lines().map(without_age).collect::<Vec<_>>(), wanted);
    assert!(lab.pct(&["list"]).stdout.contains("demo-code-session"));
}

#[test]
fn gc_removes_only_what_has_ended() {
    let lab = Lab::new();
    lab.gives("echo alive", "alive\n", 0);
    ["one", "two"].iter().for_each(|name| ended(&lab, name));
    let planned = has(lab.json(&["gc", "--dry-run"]), json!({ "removed": ["one", "two"], "ended": [], "exit": 0 }));
    assert!(planned["bytes"].as_u64() > Some(0));
    has(lab.json(&["gc", "-s", "two"]), json!({ "removed": ["two"] }));
    assert_eq!(lab.pct(&["log", "-s", "one"]).stdout, "kept\n");
    has(lab.json(&["gc"]), json!({ "removed": ["one"] }));
    refused("no_session", lab.json(&["log", "-s", "one"]));
    assert_eq!((stored(&lab).as_str(), lab.pct(&["log"]).stdout.as_str()), ("demo-code-session\n", "alive\n"));
}

#[test]
fn gc_idle_spares_a_session_with_a_command_a_job_or_a_viewer() {
    let lab = Lab::new();
    lab.run(&["-s", "idle"], "echo kept");
    lab.run(&["-s", "job"], "sleep 600 &");
    lab.begin(SLEEPER);
    let desk = Desk::pct(&lab, &["attach", "-s", "viewed", "--read-only"]);
    desk.until("a prompt", |screen| !screen.text().is_empty());
    has(lab.json(&["gc", "--idle", "1h"]), json!({ "ended": [] }));
    has(lab.json(&["gc", "--idle", "0s", "--dry-run"]), json!({ "ended": ["idle"] }));
    has(lab.json(&["gc", "--idle", "0s"]), json!({ "ended": ["idle"], "removed": [] }));
    assert_eq!(lab.json(&["list"]).as_array().unwrap().len(), 3);
    assert_eq!(lab.pct(&["log", "-s", "idle"]).stdout, "kept\n");
    refused("usage", lab.json(&["gc", "--idle", "soon"]));
}

#[test]
fn gc_keeps_a_dead_servers_folder_while_kill_needs_it() {
    let lab = Lab::new();
    let job =
        lab.run(&[], "(nohup sleep 600 >/dev/null 2>&1 & echo $!; until [ $(ps -o comm= -p $!) = sleep ]; do :; done)");
    let (job, server) = (text(&job["output"]).trim(), lab.json(&["status"])["serverPid"].take());
    lab.sh(&format!("kill -KILL {server}"));
    eventually("the server dies", || !lab.is_alive(&server));
    has(lab.json(&["gc"]), json!({ "removed": [] }));
    lab.pct(&["kill"]);
    assert!(!lab.is_alive(job));
    has(lab.json(&["gc"]), json!({ "removed": ["demo-code-session"] }));
}

#[test]
fn logs_that_have_outlived_log_days_go_when_a_session_starts() {
    let lab = Lab::new();
    ended(&lab, "old");
    lab.run(&["-s", "crashed"], "true");
    let pids = lab.json(&["status", "-s", "crashed"]);
    lab.sh(&format!("kill -KILL {} {}", pids["serverPid"], pids["shellPid"]));
    eventually("they die", || !lab.is_alive(&pids["serverPid"]) && !lab.is_alive(&pids["shellPid"]));
    lab.sh("find $PCT_HOME/sessions/crashed -exec touch -h -t 200001010000 {} +");
    lab.pct(&["start", "-s", "first"]);
    assert_eq!(stored(&lab), "first old\n");
    lab.write(lab.state.join("config.yaml"), "log_days: 0\n");
    lab.pct(&["start", "-s", "second"]);
    assert_eq!(stored(&lab), "first second\n");
}

#[test]
fn gc_against_start_never_takes_a_live_sessions_files() {
    let lab = Lab::new();
    for round in 0..20 {
        std::thread::scope(|scope| {
            let caller = scope.spawn(|| lab.run(&[], &format!("echo {round}")));
            while !caller.is_finished() {
                has(lab.json(&["gc"]), json!({ "exit": 0 }));
            }
            has(caller.join().unwrap(), json!({ "output": format!("{round}\n"), "outputMissing": false, "exit": 0 }));
        });
        has(lab.json(&["log"]), json!({ "output": format!("{round}\n") }));
        assert_eq!(lab.pct(&["kill"]).status, 0);
    }
}

fn finding(report: &Value, name: &str) -> Value {
    report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap().clone()
}

#[test]
fn the_doctor_tries_things_and_leaves_nothing() {
    let lab = installed();
    lab.write(lab.root.join("bin/codex"), "#!/bin/sh\necho codex-cli 1.2\n");
    lab.write(lab.root.join("bin/aider"), "#!/bin/sh\necho no module; exit 1\n");
    let report = has(lab.json(&["doctor"]), json!({ "ok": true, "exit": 0 }));
    ["places", "config", "shell", "path"]
        .iter()
        .for_each(|name| _ = has(finding(&report, name), json!({ "status": "ok" })));
    has(finding(&report, "codex"), json!({ "status": "ok", "detail": "codex-cli 1.2" }));
    assert!(text(&has(finding(&report, "aider"), json!({ "status": "warn" }))["detail"]).contains("no module"));
    assert_eq!(lab.sh("ls -A $PCT_HOME"), "");
}

#[test]
fn the_doctor_names_each_fault_and_its_fix() {
    let lab = Lab::new();
    lab.write(lab.home.join(".bashrc"), "read -rp 'Update now? '\n");
    lab.write(lab.state.join("config.yaml"), "log_dayz: 3\n");
    let report = has(lab.json(&["doctor"]), json!({ "ok": false, "exit": 1 }));
    for (name, cause) in [("shell", "Update now?"), ("config", "log_dayz")] {
        let check = has(finding(&report, name), json!({ "status": "fail" }));
        assert!(text(&check["detail"]).contains(cause) && !text(&check["fix"]).is_empty(), "{check}");
    }
}

/// Presses Tab in a real shell, which `load` gives the completions.
fn completes(shell: &str, arguments: &[&str], load: &str) {
    let lab = installed();
    lab.pct(&["start", "-s", "my api"]);
    lab.write("notes.svg", "");
    let desk = Desk::open(&lab, Size::default(), shell, arguments);
    desk.press(&format!("{load}; echo loaded-$HOME\r"));
    desk.shows("loaded-/");
    for (keys, completed) in [
        ("pct swi\t", "pct switch"),
        ("--read\t", "pct switch --read-only"),
        ("my\t", r"pct switch --read-only my\ api"),
        ("\x15pct screen -s m\t", r"pct screen -s my\ api"),
        ("--svg not\t", r"pct screen -s my\ api --svg notes.svg"),
    ] {
        desk.press(keys);
        desk.shows(completed);
    }
}

#[test]
fn bash_completes_verbs_flags_sessions_and_files() {
    completes("bash", &["--norc"], r#"eval "$(pct completions bash)""#);
}

#[test]
#[ignore = "needs zsh"]
fn zsh_completes_verbs_flags_sessions_and_files() {
    completes("zsh", &["-f"], "autoload compinit; compinit -u; source <(pct completions zsh)");
}

#[test]
#[ignore = "needs fish"]
fn fish_completes_verbs_flags_sessions_and_files() {
    completes("fish", &["--no-config"], "set fish_autosuggestion_enabled 0; pct completions fish | source");
}

#[test]
fn the_help_starts_with_the_five_verbs_that_matter() {
    let help = Lab::new().pct(&["--help"]).stdout;
    let first = help.split("\n\n").nth(2).unwrap();
    let words: Vec<&str> = first.lines().filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(words, ["Start", "run", "attach", "log", "list", "kill"]);
}

#[test]
#[ignore = "needs groff"]
fn the_manual_is_clean_roff_whose_examples_can_be_pasted() {
    let lab = installed();
    assert_eq!(lab.sh("pct man | groff -man -ww -z -Tutf8 2>&1"), "");
    let page = lab.sh("pct man | groff -man -Tutf8 -P-cbou");
    for part in ["pct run 'cargo test'", "-r, --read-only", "pct gc --idle 2d --dry-run", "EXIT STATUS"] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn each_verbs_help_opens_with_its_line_in_the_overview() {
    let lab = Lab::new();
    let overview = lab.pct(&["--help"]).stdout;
    let rows = overview.lines().filter_map(|line| line.strip_prefix("  ")?.split_once("  "));
    let verbs: Vec<_> =
        rows.filter(|(verb, _)| !verb.is_empty() && verb.bytes().all(|c| c.is_ascii_lowercase())).collect();
    assert!(verbs.len() >= 28, "{overview}");
    for (verb, description) in verbs.into_iter().filter(|(verb, _)| *verb != "help") {
        assert_eq!(lab.pct(&[verb, "--help"]).stdout.lines().next(), Some(description.trim()), "{verb}");
    }
}
