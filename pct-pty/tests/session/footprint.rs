//! What a session leaves in its embedder's process and on its machine.

use std::process::Command;

use pct_pty::Wait;

use crate::ScratchSession;

fn sh(script: &str) -> String {
    String::from_utf8(Command::new("sh").args(["-c", script]).output().unwrap().stdout).unwrap()
}

/// The signals for which a process has a handler, as a bit mask.
fn caught_signals(pid: u32) -> u64 {
    let printed = sh(&format!("ps -o caught= -p {pid}"));
    let masks: Vec<&str> = printed.split_whitespace().collect();
    assert_eq!(masks.len(), 1, "{printed}");
    // The real-time signals are left out, since the C library takes two of them for itself.
    u64::from_str_radix(masks[0], 16).unwrap() & 0x7fff_ffff
}

#[test]
fn dropping_a_session_ends_its_processes_and_removes_its_files() {
    let session = ScratchSession::new();
    let started = session.run("(nohup sleep 600 >/dev/null 2>&1 & echo $!); echo $$").unwrap();
    session.run_with("sh -c 'echo up; exec sleep 600'", &Wait::new().until("up")).unwrap();
    let pids = started.output.trim().replace('\n', ",");
    let folder = std::env::temp_dir().join(session.name().as_str());
    let alive = || sh(&format!("ps -o stat= -p {pids}")).lines().filter(|state| !state.contains('Z')).count();
    assert_eq!(alive(), 2);
    assert!(folder.exists());
    drop(session);
    assert_eq!(alive(), 0);
    assert!(!folder.exists());
}

#[test]
fn the_embedder_keeps_its_signals_and_children() {
    let own = std::process::id();
    let before = caught_signals(own);
    let mut child = Command::new("sh").args(["-c", "exit 5"]).spawn().unwrap();
    let session = ScratchSession::new();
    let orphan = session.run("(sleep 600 & echo $!)").unwrap().output;
    session.run("exit").unwrap();
    assert_ne!(sh(&format!("ps -o ppid= -p {orphan}")).trim(), own.to_string());
    assert_eq!(child.wait().unwrap().code(), Some(5));
    assert_eq!(caught_signals(own), before);
}
