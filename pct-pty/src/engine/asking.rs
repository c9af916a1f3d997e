//! Looks whether the running command waits for input. This is the only thing that a session samples, and it does so
//! only while a caller waits.

use std::time::{Duration, Instant};

use pct_core::command::{Clues, Event, KernelWait, Observation};
use pct_core::marks::{Mark, Piece};
use pct_core::shell::Dialect;

use super::{Engine, Guard, State};
use crate::sys::TerminalModes;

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
    /// Looks twice, and notes a question that was there both times. A shell that was replaced is hooked again, and a
    /// command that can never start is given up.
    pub(super) fn look(&self, state: &mut Guard<'_>) {
        state.asking.looked_at = Instant::now();
        state.asking.prompt = None;
        if !self.waits_for_input(state) {
            if let Some(reason) = self.overdue(state) {
                state.give_up(reason);
                self.changed.notify_all();
            }
            return;
        }
        if self.is_at_new_prompt(state) {
            state.dispatch(Event::Replaced);
        } else if self.has_lost_its_hooks(state) {
            state.dispatch(Event::Unhooked);
        } else if self.has_skipped_ready_mark(state) {
            state.receive(Piece::Mark(Mark::Ready));
        } else if let Some(reason) = self.startup_obstacle(state) {
            state.give_up(reason);
        } else {
            state.asking.prompt = Some(state.capture.screen.cursor_line());
            state.handover.since = Instant::now();
        }
        self.changed.notify_all();
    }

    /// Whether two looks, a moment apart, both find a wait for input.
    fn waits_for_input(&self, state: &mut Guard<'_>) -> bool {
        let (command, typed) = (state.lifecycle.current(), state.keyboard.sent());
        let has_moved_on = |state: &State| state.lifecycle.current() != command || state.keyboard.sent() != typed;
        if !self.seems_to_ask(state) || self.wait_until(state, CONFIRMATION, has_moved_on) || !self.seems_to_ask(state)
        {
            return false;
        }
        // The question itself may still be in the terminal.
        self.sync(state);
        !has_moved_on(state) && state.lifecycle.may_ask() && !state.inside.is_talking()
    }

    /// One look.
    pub(super) fn seems_to_ask(&self, state: &mut Guard<'_>) -> bool {
        let Some(shell) = state.shell.pid().filter(|_| state.lifecycle.may_ask()) else { return false };
        let probe = Guard::unlocked(state, || self.pty.probe_input(shell));
        if probe.kernel == KernelWait::Elsewhere || state.keyboard.has_backlog() || self.pty.has_input_ready() {
            return false;
        }
        let screen = state.capture.screen.modes();
        let mut clues = Clues::default();
        clues.cursor_hidden = screen.cursor_hidden;
        clues.bracketed_paste = screen.bracketed_paste;
        clues.has_timer = probe.has_timer;
        clues.translates_output = probe.modes.as_ref().is_some_and(TerminalModes::translates_output);
        // A relay that pct does not know by name always polls, whatever the nested shell behind it does.
        let may_be_relay = state.lifecycle.inner().is_some() && !clues.translates_output;
        let observation = Observation {
            kernel: if may_be_relay && probe.kernel == KernelWait::Polling {
                KernelWait::Unknown
            } else {
                probe.kernel
            },
            discipline: probe.modes.as_ref().map(TerminalModes::discipline),
            cursor_line: &state.capture.screen.cursor_line(),
            alternate_screen: screen.alternate_screen,
            quiet: state.asking.quiet(),
            unanswered: state.asking.unanswered,
        };
        // A new shell's prompt may be empty.
        observation.is_asking_given(clues)
            || (observation.kernel == KernelWait::Polling && self.is_at_new_prompt(state))
    }

    /// Whether what reads the terminal is the line editor of a shell that took ours' place, and not a question in
    /// its start-up files. The hooks are loaded by typing, so the line must be empty too.
    pub(super) fn is_at_new_prompt(&self, state: &State) -> bool {
        state.shell.pid().is_some_and(|shell| self.pty.is_held_by(shell))
            && !state.keyboard.has_open_line()
            && state.shell.replacement().is_some_and(|(_, dialect)| self.may_be_prompt_of(dialect))
    }

    /// An interrupt can bring the prompt with no end mark: in bash after a command that removed every hook, and in any
    /// shell when the one from `stop` lands in the hooks themselves, or while they are loaded.
    fn has_lost_its_hooks(&self, state: &State) -> bool {
        let may_have = match state.lifecycle.running() {
            Some(running) => state.shell.dialect() == Some(Dialect::Bash) || state.stopped == Some(running),
            None => state.lifecycle.is_starting(),
        };
        may_have && state.keyboard.has_interrupted() && self.is_held_by_hooked_shell(state) && self.is_editing()
    }

    /// An interrupt, or in some shells an error, in a prompt hook skips the later ones. The last writes the ready mark.
    fn has_skipped_ready_mark(&self, state: &State) -> bool {
        let may_have = state.keyboard.has_interrupted_since_prompt()
            || state.shell.dialect().is_some_and(Dialect::skips_hooks_after_error);
        let is_at_prompt = state.shell.dialect().is_some_and(|dialect| self.may_be_prompt_of(dialect));
        may_have && is_at_prompt && state.lifecycle.is_settling() && self.is_held_by_hooked_shell(state)
    }

    fn is_held_by_hooked_shell(&self, state: &State) -> bool {
        state.shell.pid().is_some_and(|shell| self.pty.is_held_by(shell)) && !state.shell.is_replaced()
    }

    /// Whether the terminal has the modes of such a shell's prompt. A plain sh may have no line editor.
    fn may_be_prompt_of(&self, dialect: Dialect) -> bool {
        dialect == Dialect::Sh || self.is_editing()
    }

    pub(super) fn is_editing(&self) -> bool {
        self.pty.modes().is_some_and(|modes| modes.is_line_editor())
    }
}
