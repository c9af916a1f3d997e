//! Things die, vanish, fill up and race, and nothing recorded is lost.

mod crashes;
mod damage;
mod hostile;
mod old_files;
mod races;
mod storage;
mod strangers;
mod sys;

use std::path::PathBuf;

use crate::lab::{Lab, eventually};

impl Lab {
    fn session_folder(&self) -> PathBuf {
        self.state.join("sessions/demo-code-session")
    }

    pub fn crash_server(&self) {
        let server = self.json(&["status"])["serverPid"].as_u64().unwrap();
        self.sh(&format!("kill -KILL {server}"));
        eventually("the server dies", || !self.is_alive(server));
    }
}

/// What `seq last` prints.
pub fn numbers(last: u64) -> String {
    (1..=last).map(|number| format!("{number}\n")).collect()
}
