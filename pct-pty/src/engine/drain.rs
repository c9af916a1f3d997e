//! Waiting for output that the shell has written to a pipe, as after `exec > >(tee log)`. It reaches the terminal
//! late, and would fall on the wrong side of a mark, so the shell asks to be held until it has arrived.

use std::time::{Duration, Instant};

use super::State;
use crate::sys::Pty;

const INTERVAL: Duration = Duration::from_millis(1);
/// Where the system does not show the pipe's readers, they are taken to be done after this much quiet.
const QUIET: Duration = Duration::from_millis(40);
/// A reader that is stuck or always at work must not hold the session up.
const TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Drain {
    began: Instant,
    /// Whether the last check found the readers idle. One check can miss output that is passing between two of them.
    was_idle: bool,
}

impl State {
    /// For a shell that an interrupt or its death has taken out of its wait. A later release would end its next one.
    pub(super) fn cancel_drain(&mut self) {
        self.shell.awaits_drain = false;
        self.drain = None;
    }

    /// Releases a shell that waits for its piped output, if that has arrived. Returns how soon to check again.
    pub(super) fn check_drain(&mut self, pty: &Pty) -> Option<Duration> {
        if std::mem::take(&mut self.shell.awaits_drain) {
            self.drain = Some(Drain { began: Instant::now(), was_idle: false });
        }
        let shell = self.shell.pid()?;
        let drain = self.drain.as_mut()?;
        let waited = drain.began.elapsed();
        let is_idle = match pty.has_piped_output(shell) {
            Some(has_output) => !has_output,
            None => waited.min(self.asking.quiet()) >= QUIET,
        };
        let has_arrived = is_idle && drain.was_idle;
        drain.was_idle = is_idle;
        if !has_arrived && waited < TIMEOUT {
            return Some(INTERVAL);
        }
        if !has_arrived {
            self.notes.add("the shell's output goes through a pipe whose reader is behind, so some may come late");
        }
        self.drain = None;
        self.shell.pipes.release("\n");
        None
    }
}
