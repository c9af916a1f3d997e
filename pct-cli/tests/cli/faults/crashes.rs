//! The caller, the shell or the server is killed.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use pct_pty::{Log, Options, Places, Selector, Sessions, State, Wait};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use super::numbers;
use crate::lab::{GATE, Lab, PCT, SLEEPER, eventually, has, refused};

#[test]
fn three_hundred_kills_at_random_moments_lose_no_finished_result() {
    let lab = Lab::new();
    let sessions = Sessions::new(Places::under(&lab.state)).server_program(PCT);
    let options = lab.env.iter().fold(Options::new().env_clear(), |options, (name, value)| options.env(name, value));
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    // A shell that is already running kills within microseconds of being asked.
    let mut killer = lab.program("sh").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = std::io::BufRead::lines(std::io::BufReader::new(killer.stdout.take().unwrap()));
    let mut reported = Vec::new();
    for round in 0..300 {
        let client = sessions.start(&Selector::here().project(&lab.dir), &options).unwrap();
        let next = client.run("echo alive").unwrap();
        assert_eq!((next.output.as_str(), next.exit_code), ("alive\n", Some(0)), "round {round}: {next:?}");
        reported.push(next);
        let status = client.status().unwrap();
        let script = format!("seq {}; (exit {})", random.random_range(1..20_000), random.random_range(0..100));
        let mut caller = lab.command(&["run", &script]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_micros(random.random_range(0..15_000)));
        match [None, status.shell_pid, status.server_pid][round % 3] {
            None => caller.kill().unwrap(),
            Some(victim) => {
                writeln!(killer.stdin.as_ref().unwrap(), "kill -KILL {victim}; echo").unwrap();
                answers.next();
                eventually("the victim dies", || !lab.is_alive(victim));
            }
        }
        caller.wait().unwrap();
        // A killed caller's request may still be on its way, so the next one waits for its turn.
        let client = sessions.start(&Selector::here().project(&lab.dir), &options).unwrap();
        client.run_with(pct_pty::Run::new("true").queue(true), &Wait::new()).unwrap();
    }
    drop(killer.stdin.take());
    killer.wait().unwrap();

    let client = sessions.open(&Selector::here().project(&lab.dir)).unwrap();
    let history = client.history(false).unwrap();
    assert_eq!(history.damaged, 0);
    for earlier in reported {
        assert_eq!(client.log(&Log::new().id(earlier.id)).unwrap().output, earlier.output);
    }
    let mut seen = Vec::new();
    for command in history.commands.iter().filter(|command| command.command.starts_with("seq")) {
        let values: Vec<u64> = command.command.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
        let (whole, output) =
            (numbers(values[0]), client.log(&Log::new().id(command.id).max_output(0)).unwrap().output);
        match (command.state, command.exit_code) {
            (State::Done, Some(137)) => assert!(command.shell_restarted && whole.starts_with(&output), "{command:?}"),
            (State::Done, Some(code)) => assert!(code as u64 == values[1] && output == whole, "{command:?}"),
            (state, _) => assert!(state == State::Lost && whole.starts_with(&output), "{command:?}"),
        }
        seen.push(command.state);
    }
    assert!(seen.contains(&State::Done));
}

#[test]
fn a_dead_servers_session_keeps_its_results_directory_and_ids() {
    let lab = Lab::new();
    lab.gives("mkdir sub; cd sub; echo old; false", "old\n", 1);
    lab.begin(SLEEPER);
    let waiter = lab.command(&["wait", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    lab.crash_server();
    assert!(String::from_utf8_lossy(&waiter.wait_with_output().unwrap().stdout).contains(r#""state":"lost""#));
    assert_eq!(lab.json(&["list"]), json!([]));
    for _ in ["from the files", "through the next server"] {
        has(lab.json(&["wait", "1"]), json!({ "output": "old\n", "exit": 1 }));
        has(lab.json(&["wait", "2"]), json!({ "output": "up\n", "state": "lost", "exitCode": null, "exit": 125 }));
        assert!(lab.gives("basename $PWD", "sub\n", 0)["id"].as_u64() > Some(2));
    }
}

#[test]
fn the_first_command_after_a_crash_says_that_the_shell_is_new() {
    let lab = Lab::new();
    lab.gives("x=1", "", 0);
    lab.crash_server();
    has(lab.gives("echo \"[$x]\"", "[]\n", 0), json!({ "shellRestarted": true }));
}

#[test]
fn a_killed_session_starts_afresh() {
    let lab = Lab::new();
    lab.gives("mkdir sub; cd sub; export A=1", "", 0);
    lab.pct(&["kill"]);
    has(lab.gives("echo \"[$A]\" ${PWD##*/}", "[] demo\n", 0), json!({ "shellRestarted": false }));
}

#[test]
fn kill_ends_the_orphans_of_a_dead_server() {
    let lab = Lab::new();
    lab.gives("nohup sh -c 'echo $$ >pid; touch ~/gate; exec sleep 600' >/dev/null 2>&1 &", "", 0);
    lab.gives(GATE, "", 0);
    let orphan = lab.sh("cat pid");
    lab.crash_server();
    assert!(lab.is_alive(orphan.trim()));
    assert_eq!(lab.pct(&["kill"]).status, 0);
    eventually("the orphan ends", || !lab.is_alive(orphan.trim()));
}

#[test]
fn a_session_started_from_inside_another_outlives_it() {
    let lab = Lab::new();
    lab.gives(&format!("'{PCT}' run -s inner x=1 </dev/null"), "", 0);
    lab.pct(&["kill"]);
    has(lab.run(&["-s", "inner"], "echo $x"), json!({ "output": "1\n" }));
}

#[test]
fn a_caller_that_stops_reading_holds_nothing_up() {
    let lab = Lab::new();
    let mut caller = lab.command(&["run", "seq 500000; touch finished"]).stdout(Stdio::piped()).spawn().unwrap();
    eventually("the command ends", || lab.dir.join("finished").exists());
    drop(caller.stdout.take());
    assert_eq!(caller.wait().unwrap().code(), Some(141));
}

#[test]
fn a_stopped_server_gives_an_error_and_not_a_hang() {
    let lab = Lab::new();
    lab.gives("true", "", 0);
    let server = lab.json(&["status"])["serverPid"].clone();
    lab.sh(&format!("kill -STOP {server}"));
    let answer = lab.json(&["log"]);
    lab.sh(&format!("kill -CONT {server}"));
    assert!(crate::lab::refused("server", answer).contains("does not answer"));
}

#[test]
fn a_command_that_was_refused_for_silence_does_not_run_later() {
    let lab = Lab::new();
    lab.gives("true", "", 0);
    let server = lab.json(&["status"])["serverPid"].clone();
    lab.sh(&format!("kill -STOP {server}"));
    let answer = lab.run(&[], "touch made");
    lab.sh(&format!("kill -CONT {server}"));
    crate::lab::refused("server", answer);
    has(lab.run(&["--queue"], "test -e made"), json!({ "exitCode": 1 }));
}

#[test]
fn input_and_a_stop_that_a_stopped_server_did_not_answer_do_not_happen_later() {
    let lab = Lab::new();
    lab.asks("read -p 'Deploy? ' answer; echo got $answer", "Deploy? ");
    let server = lab.json(&["status"])["serverPid"].clone();
    lab.sh(&format!("kill -STOP {server}"));
    std::thread::scope(|scope| {
        scope.spawn(|| refused("server", lab.json(&["type", "yes"])));
        scope.spawn(|| refused("server", lab.json(&["stop"])));
    });
    lab.sh(&format!("kill -CONT {server}"));
    lab.answer("type", &["no"]);
    has(lab.json(&["wait"]), json!({ "output": "Deploy? no\ngot no\n", "exitCode": 0 }));
}
