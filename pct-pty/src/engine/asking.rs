//! Looks whether the running command waits for input. This is the only thing that a session samples, and it does so
//! only while a caller waits.

use std::time::{Duration, Instant};

use pct_core::command::{Event, KernelWait, Observation};
use pct_core::shell::Dialect;

use super::{Engine, Guard, State};

/// A question usually follows output, so the first look comes soon after it.
const FIRST_LOOK: Duration = Duration::from_millis(20);
const EAGER_INTERVAL: Duration = Duration::from_millis(55);
const EAGER_FOR: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(150);
/// A wait must last this long to count, so that a read that is about to be answered does not.
const CONFIRMATION: Duration = Duration::from_millis(12);

pub(super) struct Asking {
    /// The cursor's line, if the last look found a question and nothing has happened since.
    pub prompt: Option<String>,
    looked_at: Instant,
    stirred_at: Instant,
    unanswered: bool,
}

impl Asking {
    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self { prompt: None, looked_at: now, stirred_at: now, unanswered: false }
    }

    pub(super) fn reset(&mut self) {
        *self = Self::new();
    }

    pub(super) fn saw_output(&mut self) {
        *self = Self { looked_at: self.looked_at, ..Self::new() };
    }

    pub(super) fn saw_input(&mut self) {
        *self = Self { unanswered: true, ..Self::new() };
    }

    /// The time since the last output or input.
    pub(super) fn quiet(&self) -> Duration {
        self.stirred_at.elapsed()
    }

    pub(super) fn next_look(&self) -> Instant {
        match self.looked_at.checked_duration_since(self.stirred_at) {
            Some(quiet) if quiet >= EAGER_FOR => self.looked_at + INTERVAL,
            Some(quiet) if !quiet.is_zero() => self.looked_at + EAGER_INTERVAL,
            _ => (self.stirred_at + FIRST_LOOK).min(self.looked_at + INTERVAL),
        }
    }
}

impl Engine {
    /// Looks twice, and notes a question that was there both times. A shell that was replaced is hooked again.
    pub(super) fn look(&self, state: &mut Guard<'_>) {
        (state.asking.looked_at, state.asking.prompt) = (Instant::now(), None);
        let (command, typed) = (state.lifecycle.current(), state.keyboard.sent());
        let has_moved_on = |state: &State| state.lifecycle.current() != command || state.keyboard.sent() != typed;
        if !self.seems_to_ask(state) || self.wait_until(state, CONFIRMATION, has_moved_on) || !self.seems_to_ask(state)
        {
            return;
        }
        // The question itself may still be in the terminal.
        self.sync(state);
        if has_moved_on(state) || !state.lifecycle.may_ask() || state.inside.is_talking() {
            return;
        }
        if self.is_at_new_prompt(state) {
            state.dispatch(Event::Replaced);
        } else if self.has_lost_its_hooks(state) {
            state.dispatch(Event::Unhooked);
        } else {
            state.asking.prompt = Some(state.capture.screen.cursor_line());
        }
        self.changed.notify_all();
    }

    /// One look.
    pub(super) fn seems_to_ask(&self, state: &mut Guard<'_>) -> bool {
        let Some(shell) = state.shell.pid().filter(|_| state.lifecycle.may_ask()) else { return false };
        let kernel = match Guard::unlocked(state, || self.pty.kernel_wait(shell)) {
            // ssh always polls, whatever the command behind it does.
            KernelWait::Polling if state.lifecycle.inner().is_some() => KernelWait::Unknown,
            kernel => kernel,
        };
        if kernel == KernelWait::Elsewhere || state.keyboard.has_backlog() || self.pty.has_input_ready() {
            return false;
        }
        let observation = Observation {
            kernel,
            discipline: self.pty.modes().map(|modes| modes.discipline()),
            cursor_line: &state.capture.screen.cursor_line(),
            alternate_screen: state.capture.screen.modes().alternate_screen,
            quiet: state.asking.quiet(),
            unanswered: state.asking.unanswered,
        };
        // A new shell's prompt may be empty.
        observation.is_asking() || (kernel == KernelWait::Polling && self.is_at_new_prompt(state))
    }

    /// Whether what reads the terminal is the line editor of a shell that took ours' place, and not a question in
    /// its start-up files. The hooks are loaded by typing, so the line must be empty too.
    pub(super) fn is_at_new_prompt(&self, state: &State) -> bool {
        state.shell.pid().is_some_and(|shell| self.pty.is_held_by(shell))
            && !state.keyboard.has_open_line()
            && state.shell.replacement().is_some_and(|(_, dialect)| dialect == Dialect::Sh || self.is_editing())
    }

    /// bash alone can lose every hook to a command. If that is interrupted, the prompt comes with no end mark.
    fn has_lost_its_hooks(&self, state: &State) -> bool {
        state.keyboard.has_interrupted()
            && state.lifecycle.running().is_some()
            && state.shell.dialect() == Some(Dialect::Bash)
            && state.shell.pid().is_some_and(|shell| self.pty.is_held_by(shell))
            && self.is_editing()
            && !state.shell.is_replaced()
    }

    fn is_editing(&self) -> bool {
        self.pty.modes().is_some_and(|modes| modes.is_line_editor())
    }
}
