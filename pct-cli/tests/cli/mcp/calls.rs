//! Calls that must get their answer, whatever else the connection does.

use std::io::Write;

use serde_json::json;

use super::client::{HALF_A_PAIR, Mcp, flat};
use crate::lab::{GATE, Lab, eventually, has, text};

#[test]
fn a_request_with_half_a_surrogate_pair_gets_an_error_with_its_id() {
    let lab = Lab::new();
    let mut mcp = Mcp::new(&lab, "allow_all");
    writeln!(mcp.server.stdin.as_mut().unwrap(), "{HALF_A_PAIR}").unwrap();
    let error = has(mcp.reply(99), json!({ "code": -32700 }));
    assert!(text(&error["message"]).contains("Unicode"), "{error}");
    mcp.gives("echo on", "on\n");
}

#[test]
fn a_call_for_a_named_session_does_not_wait_while_another_starts_one() {
    let lab = Lab::new();
    let named = json!({ "command": "echo named", "session": "side" });
    Mcp::new(&lab, "allow_all").call("execute_command", named.clone());
    // A new server asks the login shell for its PATH when it first starts a session.
    let login_shell = lab.write("login", &format!("#!/bin/sh\ntouch ~/asked; {GATE}; touch ~/answered\n"));
    let lab = lab.with("SHELL", login_shell);
    let mut mcp = Mcp::new(&lab, "allow_all");
    let slow = mcp.send("tools/call", json!({ "name": "execute_command", "arguments": { "command": "echo slow" } }));
    eventually("the session is being started", || lab.home.join("asked").exists());

    has(mcp.call("execute_command", named), json!({ "output": "named\n" }));

    lab.open_gate();
    has(flat(&mcp.reply(slow)), json!({ "output": "slow\n" }));
    assert!(lab.home.join("answered").exists(), "the second call came back only once the first had given up");
}

#[test]
fn a_result_has_the_sessions_notes() {
    let lab = Lab::new();
    let mut mcp = Mcp::new(&lab, "allow_all");
    let result = mcp.execute("cat & wait $!; sleep 0.02");
    assert!(text(&result["notes"][0]).contains("(cat) is stopped"), "{result}");
    assert!(text(&result["text"]).contains("(cat) is stopped"), "{result}");
}
