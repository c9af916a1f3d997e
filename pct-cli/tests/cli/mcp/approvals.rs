//! Only a person approves, and only what they were shown.

use serde_json::json;

use super::client::{HANDSHAKE, Mcp, STATELESS, accept, flat, refusal};
use super::{approve, audit_log, configure};
use crate::lab::{Lab, PCT, has, refused, text};

const ASK: [&str; 2] = ["--mode", "ask"];

#[test]
fn an_approval_covers_one_text_on_one_connection() {
    for revision in [HANDSHAKE, STATELESS] {
        let lab = Lab::new();
        let mut client = Mcp::with(&lab, &ASK, revision, accept(json!({ "approve": true })));
        for _ in 0..2 {
            client.gives("touch a\n# \x1b[2K\u{202e}", "");
        }
        refusal("denied", client.execute("sudo ls"));
        let [form] = &client.forms[..] else { panic!("{:?}", client.forms) };
        let shown = format!("of 2 lines in {}?\n\n  > touch a\n  > # \\x1b[2K\\u{{202e}}", lab.dir.display());
        assert!(text(&form["message"]).ends_with(&shown), "{form}");
        assert_eq!(form["requestedSchema"]["required"], json!(["approve"]));
        has(audit_log(&lab).remove(0), json!({ "event": "run", "decision": "ask", "approvedBy": "elicitation" }));
        refusal("denied", Mcp::new(&lab, "ask").execute("touch a\n# \x1b[2K\u{202e}"));
    }
}

#[test]
fn nothing_but_true_approves() {
    let lab = Lab::new();
    for revision in [HANDSHAKE, STATELESS] {
        let mut client = Mcp::with(&lab, &ASK, revision, accept(json!({})));
        let refusals = [json!({ "action": "decline", "content": { "approve": true } }), json!({ "action": "cancel" })];
        let contents = [json!({}), json!({ "approve": "true" }), json!({ "approve": false, "add_permanently": true })];
        for person in refusals.map(Some).into_iter().chain(contents.map(accept)) {
            client.person = person;
            refusal("denied", client.execute("touch made"));
        }
        assert_eq!(client.forms.len(), 5);
        client.gives("ls", "");
    }
}

#[test]
fn a_request_state_is_bound_to_its_command_and_directory_and_works_once() {
    let lab = Lab::new();
    let yes = accept(json!({ "approve": true }));
    let mut client = Mcp::with(&lab, &ASK, STATELESS, yes.clone());
    let mut call = |command: &str, dir: &str, state: &serde_json::Value| {
        let arguments = json!({ "command": command, "working_directory": dir });
        let params = json!({ "name": "execute_command", "arguments": arguments, "requestState": state, "inputResponses": { "approval": yes } });
        client.request("tools/call", params)
    };
    let asks =
        |result: serde_json::Value| has(result, json!({ "resultType": "input_required" }))["requestState"].take();
    let for_a = asks(call("touch a", ".", &json!("made up")));
    asks(call("touch b", ".", &for_a));
    let for_here = asks(call("touch a", ".", &for_a));
    let for_home = asks(call("touch a", "~", &for_here));
    assert_eq!(lab.sh("ls . ~"), format!(".:\n\n{}:\ndemo\n", lab.home.display()));
    has(flat(&call("touch a", "~", &for_home)), json!({ "exitCode": 0 }));
}

#[test]
fn an_approval_for_good_goes_into_the_config() {
    let lab = Lab::new();
    configure(&lab, "permission_mode: ask # mine\n");
    Mcp::with(&lab, &[], STATELESS, accept(json!({ "approve": true, "add_permanently": true }))).gives("touch a", "");
    Mcp::new(&lab, "allowlist").gives("touch a", "");
    assert!(lab.sh("cat $PCT_HOME/config.yaml").contains("# mine"));
}

#[test]
fn saving_a_mode_that_is_looser_than_the_files_needs_approval() {
    let lab = Lab::new();
    let save = json!({ "mode": "ask", "persist": true });
    refusal("denied", Mcp::new(&lab, "allow_all").call("set_permission_mode", save.clone()));
    has(lab.json(&["check", "make"]), json!({ "decision": "deny" }));
    let mut client = Mcp::with(&lab, &[], HANDSHAKE, accept(json!({ "approve": true })));
    has(client.call("set_permission_mode", save), json!({ "failed": false }));
    has(client.call("get_permission_status", json!({})), json!({ "mode": "ask" }));
    has(lab.json(&["check", "make"]), json!({ "decision": "ask" }));
}

#[test]
fn pct_approve_permits_one_retry_or_all_or_none() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "ask");
    let command = "touch a # \x1b[1A\r";
    assert!(refusal("denied", client.execute(command)).contains("pct approve"));
    assert!(approve(&lab, "y").contains("> touch a # \\x1b[1A\\r\n"));
    client.gives(command, "");
    refusal("denied", client.execute(command));
    approve(&lab, "n");
    assert_eq!(lab.json(&["approve"]), json!([]));
    refusal("denied", client.execute(command));
    approve(&lab, "a");
    client.gives(command, "");
    client.gives(command, "");
    assert!(audit_log(&lab).iter().any(|entry| entry["event"] == "run" && entry["approvedBy"] == "terminal"));
}

#[test]
fn a_person_is_warned_of_a_long_command_and_not_asked_about_a_huge_one() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "ask");
    refusal("too_large", client.execute(&format!("touch a #{}", "x".repeat(70_000))));
    refusal("denied", client.execute(&format!("touch a{}ls", "\n".repeat(99))));
    let shown = lab.pct(&["approve", "--list"]).stdout;
    assert!(shown.contains("> ls\n\nThis command is long (lines: 100,"), "{shown}");
}

#[test]
fn pct_approve_needs_a_terminal_outside_every_session() {
    let lab = Lab::new();
    refusal("denied", Mcp::new(&lab, "ask").execute("touch made"));
    let piped = crate::lab::finish(&mut lab.command(&["approve"]), "y\n");
    assert!(piped.status == 125 && piped.stderr.contains("a person at a terminal"), "{piped:?}");
    for disguise in ["", "env -u PCT_SESSION -u PCT_SESSION_ID"] {
        let inside = has(lab.run(&[], &format!("{disguise} {PCT} approve")), json!({ "exitCode": 125 }));
        assert!(text(&inside["output"]).contains("inside a pct session"));
    }
    assert_eq!(lab.json(&["approve"]).as_array().unwrap().len(), 1);
    refused("denied", lab.with("PCT_SESSION_ID", "any").json(&["approve"]));
}
