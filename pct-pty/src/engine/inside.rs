//! Running a command at the prompt of a shell that the busy command has opened.

use std::time::{Duration, Instant};

use pct_core::command::{CommandId, Event, Origin, Verdict};
use pct_core::marks::{Mark, Nonce, Piece, Scanner};
use pct_core::shell::nested::{self, Signal, Syntax};
use pct_core::shell::{Dialect, show_command_at_prompt};
use pct_core::wire::Submit;
use pct_core::{Error, ErrorCode, limits};

use super::submit::Scope;
use super::{Caller, Engine, Guard, State};
use crate::sys::Force;

/// How long the nested shell gets to show its prompt, and then to answer the probe.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long a shell that has answered may then be silent.
const LOADING_PATIENCE: Duration = Duration::from_secs(30);
const MAX_HIDDEN: usize = 64 << 10;
const INTERRUPT: &[u8] = b"\x03";
const QUIT: &[u8] = b"\x1c";

pub(super) struct Inside {
    /// The far side gets to see this, so it is not the nonce of the session's own marks.
    nonce: Nonce,
    /// Present from the first probe until the outer command ends.
    scanner: Option<Scanner>,
    serial: u64,
    /// The serial numbers of the commands that have not ended.
    open: Vec<(u64, CommandId)>,
    handshake: Option<Handshake>,
    /// The keys for the loader, until it listens.
    script: String,
    /// What the nested shell has written while pct talks to it.
    hidden: Option<Vec<u8>>,
}

struct Handshake {
    submit: Submit,
    scope: Scope,
    /// Whether a shell has answered the probe.
    is_answered: bool,
}

impl Inside {
    pub(super) fn new(nonce: Nonce) -> Self {
        Self { nonce, scanner: None, serial: 0, open: Vec::new(), handshake: None, script: String::new(), hidden: None }
    }

    /// Whether pct is talking to the nested shell, so that nothing else may be typed.
    pub(super) fn is_talking(&self) -> bool {
        self.hidden.is_some()
    }

    /// Holds `bytes` back, if they belong to that talk.
    pub(super) fn hide(&mut self, bytes: &[u8]) -> bool {
        let Some(hidden) = &mut self.hidden else { return false };
        hidden.extend_from_slice(&bytes[..bytes.len().min(MAX_HIDDEN - hidden.len())]);
        true
    }
}

impl Engine {
    pub(super) fn submit_inside(
        &self,
        state: &mut Guard<'_>,
        submit: &Submit,
        scope: Scope,
        caller: &dyn Caller,
    ) -> Result<CommandId, Error> {
        limits::check("a command for a nested shell", submit.command.len(), limits::INSIDE, "copy it there as a file")?;
        if submit.cwd.is_some() || submit.queue_ms.is_some() {
            return Err(Error::usage("a nested shell takes no directory and has no queue", "use `cd` in the command"));
        }
        let outer = self.wait_for_prompt(state)?;
        state.check_only_after(submit)?;
        if caller.is_gone() {
            return Err(crate::cancel::cancelled());
        }
        let inside = &mut state.inside;
        inside.serial += 1;
        let (serial, nonce) = (inside.serial, inside.nonce);
        inside.scanner.get_or_insert_with(|| Scanner::new(nonce));
        inside.handshake = Some(Handshake { submit: submit.clone(), scope, is_answered: false });
        inside.hidden = Some(Vec::new());
        let id = state.ledger.next_id();
        state.keyboard.send(nested::probe(nonce).as_bytes());
        state.asking.saw_input();

        let is_over = |state: &State| state.inside.serial != serial || state.inside.handshake.is_none();
        let is_answered = |state: &State| state.inside.handshake.as_ref().is_some_and(|shake| shake.is_answered);
        while !is_over(state) {
            let patience = if is_answered(state) { LOADING_PATIENCE } else { PATIENCE };
            let was_answered = is_answered(state);
            let left = if was_answered { patience.saturating_sub(state.asking.quiet()) } else { patience };
            if !self.wait_until(state, left, |state| is_over(state) || is_answered(state) != was_answered)
                && (!was_answered || state.asking.quiet() >= patience)
            {
                if was_answered {
                    state.keyboard.discard();
                    state.keyboard.send(INTERRUPT);
                }
                state.end_talk();
                self.changed.notify_all();
            }
        }
        let has_started = state.ledger.find(id).is_ok_and(|record| record.submission.command == submit.command);
        has_started.then_some(id).ok_or_else(|| no_shell(outer, "a line was typed to find one, and no shell answered"))
    }

    /// Waits until the current command shows what may be a shell's prompt, and returns that command.
    fn wait_for_prompt(&self, state: &mut Guard<'_>) -> Result<CommandId, Error> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let id = state.lifecycle.current().ok_or_else(|| {
                let message = format!("no command is running in {}, so there is no shell to run inside", state.name);
                Error::new(ErrorCode::Idle, message, "open one first, as with `pct run 'ssh HOST'`, or drop --inside")
            })?;
            self.look(state);
            let is_steady = state.lifecycle.current() == Some(id) && !state.inside.is_talking();
            if let Some(line) = state.asking.prompt.as_deref().filter(|_| is_steady) {
                let is_own_shell = state.shell.dialect().is_some()
                    && !state.shell.is_replaced()
                    && state.shell.pid().is_some_and(|shell| self.pty.is_held_by(shell));
                let is_plausible = nested::may_be_a_prompt(line, self.pty.modes().map(|modes| modes.discipline()))
                    && !state.capture.screen.modes().alternate_screen;
                return match is_plausible && !is_own_shell && state.lifecycle.running().is_some() {
                    true => Ok(id),
                    false => Err(no_shell(id, "it waits for other input")),
                };
            }
            if Instant::now() >= deadline {
                return Err(no_shell(id, "it is at work"));
            }
            self.wait_until(state, Duration::from_millis(40), |_| false);
        }
    }

    /// A signal would end ssh and not what runs behind it, so keys do the work unless the terminal is in no relay's hands.
    pub(super) fn stop_inside(&self, state: &mut Guard<'_>, id: CommandId) {
        let has_ended = |state: &State| state.ledger.has_ended(id);
        for (keys, force) in [(INTERRUPT, None), (INTERRUPT, Some(Force::Terminate)), (QUIT, Some(Force::Kill))] {
            state.stopped = Some(id);
            let is_local = self.pty.modes().is_some_and(|modes| modes.is_usable());
            match force.filter(|_| is_local).zip(state.shell.pid()) {
                _ if state.inside.is_talking() => {}
                Some((force, shell)) => self.pty.signal_foreground(shell, force),
                None => state.keyboard.send(keys),
            }
            if self.wait_until(state, Duration::from_secs(2), has_ended) {
                return;
            }
        }
        state.dispatch(Event::InnerEnded(id, Verdict::Abandoned));
        self.changed.notify_all();
    }
}

impl State {
    /// Takes in output, in which a nested shell may have put marks.
    pub(super) fn sift(&mut self, bytes: &[u8]) {
        let Some(mut scanner) = self.inside.scanner.take() else { return self.output(bytes) };
        scanner.feed(bytes, |piece| match piece {
            Piece::Output(bytes) => self.output(bytes),
            Piece::Mark(Mark::Nested(signal)) => self.hear(signal),
            Piece::Mark(_) => {}
        });
        self.inside.scanner = Some(scanner);
    }

    fn hear(&mut self, signal: Signal) {
        let Inside { nonce, serial, .. } = self.inside;
        match (signal, &mut self.inside.handshake) {
            (Signal::Here(syntax), Some(handshake)) if !handshake.is_answered => {
                handshake.is_answered = true;
                let dialect = if syntax == Syntax::Fish { Dialect::Fish } else { Dialect::Sh };
                let text = handshake.scope.wrap(&handshake.submit.command, dialect).unwrap_or_default();
                self.inside.script = nested::script(syntax, nonce, serial, &text);
                self.keyboard.send(nested::loader(syntax, nonce).as_bytes());
            }
            (Signal::Listening, Some(_)) => self.keyboard.send(std::mem::take(&mut self.inside.script).as_bytes()),
            (Signal::Start, Some(_)) => self.begin_inner(),
            (Signal::Over, _) => {
                self.inside.hidden.get_or_insert_default();
                self.keyboard.discard();
                self.keyboard.send(nested::sentinel(nonce).as_bytes());
            }
            (Signal::End { serial, code }, handshake) => {
                if handshake.is_none() {
                    self.inside.hidden = None;
                }
                if let Some(&(_, id)) = self.inside.open.iter().find(|(open, _)| *open == serial) {
                    self.dispatch(Event::InnerEnded(id, Verdict::Code(code)));
                }
            }
            _ => {}
        }
    }

    fn begin_inner(&mut self) {
        let Some(Handshake { submit, .. }) = self.inside.handshake.take() else { return };
        let echo = self.inside.hidden.take().unwrap_or_default();
        let shown = show_command_at_prompt(&echo, &submit.command);
        self.switch_state_file(submit.state_file);
        let id = self.record(submit.command, Origin::Program, submit.phase, None);
        self.push_answered(&shown);
        self.inside.open.push((self.inside.serial, id));
        self.dispatch(Event::InnerBegan(id));
    }

    /// Gives up on a talk. What a program that is no shell made of the probe is its own output, and is shown.
    fn end_talk(&mut self) {
        let was_probing = self.inside.handshake.take().is_some_and(|handshake| !handshake.is_answered);
        self.inside.script = String::new();
        if let Some(hidden) = self.inside.hidden.take().filter(|_| was_probing) {
            self.push_answered(&hidden);
        }
    }

    /// Forgets a command that is about to be recorded as ended, and whatever went on inside it.
    pub(super) fn leave_inside(&mut self, id: CommandId) {
        self.end_talk();
        self.inside.open.retain(|&(_, open)| open < id);
        if self.lifecycle.running().is_none() {
            self.inside.scanner = None;
        }
    }
}

fn no_shell(id: CommandId, reason: &str) -> Error {
    Error::new(
        ErrorCode::Busy,
        format!("command {id} is not at the prompt of a shell: {reason}"),
        "`pct screen` shows what it does; `pct type TEXT` answers it, and `pct run --fork` runs beside it",
    )
}
