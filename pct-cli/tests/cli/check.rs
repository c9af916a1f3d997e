//! `pct check`.

use serde_json::json;

use crate::lab::{Lab, finish, has, refused, text};

#[test]
fn it_gives_the_verdict_and_runs_nothing() {
    let lab = Lab::new();
    has(lab.json(&["check", "ls | wc -l"]), json!({ "decision": "allow", "basis": "allow_list", "exit": 0 }));
    for (mode, decision, exit) in [("allowlist", "deny", 1), ("ask", "ask", 1), ("allow_all", "allow", 0)] {
        has(lab.json(&["check", "--mode", mode, "touch x"]), json!({ "decision": decision, "exit": exit }));
    }
    assert!(!lab.dir.join("x").exists() && !lab.state.exists());
    assert_eq!(lab.pct(&["check", "sudo ls"]).stdout, "deny: `sudo` is blocked in every mode (privilege)\n");
}

#[test]
fn a_command_may_be_words_or_come_from_stdin() {
    let lab = Lab::new();
    assert_eq!(lab.pct(&["check", "grep", "-c", "a; sudo b"]).status, 0);
    assert_eq!(finish(&mut lab.command(&["check", "-"]), "ls\ntouch x\n").status, 1);
    refused("usage", lab.json(&["check"]));
}

#[test]
fn paths_are_judged_from_the_given_directory() {
    let done = Lab::new().pct(&["check", "--cwd", "/etc", "cat passwd"]);
    assert!(done.stdout.starts_with("deny: `passwd` names"), "{done:?}");
    assert!(done.stderr.contains("outside allowed_directories"), "{done:?}");
}

#[test]
fn a_named_config_is_used_and_both_configs_are_blocked() {
    let lab = Lab::new();
    lab.write("mine.yaml", "permission_mode: allow_all\nblocked_commands: [make]\n");
    let basis = |command: &str| text(&lab.json(&["check", "-c", "mine.yaml", command])["basis"]).to_owned();
    assert_eq!(["make", "cat mine.yaml", "cat ../../state/config.yaml"].map(basis), ["blocked"; 3]);
    assert_eq!(basis("touch x"), "mode");
    let lists = lab.json(&["check", "-c", "mine.yaml", "--list"]);
    assert_eq!(lists["blocked"].as_array().unwrap().last().unwrap()["pattern"], "make");
    assert!(lists["allowed"].as_array().unwrap().iter().any(|entry| entry["pattern"] == "git status"));
}

#[test]
fn a_bad_or_missing_config_allows_nothing() {
    let lab = Lab::new();
    assert!(refused("config", lab.json(&["check", "-c", "typo.yaml", "ls"])).contains("typo.yaml"));
    lab.write(lab.state.join("config.yaml"), "\nblocked_comands: [ls]\n");
    assert!(refused("config", lab.json(&["check", "ls"])).contains("config.yaml, line 2: unknown key"));
}
