//! The ways round the guard that must stay shut.

use serde_json::json;

use super::client::{HANDSHAKE, Mcp, flat, refusal};
use super::{audit_log, configure};
use crate::lab::{GATE, Lab, has, refused, text};

#[test]
fn input_never_reaches_the_shell() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allowlist");
    client.gives("true", "");
    refusal("idle", client.call("send_input", json!({ "text": "touch made" })));
    for ending in ["C-d", "C-c", "C-z"] {
        has(client.execute("cat"), json!({ "state": "waiting_input" }));
        let mut keys = vec![ending, ">", "m", "a", "d", "e", "Enter"];
        keys.extend_from_within(1..);
        has(client.call("send_input", json!({ "keys": keys, "until": "never" })), json!({ "state": "done" }));
        client.gives("ls", "");
    }
}

#[test]
fn a_pager_only_pages_and_a_configured_command_only_ends() {
    let lab = Lab::new();
    configure(&lab, "extra_allowed_commands: [repl]\n");
    for name in ["less", "repl"] {
        lab.write(lab.root.join("bin").join(name), "#!/bin/sh\nprintf ': '; read line; eval \"${line#?}\"");
    }
    let mut client = Mcp::new(&lab, "allowlist");
    has(client.execute("less"), json!({ "state": "waiting_input" }));
    let mut later = Mcp::new(&lab, "allowlist");
    for text in ["!touch made", "/x\n!touch made", "?v", &format!("/{:80}v", "")] {
        refusal("denied", later.call("send_input", json!({ "text": text })));
    }
    for input in [json!({ "keys": ["v"] }), json!({ "keys": ["/"] }), json!({ "text": "/x", "enter": false })] {
        refusal("denied", later.call("send_input", input));
    }
    has(later.call("send_input", json!({ "text": "q", "until": "never" })), json!({ "exitCode": 0 }));
    has(client.execute("repl"), json!({ "state": "waiting_input" }));
    refusal("denied", client.call("send_input", json!({ "text": "q" })));
    has(client.call("send_input", json!({ "keys": ["C-d"], "until": "never" })), json!({ "state": "done" }));
    client.gives("ls", "");
}

#[test]
fn what_allow_all_started_takes_no_input_in_a_stricter_mode() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allow_all");
    has(client.execute("read line; eval $line"), json!({ "state": "waiting_input" }));
    refusal("denied", Mcp::new(&lab, "ask").call("send_input", json!({ "text": "touch made" })));
    has(client.call("set_permission_mode", json!({ "mode": "allowlist" })), json!({ "failed": false }));
    refusal("denied", client.call("send_input", json!({ "text": "touch made" })));
    refusal("denied", client.call("set_permission_mode", json!({ "mode": "allow_all" })));
}

#[test]
fn a_persons_sessions_and_commands_are_out_of_reach() {
    let lab = Lab::new();
    lab.run(&["-s", "demo-mcp-session"], "echo private");
    let mut client = Mcp::new(&lab, "allow_all");
    has(client.gives("true", ""), json!({ "session": "demo-mcp-session-2" }));
    assert_eq!(client.call("list_sessions", json!({}))["sessions"].as_array().unwrap().len(), 1);
    for _ in ["alive", "ended"] {
        for tool in ["read_output", "wait_for", "view_screen", "stop_command"] {
            refusal("denied", client.call(tool, json!({ "session": "demo-mcp-session" })));
        }
        for session in ["demo-mcp-session", "demo-code-session"] {
            refusal("denied", client.call("execute_command", json!({ "command": "ls", "session": session })));
        }
        lab.pct(&["kill", "-s", "demo-mcp-session"]);
    }
    has(lab.run(&["-s", "demo-mcp-session-2"], "read line"), json!({ "state": "waiting_input" }));
    refusal("denied", client.call("send_input", json!({ "text": "x" })));
    refusal("denied", client.call("stop_command", json!({ "close": true })));
}

#[test]
fn nothing_runs_outside_the_allowed_directories() {
    let lab = Lab::new();
    lab.sh("mkdir ~/other ~/extra \"it's \\$(here)\"; ln -s ~/other link");
    configure(&lab, "allowed_directories: [demo]\n");
    let mut client = Mcp::with(&lab, &["--mode", "allow_all", "--allow-dir", "../extra"], HANDSHAKE, None);
    for path in ["link", "..", "~/other"] {
        refusal("denied", client.call("change_directory", json!({ "path": path })));
        refusal("denied", client.call("execute_command", json!({ "command": "ls", "working_directory": path })));
    }
    has(
        client.call("change_directory", json!({ "path": "it's $(here)" })),
        json!({ "cwd": lab.dir.join("it's $(here)") }),
    );
    client.gives("cd ~/other", "");
    refusal("denied", client.execute("ls"));
    client.call("change_directory", json!({ "path": "~/extra" }));
    has(client.call("get_current_directory", json!({})), json!({ "cwd": lab.home.join("extra") }));
}

#[test]
fn a_verdict_is_for_the_directory_that_the_command_runs_in() {
    let lab = Lab::new();
    lab.sh("mkdir ~/.ssh a b; echo key >~/.ssh/id; echo plain >a/file; ln -s ~/.ssh/id b/file");
    let (mut reader, mut mover) = (Mcp::new(&lab, "allowlist"), Mcp::new(&lab, "allowlist"));
    let call =
        |command: &str| json!({ "name": "execute_command", "arguments": { "command": command, "session": "shared" } });
    for folder in ["a", "b"].repeat(15) {
        let moved = mover.send("tools/call", call(&format!("cd ~/demo/{folder}")));
        assert_ne!(flat(&reader.request("tools/call", call("cat file")))["output"], "key\n");
        mover.reply(moved);
    }
    let sessions = pct_pty::Sessions::new(pct_pty::Places::under(&lab.state));
    let shared = sessions.open(&pct_pty::Selector::here().name("shared".parse().unwrap())).unwrap();
    let seen = shared.status().unwrap().latest.map(|latest| latest.id);
    let run = || shared.run(pct_pty::Run::new("true").only_after(seen)).map(drop).map_err(|error| error.code);
    assert_eq!([run(), run()], [Ok(()), Err(pct_pty::ErrorCode::Busy)]);
}

#[test]
fn an_edit_of_the_config_holds_at_once_and_a_mistake_allows_nothing() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allow_all");
    client.gives("echo a", "a\n");
    configure(&lab, "blocked_commands: [echo]\n");
    refusal("denied", client.execute("echo a"));
    configure(&lab, "shell: sh\n");
    assert!(refusal("config", client.execute("echo a")).contains("the config's shell is sh"));
    configure(&lab, "\nblocked_comands: [echo]\n");
    assert!(refusal("config", client.execute("true")).contains("line 2"));
    has(client.call("read_output", json!({})), json!({ "output": "a\n" }));
    refused("config", lab.json(&["mcp"]));
}

#[test]
fn the_audit_log_has_each_verdict_and_code_and_no_secret() {
    let lab = Lab::new();
    let mut client = Mcp::new(&lab, "allow_all");
    let shown = client.execute("export DB_PASSWORD=open-sesame-42; echo $DB_PASSWORD; false");
    assert!(text(&shown["text"]).starts_with("[redacted:"));
    refusal("denied", client.execute(&format!("cat {}/audit.jsonl", lab.state.display())));
    let [run, exit, refused] = audit_log(&lab).try_into().unwrap();
    assert!(text(&run["command"]).starts_with("export DB_PASSWORD=[redacted:"));
    has(
        run,
        json!({ "event": "run", "decision": "allow", "basis": "mode", "id": 1, "via": "stdio", "client": "test" }),
    );
    has(exit, json!({ "event": "exit", "id": 1, "exitCode": 1 }));
    has(refused, json!({ "event": "refused", "decision": "deny", "basis": "blocked" }));
}

#[test]
fn no_tool_gives_a_secret_away() {
    // Only the server knows the first, only the session the second, and the third has a well-known format.
    let secrets = ["hunter2-server", "hunter2-session", &format!("ghp_{}", "hunter2A9".repeat(4))];
    let lab = Lab::new().with("SERVER_PASSWORD", secrets[0]);
    configure(&lab, &format!("extra_allowed_commands: [deploy {} {}]\n", secrets[0], secrets[2]));
    lab.write("own", secrets[1]);
    let (mut client, all) = (Mcp::new(&lab, "allow_all"), secrets.join(" "));
    client.gives("export SESSION_PASSWORD=$(cat own)", "");
    let command = format!("echo {all}; read -p '{all}? ' answer; echo $answer; read");
    let mut replies = vec![has(client.execute(&command), json!({ "state": "waiting_input" }))];
    for (tool, arguments) in [
        ("wait_for", json!({})),
        ("read_output", json!({ "all": true })),
        ("view_screen", json!({})),
        ("list_sessions", json!({})),
        ("get_permission_status", json!({ "show_all_allowed": true })),
        ("wait_for", json!({ "until": format!("({} {}", secrets[0], secrets[2]) })),
        ("send_input", json!({ "text": all })),
        ("stop_command", json!({})),
    ] {
        replies.push(client.call(tool, arguments));
    }
    let arguments = json!({ "command": format!("echo {all}; {GATE}") });
    let call = json!({ "name": "execute_command", "arguments": arguments, "_meta": { "progressToken": 1 } });
    let id = client.send("tools/call", call);
    replies.extend(std::iter::repeat_with(|| client.next_message()).find(|note| note["params"]["message"].is_string()));
    lab.open_gate();
    client.reply(id);
    client.call("stop_command", json!({ "close": true }));
    replies.extend([client.call("read_output", json!({})), json!(audit_log(&lab))]);
    for reply in replies.iter().map(|reply| reply.to_string()) {
        assert!(reply.contains("[redacted:") && !reply.contains("hunter2"), "{reply}");
    }
}
