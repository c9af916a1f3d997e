//! The ways in which macOS makes do without what Linux offers. `shells` runs its table with them too.

use serde_json::json;

use crate::lab::{GATE, Lab, eventually, has, text};

pub const LIKE_MACOS: &str = "waiting,orphans,sockets,select";
pub const LIKE_WINDOWS: &str = "marks,waiting";

fn lab() -> Lab {
    Lab::new().with("PCT_FALLBACKS", LIKE_MACOS)
}

#[test]
fn a_password_is_noticed_by_the_terminals_modes_alone() {
    let lab = lab();
    has(lab.run(&[], "read -s word; echo ${#word}"), json!({ "state": "waiting_input", "prompt": "" }));
    has(lab.json(&["type", "--until", "never", "secret"]), json!({ "state": "done", "output": "6\n" }));
}

#[test]
fn without_the_kernel_only_what_looks_like_a_prompt_is_a_question() {
    let lab = lab();
    has(lab.run(&[], &format!("printf 'Go on? '; {GATE}")), json!({ "state": "waiting_input", "prompt": "Go on? " }));
    lab.json(&["stop"]);
    has(lab.run(&["--timeout", "1.5"], "printf working; read line"), json!({ "state": "running" }));
}

#[test]
#[ignore = "needs perl"]
fn kill_finds_orphans_by_their_terminal_or_their_marker() {
    let lab = lab();
    // With `set -m` the first gets a group of its own, and it has no marker. The second has left the terminal.
    let script = "(set -m; env -i nohup sleep 600 >/dev/null 2>&1 & echo $!)
        perl -MPOSIX -e 'exit if fork; setsid; print qq($$\\n); close STDOUT; sleep 600' | cat";
    let started = has(lab.run(&[], script), json!({ "exitCode": 0 }));
    let orphans: Vec<&str> = text(&started["output"]).lines().collect();
    let server = lab.json(&["status"])["serverPid"].to_string();
    assert_eq!(orphans.len(), 2);
    for orphan in &orphans {
        assert_ne!(lab.sh(&format!("ps -o ppid= -p {orphan}")).trim(), server);
    }
    lab.json(&["kill"]);
    eventually("the orphans have ended", || orphans.iter().all(|orphan| !lab.is_alive(orphan)));
}

#[test]
fn a_state_folder_may_be_too_long_for_a_socket_and_be_deleted() {
    let lab = lab();
    let state = lab.state.join("long".repeat(40));
    let lab = lab.with("PCT_HOME", &state);
    lab.gives("x=kept", "", 0);
    assert_eq!(lab.sh(r#"find "$PCT_HOME" -type s | wc -l"#).trim(), "1");
    std::fs::remove_dir_all(&state).unwrap();
    lab.gives("echo $x", "kept\n", 0);
}

#[test]
fn a_flood_and_a_long_input_get_through_select() {
    let lab = lab();
    has(lab.run(&[], "seq 100000"), json!({ "lines": 100_000, "exitCode": 0 }));
    lab.begin("stty -echo; echo up; read -r line; echo ${#line}");
    has(lab.json(&["type", "--until", "never", &"a".repeat(50_000)]), json!({ "output": "50000\n" }));
}

#[test]
fn a_wait_of_any_length_keeps_within_what_poll_takes() {
    let lab = lab();
    for flags in [&[][..], &["--queue"], &["--timeout", "1e12"]] {
        has(lab.run(flags, "sleep 0.1; echo woken"), json!({ "output": "woken\n" }));
    }
}

#[test]
fn output_through_a_lasting_pipe_is_waited_for_without_the_kernel() {
    let lab = lab();
    lab.gives("exec > >(tee log); echo first", "first\n", 0);
    lab.gives("echo second", "second\n", 0);
}
