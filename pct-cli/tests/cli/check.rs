//! `pct check`.

use serde_json::json;

use crate::fixture::assert_refused;
use crate::support::{Fixture, assert_fields, run_to_end, text};

#[test]
fn it_gives_the_verdict_and_runs_nothing() {
    let fixture = Fixture::new();
    assert_fields(
        fixture.json(&["check", "ls | wc -l"]),
        json!({ "decision": "allow", "basis": "allow_list", "exit": 0 }),
    );
    for (mode, decision, exit) in [("allowlist", "deny", 1), ("ask", "ask", 1), ("allow_all", "allow", 0)] {
        assert_fields(
            fixture.json(&["check", "--mode", mode, "touch x"]),
            json!({ "decision": decision, "exit": exit }),
        );
    }
    assert!(!fixture.dir.join("x").exists());
    assert!(!fixture.state.exists());
    assert_eq!(fixture.pct(&["check", "sudo ls"]).stdout, "deny: `sudo` is blocked in every mode (privilege)\n");
}

#[test]
fn a_command_may_be_words_or_come_from_stdin() {
    let fixture = Fixture::new();
    assert_eq!(fixture.pct(&["check", "grep", "-c", "a; sudo b"]).status, 0);
    assert_eq!(run_to_end(&mut fixture.command(&["check", "-"]), "ls\ntouch x\n").status, 1);
    assert_refused("usage", fixture.json(&["check"]));
}

#[test]
fn paths_are_judged_from_the_given_directory() {
    let done = Fixture::new().pct(&["check", "--cwd", "/etc", "cat passwd"]);
    assert!(done.stdout.starts_with("deny: `passwd` names"), "{done:?}");
    assert!(done.stderr.contains("outside allowed_directories"), "{done:?}");
}

#[test]
fn a_named_config_is_used_and_both_configs_are_blocked() {
    let fixture = Fixture::new();
    fixture.write("mine.yaml", "permission_mode: allow_all\nblocked_commands: [make]\n");
    let basis = |command: &str| text(&fixture.json(&["check", "-c", "mine.yaml", command])["basis"]).to_owned();
    assert_eq!(["make", "cat mine.yaml", "cat ../../state/config.yaml"].map(basis), ["blocked"; 3]);
    assert_eq!(basis("touch x"), "mode");
    let lists = fixture.json(&["check", "-c", "mine.yaml", "--list"]);
    assert_eq!(lists["blocked"].as_array().unwrap().last().unwrap()["pattern"], "make");
    assert!(lists["allowed"].as_array().unwrap().iter().any(|entry| entry["pattern"] == "git status"));
}

#[test]
fn a_bad_or_missing_config_allows_nothing() {
    let fixture = Fixture::new();
    assert!(assert_refused("config", fixture.json(&["check", "-c", "typo.yaml", "ls"])).contains("typo.yaml"));
    fixture.configure("\nblocked_comands: [ls]\n");
    assert!(assert_refused("config", fixture.json(&["check", "ls"])).contains("config.yaml, line 2: unknown key"));
}
