//! Calls that must get their answer, whatever else the connection does.

use std::io::Write;

use serde_json::json;

use super::client::{HALF_A_PAIR, McpClient, flatten_result};
use crate::fixture::PAUSE;
use crate::support::{Fixture, assert_fields, eventually, text};

#[test]
fn a_request_with_half_a_surrogate_pair_gets_an_error_with_its_id() {
    let fixture = Fixture::new();
    let mut mcp = McpClient::new(&fixture, "allow_all");
    writeln!(mcp.server.stdin.as_mut().unwrap(), "{HALF_A_PAIR}").unwrap();
    let error = assert_fields(mcp.reply(99), json!({ "code": -32700 }));
    assert!(text(&error["message"]).contains("Unicode"), "{error}");
    mcp.assert_output("echo on", "on\n");
}

#[test]
fn a_call_for_a_named_session_does_not_wait_while_another_starts_one() {
    let fixture = Fixture::new();
    let named = json!({ "command": "echo named", "session": "side" });
    McpClient::new(&fixture, "allow_all").call("execute_command", named.clone());
    // A new server asks the login shell for its PATH when it first starts a session.
    let login_shell = fixture.write("login", &format!("#!/bin/sh\ntouch ~/asked; {PAUSE}; touch ~/answered\n"));
    let fixture = fixture.with("SHELL", login_shell);
    let mut mcp = McpClient::new(&fixture, "allow_all");
    let slow = mcp.send("tools/call", json!({ "name": "execute_command", "arguments": { "command": "echo slow" } }));
    eventually("the session is being started", || fixture.home.join("asked").exists());

    assert_fields(mcp.call("execute_command", named), json!({ "output": "named\n" }));

    fixture.resume();
    assert_fields(flatten_result(&mcp.reply(slow)), json!({ "output": "slow\n" }));
    assert!(fixture.home.join("answered").exists(), "the second call came back only once the first had given up");
}

#[test]
fn a_result_has_the_sessions_notes() {
    let fixture = Fixture::new();
    let mut mcp = McpClient::new(&fixture, "allow_all");
    let result = mcp.execute("cat & wait $!; sleep 0.02");
    assert!(text(&result["notes"][0]).contains("(cat) is stopped"), "{result}");
    assert!(text(&result["text"]).contains("(cat) is stopped"), "{result}");
}
