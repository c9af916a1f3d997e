//! Ending a command, and ending the session.

use std::sync::Arc;
use std::time::Duration;

use pct_core::command::{CommandId, Ending, Event, Position, Verdict};
use pct_core::{Error, ErrorCode};

use super::submit::Scope;
use super::{Engine, Guard, Life, State};
use crate::store::{self, Change};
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
const PROMPT_PATIENCE: Duration = Duration::from_millis(500);
/// A session that only a job keeps from expiring looks for it again after its idle limit, and no sooner than this.
const JOB_CHECK: Duration = Duration::from_secs(1);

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
        // A command that has just ended keeps its own result.
        self.sync(state);
        if !has_ended(state) && state.lifecycle.running().is_none() {
            state.dispatch(Event::Withdrawn);
            self.changed.notify_all();
            // What held it up may be stuck: a start-up file, or a prompt hook that takes longer than usual.
            let is_past_hooks = |state: &State| !state.lifecycle.is_starting() && !state.lifecycle.is_settling();
            if !self.wait_until(state, PROMPT_PATIENCE, is_past_hooks) {
                self.signal(state, Force::Interrupt);
            }
        }
        for (force, patience) in STEPS {
            if !has_ended(state) {
                state.stopped = Some(id);
                self.signal(state, force);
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

    fn signal(&self, state: &mut State, force: Force) {
        state.keyboard.note_interrupt();
        let Some(shell) = &state.shell.child else { return };
        self.pty.resume_output();
        // The rest of the shell's script must not run once the job is gone.
        if let Some(dialect) = state.shell.dialect().filter(|_| !state.shell.is_replaced()) {
            let is_program = state.runs_a_programs_command();
            let leader_has_trap = self.pty.is_held_by(shell.pid()) || state.handover.scope == Scope::Subshell;
            self.pty.abort_script(shell, force, is_program && leader_has_trap && dialect.interrupt_hides_other_traps());
        } else {
            self.pty.signal_shell(shell, force);
            self.pty.signal_foreground(shell.pid(), force);
        }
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
        Guard::unlocked(state, || sys::end_process_tree(&family));
        self.wait_until(state, PATIENCE, |state| state.shell.child.is_none());
        for id in state.ledger.unfinished() {
            state.shell.failure = Some("the session was ended".into());
            state.finish(id, Verdict::Undelivered);
        }
        let state_file = Arc::clone(&state.state_file);
        Guard::unlocked(state, || state_file.wait_until_current());
        state.meta.ended_at = Some(store::now());
        let _ = state.meta.write(&state.folder);
        self.announce_end(state);
    }

    /// Ends the session when its terminal can no longer be read. Its commands are lost, and it is not recorded as ended,
    /// so the next call starts it again in its last directory.
    pub(super) fn crash(&self, reason: &str) {
        let state = &mut self.state.lock();
        state.life = Life::Closing;
        // A panic may have left the rest of the state half changed, so this touches only the records.
        for id in state.ledger.unfinished() {
            let ending = Ending {
                end: Position { offset: state.capture.end(), line: 0 },
                cwd: state.shell.cwd(),
                at: store::now(),
                note: Some(reason.into()),
                ..Ending::default()
            };
            state.ledger.change(id, &Change::Ended(ending));
        }
        // A server's exit hangs up on its shell, as its death would. An embedder's process goes on.
        let family = state.shell.family();
        if !family.includes_own_descendants {
            Guard::unlocked(state, || sys::end_process_tree(&family));
        }
        self.announce_end(state);
    }

    fn announce_end(&self, state: &mut Guard<'_>) {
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
                None if sys::has_jobs(&state.shell.family()) => drop(self.closed.wait_for(state, limit.max(JOB_CHECK))),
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
