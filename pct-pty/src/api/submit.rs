//! Handing a command to the session, or to a copy of its shell.

use std::time::Duration;

use pct_core::wire::Found;
use pct_core::{Error, ErrorCode};

use super::{Run, Terminal};
use crate::cancel::Cancel;

impl Terminal {
    /// Has this very session accept the command.
    pub(super) fn submit(&self, run: Run, timeout: Option<Duration>, cancel: Option<&Cancel>) -> Result<Found, Error> {
        self.found(run.into_request(timeout)?, cancel)
    }

    /// Calls `start` with this session, and again with a copy of its shell if it is busy and the command is parallel.
    pub(super) fn start_here_or_beside<T>(
        &self,
        run: Run,
        start: impl Fn(&Self, Run) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if !run.parallel {
            return start(self, run).map_err(|error| self.explain_busy(error));
        }
        match start(self, run.clone()) {
            Err(error) if error.code == ErrorCode::Busy => {}
            result => return result,
        }
        let copy = self.start_copy(run.submit.only_after)?;
        let started = start(&copy, run.for_child());
        if started.is_err() {
            self.host().end_child(copy.name())?;
        }
        started
    }
}
