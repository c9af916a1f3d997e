//! What a session is survives a fork, a restart and its server's death.

use std::fs;

use pct_pty::{Client, EventKind, Selector, SessionName, Size};
use serde_json::{Value, json};

use crate::fixture::SLEEPER;
use crate::support::{Fixture, eventually, run_to_end};

fn start(fixture: &Fixture, name: &str) -> Client {
    fixture
        .sessions()
        .start(&Selector::here().project(&fixture.dir).name(name.parse().unwrap()), &fixture.options())
        .unwrap()
}

fn crash(fixture: &Fixture, client: &Client) {
    let server = client.status().unwrap().server_pid.unwrap();
    fixture.sh(&format!("kill -KILL {server}"));
    eventually("the server dies", || !fixture.is_alive(server));
}

fn parent(client: &Client) -> Option<SessionName> {
    client.status().unwrap().parent
}

#[test]
fn a_fork_knows_its_parent_also_after_a_revival_and_a_name_alone_makes_no_fork() {
    let fixture = Fixture::new();
    let first = start(&fixture, "my-fork-7");
    let fork = first.fork(&fixture.options()).unwrap();
    let fork_of_fork = fork.fork(&fixture.options()).unwrap();
    assert_eq!(parent(&first), None);
    assert_eq!(parent(&fork).as_ref(), Some(first.name()));
    assert_eq!(parent(&fork_of_fork).as_ref(), Some(fork.name()));

    crash(&fixture, &fork);
    let revived = start(&fixture, fork.name().as_str());
    assert!(revived.is_new());
    assert_eq!(parent(&revived).as_ref(), Some(first.name()));

    revived.kill().unwrap();
    assert_eq!(parent(&start(&fixture, fork.name().as_str())), None);
}

#[test]
fn a_fork_of_the_first_release_is_known_by_its_name() {
    let fixture = Fixture::new().with("FROZEN", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/faults/frozen"));
    fixture.sh(r#"cp -R "$FROZEN/1/state" "$PCT_HOME"; chmod -R go= "$PCT_HOME""#);
    fixture.sh(r#"cd "$PCT_HOME/sessions"; cp -pR api-code-session api-code-session-fork-2"#);
    let parents: Vec<_> = fixture.sessions().all().unwrap().iter().map(parent).collect();
    assert_eq!(parents, [None, Some("api-code-session".parse().unwrap())]);
}

#[test]
fn events_go_on_after_a_crash_and_tell_of_the_lost_command() {
    let fixture = Fixture::new();
    let client = start(&fixture, "work");
    client.run_with(SLEEPER, &pct_pty::Wait::new().until("up")).unwrap();
    crash(&fixture, &client);
    start(&fixture, "work").resize(Size::new(80, 24)).unwrap();

    let events = client.events(0).unwrap();
    assert_eq!(Vec::from_iter(events.iter().map(|event| event.number)), [1, 2, 3]);
    assert!(matches!(events[1].kind, EventKind::Ended { exit_code: None, .. }), "{events:?}");
    assert!(matches!(events[2].kind, EventKind::Resized { .. }), "{events:?}");
}

#[test]
fn a_server_that_is_asked_for_a_setting_that_it_does_not_know_refuses_to_start() {
    let fixture = Fixture::new();
    // This stands in for the server, and keeps the request that the library has sent.
    let recorder = fixture.write(fixture.root.join("bin/recorder"), "#!/bin/sh\ncat >\"$HOME/request\"\n");
    let sessions = fixture.sessions().server_program(recorder);
    sessions.start(&Selector::here().project(&fixture.dir), &fixture.options()).unwrap_err();
    let request: Value = serde_json::from_slice(&fs::read(fixture.home.join("request")).unwrap()).unwrap();

    for place in ["", "/blueprint"] {
        let mut request = request.clone();
        request.pointer_mut(place).unwrap()["confinement"] = json!(true);
        let mut server = fixture.command(&["__pct-serve"]);
        let answer = run_to_end(&mut server, &format!("{request}\n")).stdout;
        assert!(answer.contains("unsupported") && answer.contains("confinement"), "{answer}");
        assert!(!fixture.session_folder().exists());
    }
}
