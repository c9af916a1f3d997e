//! A client of one version talks to a live server of the other.

use serde_json::json;

use super::{assert_includes, assert_serves, in_both_directions, old_and_new};
use crate::desk::Desk;
use crate::faults::numbers;
use crate::lab::{GATE, Lab, SLEEPER, eventually, has, refused, text};
use crate::mcp::client::{Mcp, refusal};

in_both_directions!(
    run_and_wait,
    type_key_and_screen,
    stop,
    log_and_history,
    status_and_list,
    fork,
    nested_shell,
    attach,
    run_on_a_terminal,
    kill,
    collect_when_idle,
    mcp_tools,
);

/// Starts the project's session with `server`'s pct, and sets `x` in it, which only that very shell has.
fn start(server: &Lab) {
    server.write(server.home.join(".bashrc"), "PS1='ready> '\n");
    server.gives("x=kept", "", 0);
    assert_serves(server, "demo-code-session");
}

fn run_and_wait(server: &Lab, client: &Lab) {
    start(server);
    has(client.gives("echo $x; (exit 3)", "kept\n", 3), json!({ "id": 2, "shellRestarted": false }));
    has(client.run(&["--cwd", "/", "--phase", "look"], "pwd"), json!({ "output": "/\n", "phase": "look" }));

    let begun = client.begin(&format!("echo up; {GATE}; echo on; (exit 4)"));
    has(client.json(&["wait", "--timeout", "0"]), json!({ "state": "running", "exit": 124 }));
    refused("busy", client.run(&[], "true"));
    std::thread::scope(|scope| {
        let queued = scope.spawn(|| client.run(&["--queue"], "echo queued"));
        client.open_gate();
        has(queued.join().unwrap(), json!({ "id": 5, "output": "queued\n" }));
    });
    // A cursor that one version gave is good for both.
    for reader in [client, server] {
        has(reader.json(&["wait", "4", "--since", text(&begun["cursor"])]), json!({ "output": "on\n", "exit": 4 }));
    }

    client.gives("export KEPT=yes", "", 0);
    has(client.gives("exit 7", "", 7), json!({ "shellRestarted": true }));
    client.gives("echo $KEPT", "yes\n", 0);
}

fn type_key_and_screen(server: &Lab, client: &Lab) {
    start(server);
    client.asks("read -p 'Name: ' name; echo $x $name", "Name: ");
    has(client.json(&["type", "--no-enter", "--id", "2", "pct"]), json!({ "output": "pct", "exit": 0 }));
    assert!(client.pct(&["screen"]).stdout.ends_with("Name: pct\n"));
    assert_includes(&client.json(&["screen"]), &json!({ "session": "demo-code-session", "exit": 0 }));
    has(client.answer("key", &["Enter"]), json!({ "output": "\nkept pct\n", "exitCode": 0 }));
    refused("idle", client.json(&["type", "late"]));
}

fn stop(server: &Lab, client: &Lab) {
    start(server);
    server.begin(SLEEPER);
    has(client.json(&["stop"]), json!({ "id": 2, "state": "done", "exitCode": 130 }));
    refused("idle", client.json(&["stop"]));
    client.gives("echo $x", "kept\n", 0);
}

fn log_and_history(server: &Lab, client: &Lab) {
    start(server);
    // This is more than one file of the journal holds.
    server.run(&[], "seq 200000; (exit 5)");
    server.run(&[], "export API_TOKEN=open-$((6 * 7))-sesame; echo $API_TOKEN");
    assert!(client.pct(&["log", "2"]).stdout == numbers(200_000));
    has(client.json(&["log", "2", "--tail", "1"]), json!({ "output": "200000\n", "exitCode": 5 }));
    has(client.json(&["log", "2", "--lines", "150000:150001"]), json!({ "output": "150000\n150001\n" }));
    has(client.json(&["log", "2", "--grep", "^77777$"]), json!({ "output": "77777\n" }));
    assert_eq!(client.pct(&["log", "3"]).stdout, "[redacted:secret]\n");
    assert!(client.pct(&["log", "--all"]).stdout.contains("ready> x=kept\n"));
    let history = json!([{ "command": "x=kept" }, { "id": 2, "exitCode": 5 }, { "id": 3, "state": "done" }]);
    assert_includes(&client.json(&["history"]), &history);
}

fn status_and_list(server: &Lab, client: &Lab) {
    start(server);
    server.begin(SLEEPER);
    let own = server.json(&["status"]);
    let other = client.json(&["status"]);
    for key in ["session", "projectDir", "serverPid", "shellPid", "lastCommand"] {
        assert!(!own[key].is_null(), "{key} in {own}");
        assert_eq!(other[key], own[key], "{key}");
    }
    let listed = json!([{
        "session": "demo-code-session", "project": "demo", "projectDir": server.dir, "cwd": server.dir,
        "state": "running", "command": SLEEPER, "viewers": 0,
    }]);
    assert_includes(&client.json(&["list"]), &listed);
}

fn fork(server: &Lab, client: &Lab) {
    start(server);
    server.gives("mkdir sub; cd sub; export KEPT=yes", "", 0);
    server.begin(SLEEPER);
    let name = "demo-code-session-fork-1";
    has(client.run(&["--fork"], "echo $KEPT ${PWD##*/} [$x]"), json!({ "session": name, "output": "yes sub []\n" }));
    assert_serves(client, name);
    has(server.run(&["-s", name], "echo $KEPT"), json!({ "id": 2, "output": "yes\n" }));
    has(client.json(&["log"]), json!({ "session": "demo-code-session", "state": "running" }));
}

fn nested_shell(server: &Lab, client: &Lab) {
    start(server);
    has(server.run(&[], "LEVEL=inner bash"), json!({ "state": "waiting_input" }));
    has(client.run(&["--inside"], "echo $LEVEL; (exit 6)"), json!({ "output": "inner\n", "exitCode": 6 }));
}

fn attach(server: &Lab, client: &Lab) {
    start(server);
    server.gives("echo before-$x", "before-kept\n", 0);
    let mut desk = Desk::pct(client, &["attach"]);
    desk.shows("before-kept\nready>");
    desk.press("stty size; echo typed-$x\r");
    desk.shows("24 80\ntyped-kept\nready>");
    has(client.json(&["wait", "3"]), json!({ "origin": "person", "output": "24 80\ntyped-kept\n" }));
    assert_includes(&server.json(&["list"]), &json!([{ "attached": true, "viewers": 1 }]));
    desk.detach();
    eventually("the viewer has left", || server.json(&["list"])[0]["viewers"] == 0);
    client.gives("stty size", "40 120\n", 0);
}

fn run_on_a_terminal(server: &Lab, client: &Lab) {
    start(server);
    let mut desk = Desk::pct(client, &["run", "read -p 'Name: ' name; echo $x $name; (exit 4)"]);
    desk.shows("Name:");
    desk.press("pct\r");
    assert_eq!(desk.exit_status(), 4);
    assert_eq!(desk.screen().text(), "Name: pct\nkept pct\n");
}

fn kill(server: &Lab, client: &Lab) {
    start(server);
    let job = server.run(&[], "sleep 600 & echo $!");
    server.begin(SLEEPER);
    let status = server.json(&["status"]);
    has(client.json(&["kill"]), json!({ "killed": ["demo-code-session"], "exit": 0 }));
    for pid in [text(&job["output"]).trim(), &status["shellPid"].to_string(), &status["serverPid"].to_string()] {
        eventually("the process ends", || !client.is_alive(pid));
    }
    assert_eq!(server.json(&["list"]), json!([]));
    assert!(client.pct(&["log"]).stdout.starts_with("up\n"));
}

fn collect_when_idle(server: &Lab, client: &Lab) {
    start(server);
    has(client.json(&["gc", "--idle", "1h"]), json!({ "ended": [], "removed": [] }));
    has(client.json(&["gc", "--idle", "0s"]), json!({ "ended": ["demo-code-session"], "removed": [] }));
    assert_eq!(server.json(&["list"]), json!([]));
}

fn mcp_tools(server: &Lab, client: &Lab) {
    let name = "demo-mcp-session";
    let mut first = Mcp::new(server, "allow_all");
    first.gives("x=kept; export KEPT=yes", "");
    has(first.execute("read -p 'Name: ' name; echo $x $name"), json!({ "state": "waiting_input" }));
    assert_serves(server, name);

    // The right to type into a command is decided by one version and kept to by the other.
    refusal("denied", Mcp::new(client, "allowlist").call("send_input", json!({ "text": "no" })));
    let mut mcp = Mcp::new(client, "allow_all");
    assert!(text(&mcp.call("view_screen", json!({}))["text"]).contains("Name:"));
    has(mcp.call("send_input", json!({ "text": "pct", "until": "never" })), json!({ "output": "pct\nkept pct\n" }));
    has(mcp.gives("echo $x", "kept\n"), json!({ "session": name, "id": 3 }));
    has(mcp.call("read_output", json!({ "id": 2, "tail": 1 })), json!({ "output": "kept pct\n" }));

    mcp.begin(SLEEPER);
    has(mcp.call("wait_for", json!({ "timeout": 0 })), json!({ "state": "running" }));
    has(mcp.gives("echo $KEPT", "yes\n"), json!({ "session": "demo-mcp-session-fork-1" }));
    let both = json!([{ "session": name }, { "session": "demo-mcp-session-fork-1" }]);
    assert_includes(&mcp.call("list_sessions", json!({}))["sessions"], &both);
    assert_includes(&first.call("list_sessions", json!({}))["sessions"], &both);
    has(mcp.call("stop_command", json!({ "session": name })), json!({ "exitCode": 130 }));

    server.run(&["-s", "private"], "echo private");
    refusal("denied", mcp.call("read_output", json!({ "session": "private" })));
}

#[test]
#[ignore = "needs the released pct"]
fn an_old_server_refuses_what_is_new_and_runs_none_of_it() {
    let (old, new) = old_and_new();
    start(&old);
    let refusal = new.run(&["--subshell"], "touch ran");
    assert!(text(&refusal["error"]["hint"]).contains("pct kill"), "{refusal}");
    assert!(refused("unsupported", refusal).contains("another version"));
    has(new.gives("echo $x; ls", "kept\n", 0), json!({ "id": 2 }));
}

#[test]
#[ignore = "needs the released pct"]
fn an_old_client_reads_a_command_that_used_what_is_new() {
    let (old, new) = old_and_new();
    start(&new);
    let script = format!("x=changed; echo up; {GATE}; exit 4");
    has(new.run(&["--subshell", "--until", "up"], &script), json!({ "matched": true }));
    has(old.json(&["wait", "--timeout", "0"]), json!({ "state": "running", "command": script }));
    old.open_gate();
    has(old.json(&["wait"]), json!({ "output": "up\n", "exitCode": 4 }));
    old.gives("echo $x", "kept\n", 0);
}
