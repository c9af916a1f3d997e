//! Processes die, files vanish, disks fill up and callers race, and nothing that was recorded is lost.

mod crashes;
mod damage;
mod hostile;
mod old_files;
mod races;
mod server_log;
mod spec;
mod storage;
mod strangers;
mod sys;

use std::path::PathBuf;

use crate::support::Fixture;

impl Fixture {
    fn session_folder(&self) -> PathBuf {
        self.state.join("sessions/demo-code-session")
    }
}
