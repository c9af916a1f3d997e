//! Commands that run in a copy of a busy shell.

use serde_json::json;

use crate::fixture::{PAUSE, SLEEPER};
use crate::support::{Fixture, assert_fields, eventually, text};

#[test]
fn a_free_session_runs_it_itself() {
    let fixture = Fixture::new();
    assert_fields(fixture.run(&["--parallel"], "x=kept"), json!({ "session": "demo-code-session" }));
    fixture.assert_output("echo $x", "kept\n", 0);
}

#[test]
fn copies_have_the_shells_state_change_none_of_it_and_leave_only_their_logs() {
    let fixture = Fixture::new();
    fixture.assert_output("mkdir sub; cd sub; export A=1", "", 0);
    fixture.start_running(&format!("echo up; {PAUSE}"));
    let run =
        |number| fixture.run(&["--parallel"], &format!("echo {number} $A ${{PWD##*/}}; export A=2; (exit {number})"));
    let results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..4).map(|number| scope.spawn(move || run(number))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    eventually("the copies end", || fixture.live_sessions() == ["demo-code-session"]);
    for (number, result) in results.into_iter().enumerate() {
        let output = format!("{number} 1 sub\n");
        assert_eq!(fixture.pct(&["log", "-s", text(&result["session"])]).stdout, output);
        assert_fields(result, json!({ "output": output, "exit": number }));
    }
    fixture.resume();
    fixture.json(&["wait"]);
    fixture.assert_output("echo $A", "1\n", 0);
}

#[test]
fn a_copy_that_is_left_running_is_named_in_the_hint_and_ends_with_its_command_or_its_session() {
    let fixture = Fixture::new();
    fixture.start_running(SLEEPER);
    let left = fixture.pct(&["run", "--parallel", "--timeout", "0", PAUSE]);
    assert!(left.stderr.contains("`pct -s demo-code-session+1 wait`"), "{left:?}");
    fixture.run(&["--parallel", "--until", "up"], SLEEPER);
    assert_fields(fixture.json(&["list"])[1].take(), json!({ "parent": "demo-code-session", "job": null }));

    fixture.resume();
    eventually("the first ends", || fixture.live_sessions() == ["demo-code-session", "demo-code-session+2"]);
    fixture.json(&["kill"]);
    assert_eq!(fixture.json(&["list"]), json!([]));
}
