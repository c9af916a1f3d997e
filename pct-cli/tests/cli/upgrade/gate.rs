//! The config, the pending approvals and the audit log, as one version wrote them and the other finds them.

use std::fs;

use serde_json::json;

use super::{assert_includes, in_both_directions, old_and_new};
use crate::mcp::client::{HANDSHAKE, McpClient, accept, assert_tool_refused};
use crate::mcp::{approve, audit_log};
use crate::support::{Fixture, assert_fields, eventually};

in_both_directions!(a_pending_request_is_approved, a_permit_is_used_once);

fn a_pending_request_is_approved(writer: &Fixture, reader: &Fixture) {
    let mut mcp = McpClient::new(writer, "ask");
    assert_tool_refused("denied", mcp.execute("touch '构建 a'"));
    assert!(reader.pct(&["approve", "--list"]).stdout.contains("> touch '构建 a'\n"));
    assert!(approve(reader, "y").contains("> touch '构建 a'\n"));
    // The server that asked is still running, as it would be during an upgrade.
    mcp.assert_output("touch '构建 a'", "");
    assert_tool_refused("denied", mcp.execute("touch '构建 a'"));
    approve(reader, "a");
    mcp.assert_output("touch '构建 a'", "");
    mcp.assert_output("touch '构建 a'", "");
}

fn a_permit_is_used_once(writer: &Fixture, reader: &Fixture) {
    assert_tool_refused("denied", McpClient::new(writer, "ask").execute("touch a"));
    approve(writer, "y");
    let mut mcp = McpClient::new(reader, "ask");
    assert_tool_refused("denied", mcp.execute("touch b"));
    mcp.assert_output("touch a", "");
    assert_tool_refused("denied", mcp.execute("touch a"));
}

#[test]
#[ignore = "needs the released pct"]
fn every_kind_of_pending_request_is_listed_whole() {
    let (old, new) = old_and_new();
    let mut mcp = McpClient::new(&old, "ask");
    assert_tool_refused("denied", mcp.execute("touch a\ntouch b"));
    assert_tool_refused("denied", mcp.call("execute_command", json!({ "command": "make", "working_directory": "~" })));
    assert_tool_refused("denied", mcp.call("set_permission_mode", json!({ "mode": "allow_all" })));
    assert_tool_refused("denied", mcp.call("set_permission_mode", json!({ "mode": "allow_all", "persist": true })));
    let listed = old.json(&["approve", "--list"]);
    assert_eq!(listed.as_array().unwrap().len(), 4);
    assert_includes(&new.json(&["approve", "--list"]), &listed);
}

#[test]
#[ignore = "needs the released pct"]
fn a_config_that_the_release_made_and_edited_means_the_same_and_can_be_edited_further() {
    let (old, new) = old_and_new();
    let file = old.state.join("config.yaml");
    let for_good = accept(json!({ "approve": true, "add_permanently": true }));
    let awkward = "touch \"it's: #1\"\ntouch '\t构建'";
    assert_fields(old.json(&["mcp", "--init-config"]), json!({ "created": true }));
    let mut mcp = McpClient::with(&old, &[], HANDSHAKE, for_good.clone());
    assert_fields(
        mcp.call("set_permission_mode", json!({ "mode": "ask", "persist": true })),
        json!({ "failed": false }),
    );
    mcp.assert_output(awkward, "");
    let written = fs::read_to_string(&file).unwrap();

    assert_fields(new.json(&["mcp", "--init-config"]), json!({ "created": false }));
    for (command, decision) in [(awkward, "allow"), ("touch other", "ask"), ("sudo ls", "deny")] {
        let verdict = assert_fields(old.json(&["check", command]), json!({ "decision": decision }));
        assert_fields(new.json(&["check", command]), json!({ "decision": decision, "basis": verdict["basis"] }));
    }

    McpClient::with(&new, &[], HANDSHAKE, for_good).assert_output("touch other", "");
    let edited = fs::read_to_string(&file).unwrap();
    for line in written.lines() {
        assert!(edited.lines().any(|kept| kept == line), "{line:?} is gone from\n{edited}");
    }
    for command in [awkward, "touch other"] {
        assert_fields(old.json(&["check", command]), json!({ "decision": "allow" }));
    }
}

#[test]
#[ignore = "needs the released pct"]
fn the_http_token_stays_the_same() {
    let (old, new) = old_and_new();
    let token = old.pct(&["mcp", "--print-token"]).stdout;
    assert!(token.len() > 16, "{token}");
    assert_eq!(new.pct(&["mcp", "--print-token"]).stdout, token);
}

/// Causes entries of most kinds in the audit log, in a session of this name.
fn cause_audit_entries(fixture: &Fixture, session: &str) {
    let mut mcp = McpClient::new(fixture, "ask");
    let mut execute = |command: &str| mcp.call("execute_command", json!({ "command": command, "session": session }));
    // The exit code is logged beside the call, so it may come after the reply.
    let wait_for_exit_entry =
        || eventually("the exit is logged", || audit_log(fixture).last().unwrap()["event"] == "exit");
    assert_fields(execute("ls missing"), json!({ "state": "done" }));
    wait_for_exit_entry();
    assert_tool_refused("denied", execute("sudo ls"));
    assert_tool_refused("denied", execute("touch a"));
    approve(fixture, "y");
    assert_fields(execute("touch a"), json!({ "exitCode": 0 }));
    wait_for_exit_entry();
    assert_tool_refused("denied", execute("touch b"));
    approve(fixture, "n");
    assert_fields(mcp.call("set_permission_mode", json!({ "mode": "allowlist" })), json!({ "failed": false }));
}

#[test]
#[ignore = "needs the released pct"]
fn the_audit_log_is_kept_and_goes_on_in_the_same_form() {
    let (old, new) = old_and_new();
    let file = old.state.join("audit.jsonl");
    cause_audit_entries(&old, "before");
    let written = fs::read(&file).unwrap();
    let old_count = audit_log(&old).len();
    cause_audit_entries(&new, "after");
    assert!(fs::read(&file).unwrap().starts_with(&written));

    let entries = audit_log(&new);
    let (old_entries, new_entries) = entries.split_at(old_count);
    let events = ["run", "exit", "refused", "pending", "approved", "run", "exit", "pending", "declined", "mode"];
    assert_eq!(old_entries.iter().map(|entry| &entry["event"]).collect::<Vec<_>>(), events);
    assert_eq!(new_entries.len(), old_count);
    for (old_entry, new_entry) in old_entries.iter().zip(new_entries) {
        let mut expected = old_entry.clone();
        for time in ["ts", "durationMs"] {
            assert_eq!(new_entry[time].is_null(), old_entry[time].is_null(), "{time} in {new_entry}");
            expected.as_object_mut().unwrap().remove(time);
        }
        if expected["session"] == "before" {
            expected["session"] = "after".into();
        }
        assert_includes(new_entry, &expected);
    }
}
