//! The server's log tells what went wrong, and nothing of the user's work.

use std::fs;

use serde_json::json;

use crate::support::{Fixture, assert_fields};

fn server_log(fixture: &Fixture) -> String {
    fs::read_to_string(fixture.session_folder().join("server.log")).unwrap()
}

#[test]
fn the_log_has_the_sessions_life_and_no_command_output_input_or_variable() {
    let fixture = Fixture::new().with("SETTING", "private-variable");
    fixture.assert_asks("echo private-output; read -p 'private-prompt: ' # private-command", "private-prompt: ");
    fixture.answer("type", &["private-input"]);
    fixture.assert_output("exit 7", "", 7);
    fixture.crash_server();
    fixture.assert_output("true", "", 0);
    fixture.pct(&["kill"]);

    let log = server_log(&fixture);
    let mut rest = log.as_str();
    for step in ["serves the session", "the shell has ended code=7", "has died", "the session was ended"] {
        let Some((_, later)) = rest.split_once(step) else { panic!("{step:?} is missing from its place in {log}") };
        rest = later;
    }
    assert!(!log.contains("private-"), "{log}");
}

#[test]
fn an_error_that_the_session_goes_on_from_is_logged() {
    let fixture = Fixture::new();
    fs::create_dir(fixture.dir.join(".pct-state.json")).unwrap();
    assert_fields(fixture.json(&["send", "true"]), json!({ "exit": 0 }));
    fixture.pct(&["wait"]);
    let log = server_log(&fixture);
    assert!(log.contains("WARN cannot write .pct-state.json"), "{log}");
}
