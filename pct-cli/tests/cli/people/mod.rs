//! People at real terminals, who share a session with programs.

mod attach;
mod host;
mod keyboard;
mod programs;
mod run;
mod viewers;

use pct_pty::{Client, Places, Selector, Sessions};
use serde_json::Value;

use crate::desk::Desk;
use crate::lab::{Lab, eventually};

const PROMPT: &str = "ready>";

/// A lab whose shell has the [`PROMPT`].
fn lab() -> Lab {
    let lab = Lab::new();
    lab.write(lab.home.join(".bashrc"), &format!("PS1='{PROMPT} '\n"));
    lab
}

/// A terminal of 80x24 that is attached and shows the prompt.
fn attach(lab: &Lab) -> Desk<'_> {
    let desk = Desk::pct(lab, &["attach"]);
    desk.is_at_prompt();
    desk
}

impl Lab {
    fn client(&self) -> Client {
        Sessions::new(Places::under(&self.state)).open(&Selector::here().project(&self.dir)).unwrap()
    }

    /// The result of the command with this id, once it has begun and ended.
    fn ended(&self, id: u64) -> Value {
        let mut result = Value::Null;
        eventually("the command ends", || {
            result = self.json(&["log", &id.to_string()]);
            result["state"] == "done"
        });
        result
    }

    fn has_viewers(&self, count: usize) {
        eventually("the number of viewers", || self.json(&["list"])[0]["viewers"] == count);
    }
}

impl Desk<'_> {
    #[track_caller]
    fn is_at_prompt(&self) {
        self.until("the prompt", |screen| screen.text().ends_with(&format!("{PROMPT}\n")));
    }

    /// Waits until every cell, its style and the cursor are the session's.
    #[track_caller]
    fn mirrors(&self, lab: &Lab) {
        let client = lab.client();
        self.until("the session's screen", |screen| *screen == client.unredacted_screen().unwrap());
    }
}
