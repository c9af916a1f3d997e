//! The caller, the shell or the server is killed.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use pct_pty::{Log, Run, Selector, State, Wait};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use crate::fixture::{PAUSE, SLEEPER, assert_refused, seq_output};
use crate::support::{Fixture, PCT, assert_fields, eventually};

#[test]
fn three_hundred_kills_at_random_moments_lose_no_finished_result() {
    let fixture = Fixture::new();
    let sessions = fixture.sessions();
    let selector = Selector::here().project(&fixture.dir);
    let options = fixture.options();
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    // A shell that is already running kills within microseconds of being asked.
    let mut killer = fixture.program("sh").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(killer.stdout.take().unwrap()).lines();
    let mut reported = Vec::new();
    for round in 0..300 {
        let client = sessions.start(&selector, &options).unwrap();
        let next = client.run("echo alive").unwrap();
        assert_eq!(next.output, "alive\n", "round {round}: {next:?}");
        assert_eq!(next.exit_code, Some(0), "round {round}: {next:?}");
        reported.push(next);
        let status = client.status().unwrap();
        let script = format!("seq {}; (exit {})", random.random_range(1..20_000), random.random_range(0..100));
        let mut caller =
            fixture.command(&["run", &script]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_micros(random.random_range(0..15_000)));
        // The caller, the shell and the server take turns at being killed.
        match [None, status.shell_pid, status.server_pid][round % 3] {
            None => caller.kill().unwrap(),
            Some(victim) => {
                writeln!(killer.stdin.as_ref().unwrap(), "kill -KILL {victim}; echo").unwrap();
                answers.next();
                eventually("the victim dies", || !fixture.is_alive(victim));
            }
        }
        caller.wait().unwrap();
        // A killed caller's request may still be on its way, so the next one waits for its turn.
        let client = sessions.start(&selector, &options).unwrap();
        client.run_with(Run::new("true").queue(true), &Wait::new()).unwrap();
    }
    drop(killer.stdin.take());
    killer.wait().unwrap();

    let client = sessions.open(&selector).unwrap();
    let history = client.history(false).unwrap();
    assert_eq!(history.damaged, 0);
    for earlier in reported {
        assert_eq!(client.log(&Log::new().id(earlier.id)).unwrap().output, earlier.output);
    }
    let mut seen = Vec::new();
    for command in history.commands.iter().filter(|command| command.command.starts_with("seq")) {
        let values: Vec<u64> = command.command.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
        let whole = seq_output(values[0]);
        let own_code = values[1];
        let output = client.log(&Log::new().id(command.id).max_output(0)).unwrap().output;
        match (command.state, command.exit_code) {
            (State::Done, Some(137)) => {
                assert!(command.shell_restarted, "{command:?}");
                assert!(whole.starts_with(&output), "{command:?}");
            }
            (State::Done, Some(code)) => {
                assert!(code as u64 == own_code, "{command:?}");
                assert!(output == whole, "{command:?}");
            }
            (state, _) => {
                assert_eq!(state, State::Lost, "{command:?}");
                assert!(whole.starts_with(&output), "{command:?}");
            }
        }
        seen.push(command.state);
    }
    assert!(seen.contains(&State::Done));
}

#[test]
fn a_dead_servers_session_keeps_its_results_directory_and_ids() {
    let fixture = Fixture::new();
    fixture.assert_output("mkdir sub; cd sub; echo old; false", "old\n", 1);
    fixture.start_running(SLEEPER);
    let waiter = fixture.command(&["wait", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    fixture.crash_server();
    let waited = waiter.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&waited.stdout).contains(r#""state":"lost""#));
    assert_eq!(fixture.json(&["list"]), json!([]));
    for _ in ["from the files", "through the next server"] {
        assert_fields(fixture.json(&["wait", "1"]), json!({ "output": "old\n", "exit": 1 }));
        assert_fields(
            fixture.json(&["wait", "2"]),
            json!({ "output": "up\n", "state": "lost", "exitCode": null, "exit": 125 }),
        );
        assert!(fixture.assert_output("basename $PWD", "sub\n", 0)["id"].as_u64() > Some(2));
    }
}

#[test]
fn the_first_command_after_a_crash_says_that_the_shell_is_new() {
    let fixture = Fixture::new();
    fixture.assert_output("x=1", "", 0);
    fixture.crash_server();
    assert_fields(fixture.assert_output("echo \"[$x]\"", "[]\n", 0), json!({ "shellRestarted": true }));
}

#[test]
fn a_killed_session_starts_afresh() {
    let fixture = Fixture::new();
    fixture.assert_output("mkdir sub; cd sub; export A=1", "", 0);
    fixture.pct(&["kill"]);
    assert_fields(
        fixture.assert_output("echo \"[$A]\" ${PWD##*/}", "[] demo\n", 0),
        json!({ "shellRestarted": false }),
    );
}

#[test]
fn kill_ends_the_orphans_of_a_dead_server() {
    let fixture = Fixture::new();
    fixture.assert_output("nohup sh -c 'echo $$ >pid; touch ~/resume; exec sleep 600' >/dev/null 2>&1 &", "", 0);
    fixture.assert_output(PAUSE, "", 0);
    let orphan = fixture.sh("cat pid");
    fixture.crash_server();
    assert!(fixture.is_alive(orphan.trim()));
    assert_eq!(fixture.pct(&["kill"]).status, 0);
    eventually("the orphan ends", || !fixture.is_alive(orphan.trim()));
}

#[test]
fn a_session_started_from_inside_another_outlives_it() {
    let fixture = Fixture::new();
    fixture.assert_output(&format!("'{PCT}' run -s inner x=1 </dev/null"), "", 0);
    fixture.pct(&["kill"]);
    assert_fields(fixture.run(&["-s", "inner"], "echo $x"), json!({ "output": "1\n" }));
}

#[test]
fn a_caller_that_stops_reading_holds_nothing_up() {
    let fixture = Fixture::new();
    let mut caller = fixture.command(&["run", "seq 500000; touch finished"]).stdout(Stdio::piped()).spawn().unwrap();
    eventually("the command ends", || fixture.dir.join("finished").exists());
    drop(caller.stdout.take());
    assert_eq!(caller.wait().unwrap().code(), Some(141));
}

#[test]
fn a_stopped_server_gives_an_error_and_not_a_hang() {
    let fixture = Fixture::new();
    fixture.assert_output("true", "", 0);
    let server = fixture.server_pid();
    fixture.sh(&format!("kill -STOP {server}"));
    let answer = fixture.json(&["log"]);
    fixture.sh(&format!("kill -CONT {server}"));
    assert!(assert_refused("server", answer).contains("does not answer"));
}

#[test]
fn a_command_that_was_refused_for_silence_does_not_run_later() {
    let fixture = Fixture::new();
    fixture.assert_output("true", "", 0);
    let server = fixture.server_pid();
    fixture.sh(&format!("kill -STOP {server}"));
    let answer = fixture.run(&[], "touch made");
    fixture.sh(&format!("kill -CONT {server}"));
    assert_refused("server", answer);
    assert_fields(fixture.run(&["--queue"], "test -e made"), json!({ "exitCode": 1 }));
}

#[test]
fn input_and_a_stop_that_a_stopped_server_did_not_answer_do_not_happen_later() {
    let fixture = Fixture::new();
    fixture.assert_asks("read -p 'Deploy? ' answer; echo got $answer", "Deploy? ");
    let server = fixture.server_pid();
    fixture.sh(&format!("kill -STOP {server}"));
    std::thread::scope(|scope| {
        scope.spawn(|| assert_refused("server", fixture.json(&["type", "yes"])));
        scope.spawn(|| assert_refused("server", fixture.json(&["stop"])));
    });
    fixture.sh(&format!("kill -CONT {server}"));
    fixture.answer("type", &["no"]);
    assert_fields(fixture.json(&["wait"]), json!({ "output": "Deploy? no\ngot no\n", "exitCode": 0 }));
}
