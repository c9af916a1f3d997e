//! `pct mcp --compact`.

use serde_json::json;

use super::client::{CompactResult, McpClient};
use crate::fixture::{PAUSE, SLEEPER, seq_output};
use crate::support::{Fixture, eventually};

const DEFAULT: &str = r#"session="demo-mcp-session""#;

fn succeeded(text: &str) -> CompactResult {
    CompactResult { text: text.into(), failed: false }
}

fn failed(text: &str) -> CompactResult {
    CompactResult { text: text.into(), failed: true }
}

#[test]
fn a_success_is_its_output_and_anything_else_adds_one_line() {
    let fixture = Fixture::new();
    let mut client = McpClient::compact(&fixture);
    assert_eq!(client.execute_compact("echo hi"), succeeded("hi\n"));
    assert_eq!(client.execute_compact("true"), succeeded("[exit 0]"));
    assert_eq!(client.execute_compact("echo"), succeeded("\n[exit 0]"));
    assert_eq!(client.execute_compact("printf no; (exit 3)"), failed("no\n[exit 3]"));
    assert_eq!(client.call_compact("read_output", json!({})), succeeded("no\n[exit 3]"));
    let restarted = client.execute_compact("exit 4").text;
    assert!(restarted.ends_with("[exit 4; the shell restarted, and kept only its directory and exported variables]"));
    assert!(client.execute_compact("sudo ls").failed);
}

#[test]
fn no_tool_sends_structured_content() {
    let fixture = Fixture::new();
    let mut client = McpClient::compact(&fixture);
    let sub = fixture.write("sub/file", "").with_file_name("");
    for (tool, arguments, part) in [
        ("change_directory", json!({ "path": sub }), "Changed directory"),
        ("get_current_directory", json!({}), "demo/sub"),
        ("get_permission_status", json!({}), "allow_all"),
        ("list_sessions", json!({}), "idle"),
        ("view_screen", json!({}), "bash"),
        ("stop_command", json!({ "close": true }), "has ended"),
        ("set_permission_mode", json!({ "mode": "ask" }), "now ask"),
    ] {
        let text = client.call_compact(tool, arguments).text;
        assert!(text.contains(part), "{tool}: {text}");
    }
}

#[test]
fn each_call_gives_only_what_is_new() {
    let fixture = Fixture::new();
    let mut client = McpClient::compact(&fixture);
    let script =
        format!("echo one; {PAUSE}; echo two; read -p 'Go? ' a; echo said $a; sh -c 'echo up; exec sleep 600'");
    let started = client.call_compact("execute_command", json!({ "command": script, "until": "one\n" }));
    assert_eq!(started, succeeded(&format!("one\n[matched, running; wait_for {DEFAULT}]")));
    let unmatched = client.call_compact("wait_for", json!({ "until": "one", "timeout": 0.1 }));
    assert_eq!(unmatched, succeeded(&format!("[running; wait_for {DEFAULT}]")));
    assert!(client.call_compact("read_output", json!({})).text.starts_with("[running"));
    assert!(client.call_compact("read_output", json!({ "tail": 5 })).text.starts_with("one\n"));

    fixture.resume();
    let asked = client.call_compact("wait_for", json!({})).text;
    assert_eq!(asked, format!("two\nGo? \n[waiting for input; send_input {DEFAULT}]"));
    let asked_again = client.call_compact("wait_for", json!({})).text;
    assert_eq!(asked_again, format!(r#"[waiting for input at "Go?"; send_input {DEFAULT}]"#));
    let answered = client.call_compact("send_input", json!({ "text": "yes", "until": "up\n" })).text;
    assert!(answered.starts_with("yes\nsaid yes\nup\n["), "{answered}");
    assert_eq!(client.call_compact("stop_command", json!({})), succeeded("\n[stopped, exit 130]"));
}

#[test]
fn long_output_is_cut_and_its_note_is_a_call_that_works() {
    let fixture = Fixture::new();
    let mut client = McpClient::compact(&fixture);
    let script = "seq 20000; echo error: here; seq 20000";
    let cut = client.execute_compact(script).text;
    assert!((9000..=10_000).contains(&cut.len()), "{}", cut.len());
    assert!(cut.contains("\n20001:error: here\n20002-1\n"));
    let (_, call) = cut.split_once(&format!(r#"kept: read_output {DEFAULT} id=1 lines=""#)).unwrap();
    let (lines, _) = call.split_once('"').unwrap();
    let first: u64 = lines.split_once(':').unwrap().0.parse().unwrap();
    assert!(cut.starts_with(&(seq_output(first - 1) + "[")));

    let rest = client.call_compact("read_output", json!({ "id": 1, "lines": lines, "max_output": 500 })).text;
    assert!(rest.starts_with(&format!("{first}\n")) && rest.len() <= 500, "{rest}");
    assert!(rest.contains("\n20001:error: here\n"), "{rest}");
    let found = client.call_compact("read_output", json!({ "grep": "error", "context": 1 })).text;
    assert_eq!(found, "20000\nerror: here\n1\n");
}

#[test]
fn max_output_raises_the_limit_as_far_as_the_config_allows() {
    let fixture = Fixture::new();
    fixture.configure("max_output_size: 30000\n");
    let mut client = McpClient::compact(&fixture);
    let mut run = |command: &str, max_output: usize| {
        client.call_compact("execute_command", json!({ "command": command, "max_output": max_output })).text
    };
    assert_eq!(run("seq 5000", 25_000), seq_output(5000));
    for max_output in [0, 1_000_000] {
        assert!((29_000..=30_000).contains(&run("seq 50000", max_output).len()));
    }
}

#[test]
fn a_full_screen_program_comes_with_its_screen_within_the_limit() {
    let fixture = Fixture::new();
    let mut client = McpClient::compact(&fixture);
    let program =
        r"printf '\033[?1049h\033[Hpage 1\n'; read -s; printf '\033[Hpage 2\n'; read -s; printf '\033[?1049l'";
    let opened = client.execute_compact(&format!("echo loading; {program}")).text;
    assert_eq!(opened, format!("loading\npage 1\n[screen, waiting for input; send_input {DEFAULT}]"));
    let turned = client.call_compact("send_input", json!({ "keys": ["Enter"] })).text;
    assert!(turned.starts_with("page 2\n[screen"), "{turned}");
    assert_eq!(client.call_compact("send_input", json!({ "keys": ["Enter"], "until": "never" })).text, "[exit 0]");

    let arguments = json!({ "command": format!("seq 1000; {program}"), "max_output": 300 });
    let crowded = client.call_compact("execute_command", arguments).text;
    let (shown, _) = crowded.rsplit_once('[').unwrap();
    assert!(shown.ends_with("\n1000\npage 1\n") && shown.len() <= 300, "{crowded}");
}

#[test]
fn a_busy_default_lends_a_copy_and_stays_the_default() {
    let fixture = Fixture::new();
    let mut client = McpClient::compact(&fixture);
    client.execute_compact("kept=here; export A=shared");
    client.call_compact("execute_command", json!({ "command": SLEEPER, "until": "up" }));
    assert_eq!(client.execute_compact("echo $A$kept"), succeeded("shared\n"));
    assert_eq!(client.call_compact("read_output", json!({ "grep": "." })), succeeded("shared\n"));
    assert!(client.execute_compact("cd /").text.contains("keeps no cd"));
    assert!(client.call_compact("change_directory", json!({ "path": "~" })).failed);

    let asked = client.execute_compact("read -p 'Name? ' name; echo hi $name").text;
    let copy = asked.rsplit('"').nth(1).unwrap();
    assert_ne!(copy, "demo-mcp-session");
    assert!(client.call_compact("execute_command", json!({ "command": "ls", "session": copy })).failed);
    let answer = json!({ "text": "Ada", "session": copy, "until": "never" });
    assert_eq!(client.call_compact("send_input", answer), succeeded("Ada\nhi Ada\n"));

    eventually("the copies end", || fixture.json(&["list"]).as_array().unwrap().len() == 1);
    assert!(client.call_compact("stop_command", json!({})).text.contains("stopped"));
    assert_eq!(client.execute_compact("echo $kept ${PWD##*/}"), succeeded("here demo\n"));
    assert_eq!(client.call_compact("read_output", json!({})), succeeded("here demo\n"));
}

#[test]
fn a_burst_of_calls_is_answered_and_leaves_the_default_alone() {
    let fixture = Fixture::new();
    let mut client = McpClient::compact(&fixture);
    client.execute_compact("kept=here");
    let call =
        |n| json!({ "name": "execute_command", "arguments": { "command": format!("touch {n}; {PAUSE}; echo {n}") } });
    let ids: Vec<_> = (0..5).map(|n| client.send("tools/call", call(n))).collect();
    eventually("all run at once", || (0..5).all(|n| fixture.dir.join(n.to_string()).exists()));
    fixture.resume();
    for (n, id) in ids.into_iter().enumerate() {
        assert_eq!(client.reply(id)["content"][0]["text"], format!("{n}\n"));
    }
    assert_eq!(client.execute_compact("echo $kept"), succeeded("here\n"));
}

#[test]
fn a_jobs_log_is_paid_for_once_and_its_crash_is_told_once() {
    let fixture = Fixture::new();
    let mut client = McpClient::compact(&fixture);
    let server = json!({ "command": format!("seq 3000; {SLEEPER}"), "job": "web", "until": "up\n" });
    assert!(client.call_compact("execute_command", server).text.ends_with(r#"running; wait_for job="web"]"#));
    assert_eq!(client.call_compact("stop_command", json!({ "job": "web" })).text, "\n[stopped, exit 130]");

    let api = json!({ "command": format!("echo up; {PAUSE}; echo boom; (exit 9)"), "job": "api", "until": "up\n" });
    client.call_compact("execute_command", api);
    fixture.resume();
    eventually("the job ends", || client.call_compact("list_sessions", json!({})).text.contains("job api: exit 9"));
    let told = client.execute_compact("echo on").text;
    assert!(told.starts_with("on\n[exit 0; ") && told.contains("api") && told.contains('9'), "{told}");
    assert_eq!(client.execute_compact("echo on"), succeeded("on\n"));
    assert_eq!(client.call_compact("wait_for", json!({ "job": "api" })), failed("boom\n[exit 9]"));
}

#[test]
fn a_stop_gives_the_errors_of_an_unread_log_and_little_else() {
    let fixture = Fixture::new();
    let mut client = McpClient::compact(&fixture);
    let command = format!("echo up; {PAUSE}; seq 3000; echo error: here; seq 3000; touch printed; sleep 600");
    client.call_compact("execute_command", json!({ "command": command, "job": "web", "until": "up\n" }));
    fixture.resume();
    eventually("the log is printed", || fixture.dir.join("printed").exists());
    let stopped = client.call_compact("stop_command", json!({ "job": "web" })).text;
    assert!(stopped.len() < 2100 && stopped.contains("\n3002:error: here\n"), "{stopped}");
    assert!(stopped.contains(r#"read_output job="web" id=1 lines="#), "{stopped}");
}

#[test]
fn secrets_are_masked_in_output_prompt_and_screen() {
    let fixture = Fixture::new().with("SERVER_PASSWORD", "hunter2-server");
    let mut client = McpClient::compact(&fixture);
    let script = r"read -p 'hunter2-server? '; printf '\033[?1049hhunter2-server\n'; read";
    let results = [
        client.execute_compact(script),
        client.call_compact("wait_for", json!({})),
        client.call_compact("send_input", json!({ "keys": ["Enter"] })),
    ];
    for CompactResult { text, .. } in results {
        assert!(text.contains("[redacted:") && !text.contains("hunter2"), "{text}");
    }
}
