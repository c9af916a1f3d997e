//! Waiting for a command to listen on a port. No system announces that, so its tables are read again and again.

use std::time::{Duration, Instant};

use pct_core::Error;
use pct_core::command::CommandId;

use crate::api::Terminal;
use crate::port::Port;

const MIN_INTERVAL: Duration = Duration::from_millis(20);
const MAX_INTERVAL: Duration = Duration::from_millis(250);
/// Between those bounds, a check comes after this fraction of the time that has been waited.
const INTERVAL_DIVISOR: u32 = 10;

pub(super) struct PortWatch {
    wanted: Option<Port>,
    /// The command's ports at the last check.
    pub open: Vec<u16>,
    began: Instant,
    due_at: Instant,
}

impl PortWatch {
    pub(super) fn new(wanted: Option<Port>, began: Instant) -> Self {
        Self { wanted, open: Vec::new(), began, due_at: began }
    }

    pub(super) fn has_matched(&self) -> bool {
        self.wanted.is_some_and(|port| port.is_among(&self.open))
    }

    /// When the wait has to wake for it. That is at once if it has matched.
    pub(super) fn wake_at(&self) -> Option<Instant> {
        self.wanted.map(|_| if self.has_matched() { self.began } else { self.due_at })
    }

    pub(super) fn check_if_due(&mut self, terminal: &Terminal, id: CommandId) -> Result<(), Error> {
        if self.wanted.is_some() && Instant::now() >= self.due_at {
            self.check(terminal, id)?;
        }
        Ok(())
    }

    /// A match stays one, also if the port has closed since.
    pub(super) fn check(&mut self, terminal: &Terminal, id: CommandId) -> Result<(), Error> {
        if !self.has_matched() {
            self.open = terminal.ports_of(Some(id))?;
            let interval = (self.began.elapsed() / INTERVAL_DIVISOR).clamp(MIN_INTERVAL, MAX_INTERVAL);
            self.due_at = Instant::now() + interval;
        }
        Ok(())
    }
}
