//! What the tools do when they are allowed to.

use std::io::Write;

use serde_json::json;

use super::client::{Mcp, STATELESS, flat, refusal};
use super::{audit_log, configure};
use crate::lab::{GATE, Lab, SLEEPER, eventually, has, text};

#[test]
fn every_revision_lists_the_tools_and_runs_a_command_in_the_same_shell() {
    let lab = Lab::new();
    for (count, revision) in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", STATELESS].iter().enumerate() {
        let mut client = Mcp::with(&lab, &["--mode", "allow_all"], revision, None);
        assert_eq!(client.request("tools/list", json!({}))["tools"].as_array().unwrap().len(), 11);
        has(client.gives("echo $((n++))", &format!("{count}\n")), json!({ "session": "demo-mcp-session" }));
    }
}

#[test]
fn each_tool_takes_exactly_the_arguments_that_its_schema_names() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allowlist");
    for tool in client.request("tools/list", json!({}))["tools"].as_array().unwrap() {
        assert!(tool["annotations"]["readOnlyHint"].is_boolean());
        let told = refusal("usage", client.call(text(&tool["name"]), json!({ "nonsense": 1 })));
        let mut taken: Vec<_> = told.split('`').skip(3).step_by(2).collect();
        taken.sort_unstable();
        assert_eq!(taken, tool["inputSchema"]["properties"].as_object().unwrap().keys().collect::<Vec<_>>());
    }
    assert_eq!(client.request("tools/call", json!({ "name": "approve_command" }))["code"], -32602);
    for arguments in
        [json!({ "command": " " }), json!({ "command": "ls", "timeout": -1 }), json!({ "command": "ls", "until": "(" })]
    {
        refusal("usage", client.call("execute_command", arguments));
    }
    assert_eq!(lab.json(&["list"]), json!([]));
}

#[test]
fn a_question_is_reported_and_its_answer_stays_out_of_the_audit_log() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allow_all");
    let asked =
        has(client.execute("read -p 'Name? ' n; echo ${#n}; (exit 3)"), json!({ "prompt": "Name? ", "failed": false }));
    assert!([&asked["text"], &asked["notes"][0]].iter().all(|told| text(told).contains("call send_input")));
    assert!(text(&client.call("view_screen", json!({}))["text"]).contains("Name?"));
    let done = client.call("send_input", json!({ "text": "zebra", "until": "never" }));
    has(done, json!({ "output": "zebra\n5\n", "exitCode": 3, "failed": true }));
    eventually("the exit code is logged", || audit_log(&lab).iter().any(|entry| entry["exitCode"] == 3));
    assert!(!json!(audit_log(&lab)).to_string().contains("zebra"));
}

#[test]
fn long_output_is_cut_and_the_rest_can_be_read() {
    let lab = Lab::new();
    configure(&lab, "max_output_size: 500\n");
    let mut client = Mcp::new(&lab, "allow_all");
    let cut = client.execute("seq 3000; false");
    assert!(text(&cut["output"]).len() <= 500 && text(&cut["text"]).contains("call read_output"));
    has(
        client.call("read_output", json!({ "id": 1, "lines": "1500:1501" })),
        json!({ "output": "1500\n1501\n", "failed": false }),
    );
    has(client.call("read_output", json!({ "grep": "^299", "tail": 1 })), json!({ "output": "2999\n" }));
}

#[test]
fn a_busy_default_is_forked_and_a_busy_named_session_is_not() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allow_all");
    client.gives("export A=kept", "");
    client.begin(SLEEPER);
    has(client.gives("echo $A", "kept\n"), json!({ "session": "demo-mcp-session-fork-1" }));
    refusal("busy", client.call("execute_command", json!({ "command": "ls", "session": "demo-mcp-session" })));
    refusal("usage", client.call("read_output", json!({ "id": 1 })));
    has(client.call("wait_for", json!({ "timeout": 0 })), json!({ "session": "demo-mcp-session", "state": "running" }));
    client.begin(SLEEPER);
    has(client.gives("true", ""), json!({ "session": "demo-mcp-session-fork-2" }));
    refusal("usage", client.call("stop_command", json!({})));
    refusal("usage", client.call("send_input", json!({ "keys": ["C-c"] })));
    let stopped = client.call("stop_command", json!({ "session": "demo-mcp-session-fork-1", "close": true }));
    has(stopped, json!({ "exitCode": 130, "failed": false }));
    has(client.call("stop_command", json!({})), json!({ "session": "demo-mcp-session", "exitCode": 130 }));
    assert_eq!(client.call("list_sessions", json!({}))["sessions"].as_array().unwrap().len(), 2);
}

#[test]
fn progress_shows_the_last_line_and_a_cancelled_call_leaves_its_command_running() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allow_all");
    let arguments = json!({ "command": format!("echo building; {GATE}; echo built") });
    let id = client.send(
        "tools/call",
        json!({ "name": "execute_command", "arguments": arguments, "_meta": { "progressToken": "p" } }),
    );
    while has(client.next_message()["params"].take(), json!({ "progressToken": "p" }))["message"] != "building" {}
    client.post(json!({ "method": "notifications/cancelled", "params": { "requestId": id } }));
    has(client.call("wait_for", json!({ "timeout": 0 })), json!({ "state": "running" }));
    lab.open_gate();
    has(client.call("wait_for", json!({})), json!({ "output": "building\nbuilt\n", "exitCode": 0 }));
}

#[test]
fn calls_side_by_side_each_get_their_own_answer() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allowlist");
    let call = |n| json!({ "name": "execute_command", "arguments": { "command": format!("echo {n}") } });
    let ids: Vec<_> = (0..8).map(|n| client.send("tools/call", call(n))).collect();
    for (n, id) in ids.into_iter().enumerate() {
        has(flat(&client.reply(id)), json!({ "output": format!("{n}\n") }));
    }
}

#[test]
fn the_shell_has_the_login_path_and_no_other_variables_or_start_up_files() {
    let lab = Lab::new().with("PRIVATE", "1");
    lab.write(lab.home.join(".bash_profile"), "echo hello; PATH=$HOME/tools:.:$PATH; export FROM_PROFILE=1");
    lab.write(lab.home.join(".bashrc"), "export FROM_RC=1");
    lab.write(lab.home.join("tools/mine"), "#!/bin/sh\necho found");
    lab.write("planted", "#!/bin/sh\n");
    let mut client = Mcp::new(&lab, "allow_all");
    client.gives("mine; echo $PRIVATE$FROM_PROFILE$FROM_RC/$LESSSECURE", "found\n/1\n");
    has(client.execute("planted"), json!({ "exitCode": 127 }));
}

#[test]
fn the_skills_are_served_as_prompts() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allowlist");
    let prompts = client.request("prompts/list", json!({}))["prompts"].take();
    assert_eq!(prompts.as_array().unwrap().len(), 2);
    for prompt in prompts.as_array().unwrap() {
        assert!(text(&prompt["description"]).contains("Use when"));
        let got =
            client.request("prompts/get", json!({ "name": prompt["name"], "arguments": { "task": "find main" } }));
        assert!(text(&got["messages"][0]["content"]["text"]).starts_with("# "));
        assert_eq!(got["messages"][1]["content"]["text"], "find main");
    }
}

#[test]
fn a_line_that_is_no_message_does_not_end_the_connection() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allowlist");
    client.server.stdin.as_mut().unwrap().write_all(b"{not json\n\n\xff\n").unwrap();
    client.gives("echo a", "a\n");
    refusal("too_large", client.execute(&"#".repeat(5 << 20)));
}

#[test]
fn the_server_leaves_with_its_client() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allowlist");
    drop(client.server.stdin.take());
    assert!(client.server.wait().unwrap().success());
    assert_eq!(lab.pct(&["mcp"]).status, 0);
}

#[test]
fn init_config_never_overwrites() {
    let lab = Lab::new();
    has(lab.json(&["mcp", "--init-config"]), json!({ "created": true }));
    configure(&lab, "permission_mode: ask\n");
    has(lab.json(&["mcp", "--init-config"]), json!({ "created": false }));
    has(lab.json(&["check", "make"]), json!({ "decision": "ask" }));
}
