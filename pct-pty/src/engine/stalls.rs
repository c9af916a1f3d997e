//! Noticing that a command will never start, because of how the user's shell is set up, and saying why.

use std::time::Duration;

use pct_core::command::{Event, KernelWait};
use pct_core::shell::takes_over_terminal;

use super::{Engine, State};
use crate::sys;

/// How long start-up files may run under a waiting command, unless they ask something.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(12);
/// How long a shell may go on reading its command line after a trigger.
const TRIGGER_TIMEOUT: Duration = Duration::from_secs(6);

pub(super) const WAY_OUT: &str = "end the session with `pct kill`, and start one with --no-startup-files";

impl Engine {
    /// Why the program that reads the terminal during the shell's start-up keeps it from its prompt, if it does.
    pub(super) fn startup_obstacle(&self, state: &State) -> Option<String> {
        if !state.lifecycle.is_starting() {
            return None;
        }
        let shell = sys::image(state.shell.pid()?)?;
        let program = if state.shell.is_replaced() && state.shell.replacement().is_none() {
            shell
        } else {
            // The shell's own subshells have its command line.
            let mut others = self.pty.foreground_programs().into_iter().filter(|it| it.arguments != shell.arguments);
            others.find(|program| takes_over_terminal(&program.arguments))?
        };
        let name = program.arguments.first()?.rsplit('/').next()?;
        Some(format!("the shell's start-up files have opened {name}, where pct's hooks cannot work; {WAY_OUT}"))
    }

    /// Why the command that waits for the shell has waited too long, if it has.
    pub(super) fn overdue(&self, state: &State) -> Option<String> {
        let waited = state.handover.since.elapsed();
        let shell = state.shell.pid().filter(|_| state.lifecycle.current().is_some())?;
        if state.lifecycle.is_starting() && state.shell.blueprint.startup_files && waited >= STARTUP_TIMEOUT {
            let seconds = STARTUP_TIMEOUT.as_secs();
            return Some(format!(
                "the shell has not got through its start-up files in {seconds} seconds; run it again if they are only \
                 slow, or else {WAY_OUT}"
            ));
        }
        // A shell that is at work has taken the request, or may be about to.
        let ignores_trigger = state.lifecycle.is_triggered()
            && waited >= TRIGGER_TIMEOUT
            && self.pty.is_held_by(shell)
            && self.is_editing()
            && self.pty.probe_input(shell).kernel != KernelWait::Elsewhere;
        ignores_trigger.then(|| {
            format!("the shell's line editor, as its start-up files set it up, does not take pct's commands; {WAY_OUT}")
        })
    }
}

impl State {
    /// Ends the command that has not started, as lost.
    pub(super) fn give_up(&mut self, reason: String) {
        self.shell.failure = Some(reason);
        self.dispatch(Event::Undeliverable);
    }

    /// Ends the command that has not started, if the hooks have said that they cannot work in this shell.
    pub(super) fn give_up_if_faulty(&mut self) {
        let is_pending = self.lifecycle.current().is_some() && self.lifecycle.running().is_none();
        if let Some(fault) = self.shell.fault.as_ref().filter(|_| is_pending) {
            let reason =
                format!("{fault}, so pct's hooks cannot work; if the shell's start-up files do that, {WAY_OUT}");
            self.give_up(reason);
        }
    }
}
