//! Today's client against the first release's server: today's server, behind a filter that knows only the keys that
//! the first one knew.

use std::fs;
use std::io::BufReader;
use std::os::unix::net::UnixListener;
use std::path::Path;

use serde_json::{Value, json};

use super::{Peer, Shortcut};
use crate::lab::{Lab, SLEEPER, has, refused, text};

const FIRST_KEYS: &str = include_str!("../frozen/1/wire-keys.txt");

/// Removes the keys that are not `known`, and says whether there were any.
fn forget(message: &mut Value, known: &[&str]) -> bool {
    let (had_any, parts): (_, Vec<_>) = match message {
        Value::Object(object) => {
            let before = object.len();
            object.retain(|key, _| known.contains(&key.as_str()));
            (object.len() < before, object.values_mut().collect())
        }
        Value::Array(items) => (false, items.iter_mut().collect()),
        _ => (false, Vec::new()),
    };
    parts.into_iter().fold(had_any, |had_any, part| forget(part, known) || had_any)
}

fn relay(mut client: Peer, server: &Path, known: &[&str]) {
    let mut server = Peer::connect(server);
    while let Some(mut request) = client.receive() {
        let request = if forget(&mut request, known) { json!({ "unknown": {} }) } else { request };
        server.send(&request.to_string());
        let Some(mut answer) = server.receive() else { return };
        forget(&mut answer, known);
        client.send(&answer.to_string());
    }
}

/// A lab whose session's server knows only the first release's keys, less those in `except`.
fn with_old_server(except: &[&str]) -> Lab {
    let known: Vec<_> = FIRST_KEYS.lines().filter(|key| !except.contains(key)).collect();
    let lab = Lab::new();
    lab.gives("x=1", "", 0);
    let folder = Shortcut::new(&lab);
    fs::rename(folder.join("socket"), folder.join("behind")).unwrap();
    let listener = UnixListener::bind(folder.join("socket")).unwrap();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (server, known) = (folder.join("behind"), known.clone());
            std::thread::spawn(move || relay(Peer(BufReader::new(client)), &server, &known));
        }
    });
    lab
}

#[test]
fn every_verb_works_against_the_first_releases_server() {
    let lab = with_old_server(&[]);
    lab.gives("echo $x; (exit 3)", "1\n", 3);
    has(lab.run(&["--cwd", "/", "--phase", "look", "--queue"], "pwd"), json!({ "output": "/\n", "phase": "look" }));
    has(lab.run(&[], "read -p 'Name: ' name; echo $name"), json!({ "state": "waiting_input", "prompt": "Name: " }));
    has(lab.json(&["type", "--no-enter", "pct"]), json!({ "exit": 0 }));
    has(lab.json(&["key", "Enter", "--until", "never"]), json!({ "state": "done", "exitCode": 0 }));
    has(lab.json(&["log", "--tail", "1"]), json!({ "id": 4, "output": "pct\n" }));
    assert!(lab.pct(&["screen"]).stdout.contains("Name: pct"));
    lab.begin(SLEEPER);
    has(lab.json(&["wait", "--timeout", "0"]), json!({ "state": "running" }));
    has(lab.json(&["list"])[0].clone(), json!({ "state": "running" }));
    assert!(lab.json(&["status"])["serverPid"].is_u64());
    assert!(
        text(&has(lab.run(&["--fork"], "echo beside"), json!({ "output": "beside\n" }))["session"]).contains("fork")
    );
    has(lab.json(&["stop"]), json!({ "exitCode": 130 }));
    assert_eq!(lab.json(&["history"]).as_array().unwrap().len(), 5);
    assert_eq!(lab.pct(&["kill"]).status, 0);
}

#[test]
fn an_option_that_an_old_server_lacks_is_refused_and_not_ignored() {
    let lab = with_old_server(&["queueMs"]);
    assert!(refused("unsupported", lab.run(&["--queue"], "x=2")).contains("another version"));
    refused("unsupported", lab.run(&["--subshell"], "echo ran >file"));
    lab.gives("echo $x; ls", "1\n", 0);
}
