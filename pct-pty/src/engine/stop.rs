//! Ending a command, and ending the session.

use std::time::Duration;

use pct_core::command::{CommandId, Event, Verdict};
use pct_core::{Error, ErrorCode};

use super::{Engine, Guard, Life, State};
use crate::store;
use crate::sys::{self, Force};

/// Each signal for the foreground job, and how long it gets to work. A loop may need several.
const STEPS: [(Force, Duration); 5] = [
    (Force::Interrupt, Duration::from_millis(1500)),
    (Force::Terminate, Duration::from_millis(1500)),
    (Force::Kill, Duration::from_millis(300)),
    (Force::Kill, Duration::from_millis(300)),
    (Force::Kill, Duration::from_millis(900)),
];
/// How long a shell gets to show a mark that is due, or to die.
const PATIENCE: Duration = Duration::from_secs(2);

impl Engine {
    pub(super) fn stop(&self, state: &mut Guard<'_>, id: Option<CommandId>) -> Result<CommandId, Error> {
        // The outer command can be named while another runs inside it.
        let id = id.filter(|&id| state.lifecycle.running() == Some(id)).map_or_else(|| state.target(id), Ok)?;
        if state.lifecycle.inner() == Some(id) {
            self.stop_inside(state, id);
            return Ok(id);
        }
        let has_ended = |state: &State| state.ledger.has_ended(id);
        self.wait_until(state, PATIENCE, |state| !state.lifecycle.is_triggered());
        if !has_ended(state) && state.lifecycle.running().is_none() {
            if !state.lifecycle.at_prompt() {
                self.signal(state, Force::Interrupt);
            }
            state.dispatch(Event::Withdrawn);
            self.changed.notify_all();
        }
        for (force, patience) in STEPS {
            if !has_ended(state) {
                self.signal(state, force);
                state.keyboard.note_interrupt();
                // A shell that is back at its prompt without hooks is only noticed by a look.
                if !self.wait_until(state, patience, has_ended) {
                    self.look(state);
                }
            }
        }
        // What is left is the shell's own work, or a program that took its place.
        if let Some(shell) = state.shell.child.as_ref().filter(|_| !has_ended(state)) {
            self.pty.signal_shell(shell, Force::Kill);
            state.dispatch(Event::Withdrawn);
        }
        if !self.wait_until(state, PATIENCE, has_ended) {
            let message = format!("command {id} does not end, even when it is killed");
            return Err(Error::new(ErrorCode::Busy, message, "`pct kill` ends the whole session"));
        }
        Ok(id)
    }

    fn signal(&self, state: &State, force: Force) {
        let Some(shell) = &state.shell.child else { return };
        self.pty.resume_output();
        // An interrupt makes a shell drop the rest of its script, which must not run once the job is gone.
        let is_hooked = state.shell.dialect().is_some() && !state.shell.is_replaced();
        self.pty.signal_shell(shell, if is_hooked { Force::Interrupt } else { force });
        self.pty.signal_foreground(shell.pid(), force);
    }

    /// Ends the session and every process that it started.
    pub(crate) fn close(&self) {
        self.end(&mut self.state.lock());
    }

    pub(super) fn end(&self, state: &mut Guard<'_>) {
        if state.life != Life::Open {
            return self.closed.wait_while(state, |state| state.life != Life::Closed);
        }
        state.life = Life::Closing;
        let family = state.shell.family();
        self.pty.resume_output();
        Guard::unlocked(state, || sys::end_family(&family));
        self.wait_until(state, PATIENCE, |state| state.shell.child.is_none());
        for id in state.ledger.unfinished() {
            state.shell.failure = Some("the session was ended".into());
            state.finish(id, Verdict::Undelivered);
        }
        state.meta.ended_at = Some(store::now());
        let _ = state.meta.write(&state.folder);
        state.life = Life::Closed;
        self.pty.wake();
        self.changed.notify_all();
        self.closed.notify_all();
    }

    /// Ends the session if it has had no command, job or viewer for `idle_ms`.
    pub(super) fn retire(&self, state: &mut Guard<'_>, idle_ms: u64) -> Result<(), Error> {
        if state.is_in_use() || store::now().since(state.active_at) < idle_ms || sys::has_jobs(&state.shell.family()) {
            return Err(Error::new(ErrorCode::Busy, format!("{} is in use", state.name), "`pct kill` ends it anyway"));
        }
        self.end(state);
        Ok(())
    }

    /// Sleeps until the session has ended, and ends it if it stays idle for longer than it may.
    pub(crate) fn wait_until_closed(&self) {
        let state = &mut self.state.lock();
        while state.life != Life::Closed {
            let Some(limit) = state.shell.blueprint.idle_limit else {
                self.closed.wait(state);
                continue;
            };
            let idle = if state.is_in_use() { 0 } else { store::now().since(state.active_at) };
            match limit.checked_sub(Duration::from_millis(idle)) {
                Some(left) => drop(self.closed.wait_for(state, left)),
                None => self.end(state),
            }
        }
    }
}

impl State {
    fn is_in_use(&self) -> bool {
        self.lifecycle.current().is_some() || !self.queue.is_empty() || self.viewers.count() > 0
    }
}
