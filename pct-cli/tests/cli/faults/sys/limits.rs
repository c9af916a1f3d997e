//! A server refuses what it cannot take, and carries on.

use std::sync::mpsc;

use pct_core::limits;
use serde_json::json;

use super::{Peer, Shortcut};
use crate::lab::{GATE, Lab, eventually, has, refused, text};

const FIND: &str = r#"{"find":{"id":null}}"#;

#[test]
fn a_message_that_is_not_understood_is_refused_and_nothing_runs() {
    let lab = Lab::new();
    lab.gives("true", "", 0);
    let mut caller = Peer::connect(&Shortcut::new(&lab).join("socket"));
    for line in [r#"{"teleport":{}}"#, r#"{"submit":{"command":"touch ran","sandboxed":true}}"#, "", "\0{", "[]"] {
        let refusal = has(caller.ask(line)["refused"].clone(), json!({ "code": "unsupported" }));
        assert!(text(&refusal["hint"]).contains("pct kill"), "{refusal}");
    }
    assert_eq!(caller.ask(FIND)["found"]["record"]["id"], 1);
    lab.gives("ls", "", 0);
}

#[test]
fn the_rest_of_an_oversized_message_is_never_taken_for_a_request() {
    let lab = Lab::new();
    lab.gives("true", "", 0);
    let mut caller = Peer::connect(&Shortcut::new(&lab).join("socket"));
    let line = " ".repeat(limits::FRAME + 1) + r#"{"submit":{"command":"touch ran"}}"#;
    assert_eq!(caller.ask(&line)["refused"]["code"], "too_large");
    assert_eq!(caller.receive(), None);
    lab.gives("ls", "", 0);
}

#[test]
fn one_caller_too_many_is_refused_until_another_leaves() {
    let lab = Lab::new();
    lab.gives("x=1", "", 0);
    let folder = Shortcut::new(&lab);
    let mut callers = Vec::new();
    // The seat of the call above is freed a moment after its process has gone.
    eventually("all seats are taken", || {
        while callers.len() < limits::CONNECTIONS {
            let mut caller = Peer::connect(&folder.join("socket"));
            if caller.ask(FIND).get("found").is_none() {
                return false;
            }
            callers.push(caller);
        }
        true
    });
    assert!(refused("busy", lab.json(&["run", "x=2"])).contains("callers"));
    callers.clear();
    eventually("a seat is free", || lab.pct(&["run", "echo $x"]).stdout == "1\n");
}

#[test]
fn a_full_queue_refuses_at_once_and_runs_all_that_it_took() {
    let lab = Lab::new();
    lab.begin(&format!("count=0; echo up; {GATE}"));
    let (folder, (tell, answers)) = (Shortcut::new(&lab), mpsc::channel());
    for _ in 0..=limits::QUEUE {
        let (mut caller, tell) = (Peer::connect(&folder.join("socket")), tell.clone());
        std::thread::spawn(move || tell.send(caller.ask(r#"{"submit":{"command":"((++count))","queueMs":600000}}"#)));
    }
    assert!(text(&answers.recv().unwrap()["refused"]["message"]).contains("already wait"));
    lab.open_gate();
    assert!(answers.iter().take(limits::QUEUE).all(|answer| answer.get("found").is_some()));
    has(lab.run(&["--queue"], "echo $count"), json!({ "output": format!("{}\n", limits::QUEUE) }));
}
