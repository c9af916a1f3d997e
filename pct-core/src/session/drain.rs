//! Waiting for output that the shell has written to a pipe, as after `exec > >(tee log)`. That output reaches the
//! terminal late and would fall on the wrong side of a mark, so the shell asks to be held until it has arrived.

use std::time::{Duration, Instant};

const CHECK_INTERVAL: Duration = Duration::from_millis(1);
/// Where the system does not show the pipe's readers, they are taken to be done after this much quiet.
const QUIET: Duration = Duration::from_millis(40);
/// A reader that is stuck or always at work must not hold the session up.
const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub(super) enum Drain {
    /// The shell has not asked to be held.
    Off,
    /// The pipe's readers were at work at the last check, or there has been none.
    Flowing { began: Instant, check_at: Instant },
    /// One check has found the readers idle. It may have missed output that was passing between two of them.
    IdleOnce { began: Instant, check_at: Instant },
}

/// Why the shell may go on.
pub(super) enum DrainEnd {
    Arrived,
    TimedOut,
}

impl Drain {
    pub(super) fn begin(now: Instant) -> Self {
        Self::Flowing { began: now, check_at: now }
    }

    /// When the pipe is to be checked next.
    pub(super) fn deadline(&self) -> Option<Instant> {
        match *self {
            Self::Off => None,
            Self::Flowing { check_at, .. } | Self::IdleOnce { check_at, .. } => Some(check_at),
        }
    }

    /// Takes in a check of the pipe. `has_output` is none where the system does not tell, and `quiet` is the time
    /// since the terminal's last output.
    pub(super) fn handle_check(&mut self, has_output: Option<bool>, quiet: Duration, now: Instant) -> Option<DrainEnd> {
        let (Self::Flowing { began, .. } | Self::IdleOnce { began, .. }) = *self else { return None };
        let waited = now - began;
        let is_idle = match has_output {
            Some(has_output) => !has_output,
            None => waited.min(quiet) >= QUIET,
        };
        if is_idle && matches!(self, Self::IdleOnce { .. }) {
            *self = Self::Off;
            return Some(DrainEnd::Arrived);
        }
        if waited >= TIMEOUT {
            *self = Self::Off;
            return Some(DrainEnd::TimedOut);
        }
        let check_at = now + CHECK_INTERVAL;
        *self = if is_idle { Self::IdleOnce { began, check_at } } else { Self::Flowing { began, check_at } };
        None
    }
}
