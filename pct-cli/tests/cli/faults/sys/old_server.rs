//! Today's client against a stand-in for the first release's server. It is today's server, behind a filter that knows
//! only the keys that the first one knew. `upgrade` tests the real binary, which takes longer to build.

use std::fs;
use std::io::BufReader;
use std::os::unix::net::UnixListener;
use std::path::Path;

use serde_json::{Value, json};

use super::{ShortPath, WireSocket};
use crate::fixture::{SLEEPER, assert_refused};
use crate::support::{Fixture, assert_fields, text};

const FIRST_KEYS: &str = include_str!("../frozen/1/wire-keys.txt");

/// Removes the keys that are not `known`, and says whether there were any.
fn remove_unknown_keys(message: &mut Value, known: &[&str]) -> bool {
    let mut removed_any = false;
    match message {
        Value::Object(object) => {
            let count = object.len();
            object.retain(|key, _| known.contains(&key.as_str()));
            removed_any = object.len() < count;
            for value in object.values_mut() {
                removed_any |= remove_unknown_keys(value, known);
            }
        }
        Value::Array(items) => {
            for item in items {
                removed_any |= remove_unknown_keys(item, known);
            }
        }
        _ => {}
    }
    removed_any
}

fn relay(mut client: WireSocket, server: &Path, known: &[&str]) {
    let mut server = WireSocket::connect(server);
    while let Some(mut request) = client.receive() {
        let request = if remove_unknown_keys(&mut request, known) { json!({ "unknown": {} }) } else { request };
        server.send(&request.to_string());
        let Some(mut answer) = server.receive() else { return };
        remove_unknown_keys(&mut answer, known);
        client.send(&answer.to_string());
    }
}

/// A fixture whose session's server knows only the first release's keys, less those in `except`.
fn with_old_server(except: &[&str]) -> Fixture {
    let known: Vec<_> = FIRST_KEYS.lines().filter(|key| !except.contains(key)).collect();
    let fixture = Fixture::new();
    fixture.assert_output("x=1", "", 0);
    let folder = ShortPath::new(&fixture);
    fs::rename(folder.join("socket"), folder.join("behind")).unwrap();
    let listener = UnixListener::bind(folder.join("socket")).unwrap();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = folder.join("behind");
            let known = known.clone();
            std::thread::spawn(move || relay(WireSocket(BufReader::new(client)), &server, &known));
        }
    });
    fixture
}

#[test]
fn every_verb_works_against_the_first_releases_server() {
    let fixture = with_old_server(&[]);
    fixture.assert_output("echo $x; (exit 3)", "1\n", 3);
    assert_fields(
        fixture.run(&["--cwd", "/", "--phase", "look", "--queue"], "pwd"),
        json!({ "output": "/\n", "phase": "look" }),
    );
    assert_fields(
        fixture.run(&[], "read -p 'Name: ' name; echo $name"),
        json!({ "state": "waiting_input", "prompt": "Name: " }),
    );
    assert_fields(fixture.json(&["type", "--no-enter", "pct"]), json!({ "exit": 0 }));
    assert_fields(fixture.json(&["key", "Enter", "--until", "never"]), json!({ "state": "done", "exitCode": 0 }));
    assert_fields(fixture.json(&["log", "--tail", "1"]), json!({ "id": 4, "output": "pct\n" }));
    assert!(fixture.pct(&["screen"]).stdout.contains("Name: pct"));
    fixture.start_running(SLEEPER);
    assert_fields(fixture.json(&["wait", "--timeout", "0"]), json!({ "state": "running" }));
    assert_fields(fixture.json(&["list"])[0].clone(), json!({ "state": "running" }));
    assert!(fixture.json(&["status"])["serverPid"].is_u64());
    let forked = assert_fields(fixture.run(&["--fork"], "echo beside"), json!({ "output": "beside\n" }));
    assert!(text(&forked["session"]).contains("fork"));
    assert_fields(fixture.json(&["stop"]), json!({ "exitCode": 130 }));
    assert_eq!(fixture.json(&["history"]).as_array().unwrap().len(), 5);
    assert_eq!(fixture.pct(&["kill"]).status, 0);
}

#[test]
fn an_option_that_an_old_server_lacks_is_refused_and_not_ignored() {
    let fixture = with_old_server(&["queueMs"]);
    assert!(assert_refused("unsupported", fixture.run(&["--queue"], "x=2")).contains("another version"));
    assert_refused("unsupported", fixture.run(&["--subshell"], "echo ran >file"));
    fixture.assert_output("echo $x; ls", "1\n", 0);
}
