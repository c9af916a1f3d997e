//! Accepting a program's command, at once or in its turn.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use pct_core::command::{Busy, CommandId, Event, Origin};
use pct_core::output::printable;
use pct_core::shell::Dialect;
use pct_core::wire::Submit;
use pct_core::{Error, ErrorCode, limits, redact};

use super::{Caller, Engine, Guard, Life, State};

/// How often a waiting request checks that its caller is still there.
pub(super) const CALLER_CHECK: Duration = Duration::from_millis(200);

/// Where a command runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Shell,
    Subshell,
}

impl Scope {
    /// The text that runs `command` there, or none if a shell of this dialect has no such place.
    pub(super) fn wrap(self, command: &str, dialect: Dialect) -> Option<Cow<'_, str>> {
        match self {
            Self::Shell => Some(command.into()),
            Self::Subshell => dialect.in_subshell(command).map(Into::into),
        }
    }
}

impl Engine {
    pub(super) fn submit(
        &self,
        state: &mut Guard<'_>,
        submit: &Submit,
        scope: Scope,
        caller: &dyn Caller,
    ) -> Result<CommandId, Error> {
        limits::check_command(&submit.command)?;
        limits::check("the phase", submit.phase.as_deref().map_or(0, str::len), limits::PHASE, "use a short label")?;
        state.check_open()?;
        if submit.inside {
            return self.submit_inside(state, submit, scope, caller);
        }
        if state.shell.dialect().is_none() {
            return Err(Error::usage(
                "this session runs one program, and has no shell",
                "type into that program instead",
            ));
        }
        self.notice_replacement(state);
        self.reclaim_prompt(state);
        if let Some(patience) = submit.queue_ms.map(Duration::from_millis) {
            self.wait_for_turn(state, patience, caller)?;
        } else if state.lifecycle.busy().is_some() || !state.queue.is_empty() {
            return Err(state.busy_error());
        }
        state.check_only_after(submit)?;
        if state.shell.dialect().is_some_and(|dialect| scope.wrap("", dialect).is_none()) {
            let message = format!("{} has no subshells", state.shell.program);
            return Err(Error::new(ErrorCode::Unsupported, message, "save the text in a script, and run that"));
        }
        // A caller that has given up was told that nothing runs.
        if caller.is_gone() {
            return Err(crate::cancel::cancelled());
        }
        state.check_open()?;
        state.switch_state_file(submit.state_file);
        let id = state.record(submit.command.clone(), Origin::Program, submit.phase.clone(), submit.cwd.clone());
        state.handover.cwd.clone_from(&submit.cwd);
        state.handover.scope = scope;
        state.handover.since = Instant::now();
        state.asking.reset();
        state.dispatch(Event::Submitted(id));
        state.give_up_if_faulty();
        Ok(id)
    }

    fn wait_for_turn(&self, state: &mut Guard<'_>, patience: Duration, caller: &dyn Caller) -> Result<(), Error> {
        if state.queue.len() >= limits::QUEUE {
            let message = format!("{} commands already wait for {}", limits::QUEUE, state.name);
            return Err(Error::new(ErrorCode::Busy, message, "try again later, or run it beside them with --fork"));
        }
        let (began, ticket) = (Instant::now(), state.queue.back().map_or(0, |last| last + 1));
        state.queue.push_back(ticket);
        let is_turn = |state: &State| {
            state.life != Life::Open || (state.queue.front() == Some(&ticket) && state.lifecycle.busy().is_none())
        };
        let outcome = loop {
            let has_turn = self.wait_until(state, patience.saturating_sub(began.elapsed()).min(CALLER_CHECK), is_turn);
            if caller.is_gone() {
                break Err(crate::cancel::cancelled());
            } else if has_turn {
                break Ok(());
            } else if began.elapsed() >= patience {
                break Err(state.busy_error());
            }
            self.notice_replacement(state);
            self.reclaim_prompt(state);
        };
        state.queue.retain(|&other| other != ticket);
        self.changed.notify_all();
        outcome
    }

    /// A command that replaced the shell is only seen to be over by a look, and nobody may have been waiting for it.
    fn notice_replacement(&self, state: &mut Guard<'_>) {
        match state.lifecycle.busy() {
            Some(Busy::Command(_)) if state.shell.replacement().is_some() => self.look(state),
            // Some shells cannot say that a person's command has started.
            Some(Busy::Person) if self.is_at_new_prompt(state) => state.dispatch(Event::Replaced),
            _ => {}
        }
    }
}

impl State {
    fn check_open(&self) -> Result<(), Error> {
        if self.life == Life::Open {
            return Ok(());
        }
        Err(Error::new(ErrorCode::NoSession, format!("the session {} has ended", self.name), "start it again"))
    }

    pub(super) fn check_only_after(&self, submit: &Submit) -> Result<(), Error> {
        if submit.only_after.is_none_or(|seen| seen == self.latest().map_or(0, CommandId::get)) {
            return Ok(());
        }
        let message = format!("another command has run in {} meanwhile", self.name);
        Err(Error::new(ErrorCode::Busy, message, "look at the session again"))
    }

    fn busy_error(&self) -> Error {
        const SHOWN_CHARACTERS: usize = 60;
        let others = "`pct run --queue` waits for its turn, and `pct run --fork` runs beside it";
        let (message, hint) = match self.lifecycle.busy() {
            Some(Busy::Command(id)) => {
                let record = self.ledger.find(id);
                let command = record.as_ref().map_or("", |record| &record.submission.command);
                let command: String =
                    redact::redact(command, self.capture.masks.known()).chars().take(SHOWN_CHARACTERS).collect();
                let message = format!("{} is running command {id} ({})", self.name, printable(&command));
                let inside = "if it has opened a shell, `pct run --inside` runs there";
                (message, format!("`pct wait` waits for it, `pct stop` ends it, {others}; {inside}"))
            }
            Some(Busy::Person) => {
                (format!("a person is typing in {}", self.name), format!("`pct screen` shows their line, {others}"))
            }
            None => (format!("other commands wait for {}", self.name), others.to_owned()),
        };
        Error::new(ErrorCode::Busy, message, hint)
    }
}
