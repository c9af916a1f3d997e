//! The back end: a detached server, its pipes and its job. The shell is cmd.exe, which every Windows has.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::lab::{Lab, eventually, has};

/// Runs for ten minutes.
const SLEEP: &str = "ping -n 600 127.0.0.1";

#[test]
fn plain_run_prints_the_output_and_exits_with_the_code() {
    let done = Lab::new("cmd").command().args(["run", "echo one& echo two& cmd /c exit 42"]).output().unwrap();
    assert_eq!((String::from_utf8(done.stdout).unwrap().as_str(), done.status.code()), ("one\ntwo\n", Some(42)));
}

#[test]
#[ignore = "needs Windows: Wine 8 reads batch files in the OEM code page"]
fn a_commands_text_may_be_any_unicode() {
    for shell in ["cmd", "pwsh", "powershell", "bash"] {
        Lab::new(shell).gives("echo déjà构建", "déjà构建\n", 0);
    }
}

#[test]
fn a_log_is_read_while_the_session_lives_and_after_it() {
    let lab = Lab::new("cmd");
    let lines: String = (1..=300).map(|number| format!("line {number}\n")).collect();
    lab.gives("for /l %%n in (1,1,300) do echo line %%n", &lines, 0);
    lab.gives("echo later", "later\n", 0);
    has(lab.json(&["log", "1", "--tail", "2"]), json!({ "output": "line 299\nline 300\n" }));
    has(lab.json(&["list"])[0].take(), json!({ "session": "demo-code-session" }));
    lab.json(&["kill"]);
    assert_eq!(lab.json(&["list"]), json!([]));
    has(lab.json(&["log", "1", "--lines", "150:151"]), json!({ "output": "line 150\nline 151\n" }));
}

#[test]
fn kill_ends_the_running_command_and_an_orphan() {
    let lab = Lab::new("cmd");
    fs::write(lab.dir.join("orphan.cmd"), format!("@{SLEEP} >orphan\r\n")).unwrap();
    lab.gives("cmd /c start /b cmd /c orphan.cmd", "", 0);
    lab.run(&["--until", "up"], &format!("echo up\n{SLEEP} >running"));
    eventually("both run", || lab.is_held("orphan") && lab.is_held("running"));
    lab.json(&["kill"]);
    eventually("both have ended", || !lab.is_held("orphan") && !lab.is_held("running"));
}

#[test]
#[ignore = "needs Windows: Wine 8 closes a console at Ctrl-C"]
fn stop_ends_the_command_and_spares_a_background_job() {
    let lab = Lab::new("cmd");
    fs::write(lab.dir.join("job.cmd"), format!("@{SLEEP} >job\r\n")).unwrap();
    lab.gives("set KEPT=yes\nstart /b cmd /c job.cmd", "", 0);
    lab.run(&["--until", "up"], &format!("echo up\n{SLEEP} >running"));
    eventually("both run", || lab.is_held("job") && lab.is_held("running"));
    let stopped = has(lab.json(&["stop"]), json!({ "state": "done" }));
    assert_ne!(stopped["exitCode"], 0);
    eventually("the command has ended", || !lab.is_held("running"));
    assert!(lab.is_held("job"));
    lab.gives("echo %KEPT%", "yes\n", 0);
}

#[test]
fn a_dead_server_takes_its_tree_along_and_the_next_call_works() {
    let lab = Lab::new("cmd");
    lab.run(&["--until", "up"], &format!("echo up\n{SLEEP} >running"));
    eventually("it runs", || lab.is_held("running"));
    let server = lab.json(&["status"])["serverPid"].to_string();
    assert!(Command::new("taskkill").args(["/f", "/pid", &server]).output().unwrap().status.success());
    eventually("the command has ended", || !lab.is_held("running"));
    has(lab.json(&["log", "1"]), json!({ "state": "lost", "output": "up\n" }));
    has(lab.gives("echo again", "again\n", 0), json!({ "id": 2 }));
}

#[test]
fn the_binary_can_be_replaced_under_a_live_session() {
    let lab = Lab::new("cmd");
    lab.gives("set KEPT=yes", "", 0);
    fs::write(&lab.program, fs::read(env!("CARGO_BIN_EXE_pct")).unwrap()).unwrap();
    lab.gives("echo %KEPT%", "yes\n", 0);
}

#[test]
fn a_session_is_found_again_when_its_pipes_name_is_deleted() {
    let lab = Lab::new("cmd");
    lab.gives("set KEPT=yes", "", 0);
    let folder = fs::read_dir(lab.state.join("sessions")).unwrap().flatten().find(|entry| entry.path().is_dir());
    fs::remove_file(folder.unwrap().path().join("socket")).unwrap();
    lab.gives("echo %KEPT%", "yes\n", 0);
}

#[test]
fn the_agent_loop_runs_in_a_process_of_its_own() {
    let lab = Lab::new("cmd");
    fs::create_dir(&lab.state).unwrap();
    fs::write(lab.state.join("config.yaml"), "git_guard: false\nagents:\n  mine: [cmd, /c, mkdir, '{instruction}']\n")
        .unwrap();
    let report = lab.json(&["auto", "--agent", "mine", "--instruction", "Made", "--verify", "cd Made"]);
    has(report, json!({ "success": true, "verified": true, "attempts": 1 }));
}
