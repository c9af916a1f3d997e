//! The fallbacks that pct uses on macOS, which `PCT_FALLBACKS` turns on anywhere. The tests in `shells` run
//! with them too.

use serde_json::json;

use crate::fixture::PAUSE;
use crate::support::{Fixture, assert_fields, eventually, text};

pub const LIKE_MACOS: &str = "waiting,orphans,sockets,select";
pub const LIKE_WINDOWS: &str = "marks,waiting";

fn fixture() -> Fixture {
    Fixture::new().with("PCT_FALLBACKS", LIKE_MACOS)
}

#[test]
fn a_password_is_noticed_by_the_terminals_modes_alone() {
    let fixture = fixture();
    assert_fields(fixture.run(&[], "read -s word; echo ${#word}"), json!({ "state": "waiting_input", "prompt": "" }));
    assert_fields(fixture.json(&["type", "--until", "never", "secret"]), json!({ "state": "done", "output": "6\n" }));
}

#[test]
fn without_the_kernel_only_what_looks_like_a_prompt_is_a_question() {
    let fixture = fixture();
    assert_fields(
        fixture.run(&[], &format!("printf 'Go on? '; {PAUSE}")),
        json!({ "state": "waiting_input", "prompt": "Go on? " }),
    );
    fixture.json(&["stop"]);
    assert_fields(fixture.run(&["--timeout", "1.5"], "printf working; read line"), json!({ "state": "running" }));
}

#[test]
#[ignore = "needs perl"]
fn kill_finds_orphans_by_their_terminal_or_their_marker() {
    let fixture = fixture();
    // The first orphan has a process group of its own and no `PCT_SESSION_ID`, so only its terminal gives it away. The
    // second has left the terminal, so only that variable does.
    let script = "(set -m; env -i nohup sleep 600 >/dev/null 2>&1 & echo $!)
        perl -MPOSIX -e 'exit if fork; setsid; print qq($$\\n); close STDOUT; sleep 600' | cat";
    let started = assert_fields(fixture.run(&[], script), json!({ "exitCode": 0 }));
    let orphans: Vec<&str> = text(&started["output"]).lines().collect();
    let server = fixture.server_pid().to_string();
    assert_eq!(orphans.len(), 2);
    for orphan in &orphans {
        assert_ne!(fixture.sh(&format!("ps -o ppid= -p {orphan}")).trim(), server);
    }
    fixture.json(&["kill"]);
    eventually("the orphans have ended", || orphans.iter().all(|orphan| !fixture.is_alive(orphan)));
}

#[test]
fn a_state_folder_may_be_too_long_for_a_socket_and_be_deleted() {
    let fixture = fixture();
    let state = fixture.state.join("long".repeat(40));
    let fixture = fixture.with("PCT_HOME", &state);
    fixture.assert_output("x=kept", "", 0);
    assert_eq!(fixture.sh(r#"find "$PCT_HOME" -type s | wc -l"#).trim(), "1");
    std::fs::remove_dir_all(&state).unwrap();
    fixture.assert_output("echo $x", "kept\n", 0);
}

#[test]
fn a_flood_and_a_long_input_get_through_select() {
    let fixture = fixture();
    assert_fields(fixture.run(&[], "seq 100000"), json!({ "lines": 100_000, "exitCode": 0 }));
    fixture.start_running("stty -echo; echo up; read -r line; echo ${#line}");
    assert_fields(fixture.json(&["type", "--until", "never", &"a".repeat(50_000)]), json!({ "output": "50000\n" }));
}

#[test]
fn a_wait_of_any_length_keeps_within_what_poll_takes() {
    let fixture = fixture();
    for flags in [&[][..], &["--queue"], &["--timeout", "1e12"]] {
        assert_fields(fixture.run(flags, "sleep 0.1; echo woken"), json!({ "output": "woken\n" }));
    }
}

#[test]
fn output_through_a_lasting_pipe_is_waited_for_without_the_kernel() {
    let fixture = fixture();
    fixture.assert_output("exec > >(tee log); echo first", "first\n", 0);
    fixture.assert_output("echo second", "second\n", 0);
}
