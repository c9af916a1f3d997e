//! Ending the session: on request, when it has been idle, or after a fault.

use std::sync::Arc;
use std::time::Duration;

use pct_core::command::{Ending, Position};
use pct_core::session::Life;
use pct_core::{Error, ErrorCode, Remedy};

use super::{Driver, Engine, Locked};
use crate::store::{self, Change, EventKind};
use crate::sys;

/// How long the shell gets to die.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// A session that only a job keeps from expiring checks again after its idle limit, and no sooner than this.
const MIN_JOB_CHECK: Duration = Duration::from_secs(1);

impl Engine {
    /// Ends the session and every process that it started.
    pub(crate) fn close(&self) {
        self.end(&mut self.driver.lock());
    }

    /// Sleeps until the session has ended, and ends it if it stays idle for longer than it may.
    pub(crate) fn wait_until_closed(&self) {
        let driver = &mut self.driver.lock();
        while driver.machine.life() != Life::Closed {
            let Some(limit) = driver.files.spec().idle_limit else {
                self.closed.wait(driver);
                continue;
            };
            let idle = idle_for(driver).unwrap_or_default();
            if let Some(left) = limit.checked_sub(idle) {
                self.closed.wait_for(driver, left);
            } else if sys::has_jobs(&driver.shell.process_tree()) {
                self.closed.wait_for(driver, limit.max(MIN_JOB_CHECK));
            } else {
                tracing::info!("the session has been idle for its limit");
                self.end(driver);
            }
        }
    }

    /// Ends the session if it has had no command, job or viewer for `limit`.
    pub(super) fn retire(&self, driver: &mut Locked<'_>, limit: Duration) -> Result<(), Error> {
        if idle_for(driver).is_none_or(|idle| idle < limit) || sys::has_jobs(&driver.shell.process_tree()) {
            let message = format!("{} is in use", driver.files.name);
            return Err(Error::with_remedy(ErrorCode::Busy, message, Remedy::KillAnyway));
        }
        self.end(driver);
        Ok(())
    }

    pub(super) fn end(&self, driver: &mut Locked<'_>) {
        if driver.machine.life() != Life::Open {
            return self.closed.wait_while(driver, |driver| driver.machine.life() != Life::Closed);
        }
        driver.machine.begin_closing();
        let processes = driver.shell.process_tree();
        self.pty.resume_output();
        Locked::unlocked(driver, || sys::end_process_tree(&processes));
        if !self.wait_until(driver, EXIT_TIMEOUT, |driver| driver.shell.child().is_none()) {
            tracing::warn!("the shell is still there after it was killed");
        }
        driver.update(|machine, now| machine.finish_open_commands(now));
        let state_file = Arc::clone(&driver.files.state_file);
        Locked::unlocked(driver, || state_file.wait_until_current());
        driver.files.record_end();
        tracing::info!("the session was ended");
        self.announce_end(driver);
    }

    /// Ends the session after a fault of pct's own. Its commands are lost. It is not recorded as ended, so the next call
    /// starts it again in its last directory.
    pub(super) fn crash(&self, reason: &str) {
        tracing::error!("{reason}");
        let driver = &mut self.driver.lock();
        // A panic may have left the machine half changed, so the endings are written without it.
        driver.machine.abandon();
        for id in driver.ledger.unfinished() {
            let ending = Ending {
                end: Position { offset: driver.capture.end(), line: 0 },
                cwd: driver.shell.reports.cwd(),
                at: store::now(),
                note: Some(reason.into()),
                ..Ending::default()
            };
            driver.ledger.change(id, &Change::Ended(ending));
            driver.files.record_event(Some(id), EventKind::Ended { exit_code: None });
        }
        // A server's exit hangs up on its shell, as its death would. An embedder's process goes on.
        let processes = driver.shell.process_tree();
        if !processes.includes_own_descendants {
            Locked::unlocked(driver, || sys::end_process_tree(&processes));
        }
        self.announce_end(driver);
    }

    fn announce_end(&self, driver: &mut Driver) {
        driver.machine.finish_closing();
        self.pty.wake();
        self.changed.notify_all();
        self.closed.notify_all();
    }
}

/// How long the session has had no command or viewer, or none if it has one.
fn idle_for(driver: &Driver) -> Option<Duration> {
    let has_command = driver.machine.lifecycle().current().is_some() || !driver.queue.is_empty();
    if has_command || driver.viewers.count() > 0 {
        return None;
    }
    Some(Duration::from_millis(store::now().since(driver.active_at)))
}
