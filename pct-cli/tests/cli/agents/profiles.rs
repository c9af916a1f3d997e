//! How agents are called.

use serde_json::json;

use crate::lab::{Lab, finish, has, refused, text};

const AWKWARD: &str = "fix \"it\"; $(touch made) `touch made` {dir} 'x' \\\n\t第二行!";

#[test]
fn codex_gets_the_instruction_as_one_word_in_the_project() {
    let lab = Lab::new();
    lab.agent("pwd");
    lab.gives("cd /", "", 0);
    let dir = lab.dir.to_str().unwrap();
    assert_eq!(lab.pct(&["codex", "--timeout", "60", AWKWARD]).stdout, format!("{dir}\n__PCT_EXIT_CODE__0\n"));
    assert_eq!(lab.calls(), [["exec", "--sandbox", "workspace-write", "--cd", dir, AWKWARD]]);
    assert!(!lab.dir.join("made").exists());
}

#[test]
fn the_callers_flags_reach_codex_and_replace_its_defaults() {
    let lab = Lab::new();
    lab.agent("true");
    let dir = lab.dir.to_str().unwrap();
    lab.pct(&["codex", "--timeout", "60", "--full-auto", "--sandbox", "read-only", "-m", "small", "look"]);
    finish(lab.command(&["codex", "--timeout", "60", "-"]).env("PCT_CODEX_NO_DEFAULT_FLAGS", "1"), "--yolo\n");
    assert_eq!(lab.calls()[0], ["exec", "--cd", dir, "--sandbox", "read-only", "-m", "small", "look"]);
    assert_eq!(lab.calls()[1], ["exec", "--", "--yolo"]);
}

#[test]
fn a_slip_on_the_command_line_starts_no_agent() {
    let lab = Lab::new();
    lab.agent("true");
    for call in [&["codex", "fix", "it"][..], &["codex", "fix it", "--dry-run"], &["codex", " "]] {
        refused("usage", lab.json(call));
    }
    for flags in [["--agent", "nobody"], ["--verify", " "], ["--max-retries", "0"]] {
        refused("usage", lab.auto(&flags));
    }
    refused("usage", lab.auto(&["--commit"]));
    refused("too_large", finish(&mut lab.command(&["--json", "codex", "-"]), &"x".repeat(100_000)).json());
    assert!(lab.calls().is_empty());
}

#[test]
fn the_config_can_name_any_command_as_the_agent() {
    let lab = Lab::new();
    lab.agent("true");
    lab.configure("default_agent: mine\nagents:\n  mine: [codex, 'in={dir}', '{instruction}']\n");
    has(lab.json(&["auto", "--instruction", AWKWARD]), json!({ "success": true, "agent": "mine" }));
    assert_eq!(lab.calls(), [[&format!("in={}", lab.dir.display()), AWKWARD]]);
}

#[test]
fn a_missing_agent_is_named_and_not_tried_again() {
    let lab = Lab::new();
    lab.configure("agents:\n  mine: [no-such-agent, '{instruction}']\n");
    let report = has(lab.auto(&["--agent", "mine"]), json!({ "attempts": 1, "finalExitCode": 127, "exit": 1 }));
    assert!(text(&report["errorLines"][0]).contains("no program no-such-agent"));
}
