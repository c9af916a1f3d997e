//! Programs that ask, run for ever, or take over the screen.

mod busy;
mod ending;
mod programs;
mod questions;
mod typing;

use serde_json::{Value, json};

use crate::lab::{Lab, has};

impl Lab {
    /// Leaves `script` waiting for input at `prompt`.
    #[track_caller]
    pub fn asks(&self, script: &str, prompt: &str) -> Value {
        has(self.run(&[], script), json!({ "state": "waiting_input", "prompt": prompt, "exit": 123 }))
    }

    /// Gives input that ends the command, and waits for that however long it takes.
    #[track_caller]
    pub fn answer(&self, verb: &str, words: &[&str]) -> Value {
        has(self.json(&[&[verb, "--until", "never printed"], words].concat()), json!({ "state": "done" }))
    }
}
