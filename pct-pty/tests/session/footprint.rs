//! What a session leaves in its embedder's process and on its machine.

use std::process::Command;

use pct_pty::Wait;

use crate::Scratch;

fn sh(script: &str) -> String {
    String::from_utf8(Command::new("sh").args(["-c", script]).output().unwrap().stdout).unwrap()
}

#[test]
fn dropping_a_session_ends_its_processes_and_removes_its_files() {
    let session = Scratch::new();
    let started = session.run("(nohup sleep 600 >/dev/null 2>&1 & echo $!); echo $$").unwrap();
    session.run_with("sh -c 'echo up; exec sleep 600'", &Wait::new().until("up")).unwrap();
    let (pids, folder) = (started.output.trim().replace('\n', ","), std::env::temp_dir().join(session.name().as_str()));
    let alive = || sh(&format!("ps -o stat= -p {pids}")).lines().filter(|state| !state.contains('Z')).count();
    assert_eq!((alive(), folder.exists()), (2, true));
    drop(session);
    assert_eq!((alive(), folder.exists()), (0, false));
}

#[test]
fn the_embedder_keeps_its_signals_and_children() {
    let own = std::process::id();
    // The C library takes two real-time signals for itself, above those that are compared here.
    let handlers = || {
        let masks = sh(&format!("ps -o caught= -p {own}"));
        masks
            .split_whitespace()
            .map(|mask| u64::from_str_radix(mask, 16).unwrap() as u32 & 0x7fff_ffff)
            .collect::<Vec<_>>()
    };
    let before = handlers();
    let mut child = Command::new("sh").args(["-c", "exit 5"]).spawn().unwrap();
    let session = Scratch::new();
    let orphan = session.run("(sleep 600 & echo $!)").unwrap().output;
    session.run("exit").unwrap();
    assert_ne!(sh(&format!("ps -o ppid= -p {orphan}")).trim(), own.to_string());
    assert_eq!(child.wait().unwrap().code(), Some(5));
    assert_eq!((handlers(), 1), (before.clone(), before.len()));
}
