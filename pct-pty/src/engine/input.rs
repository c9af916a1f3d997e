//! Typing into the terminal.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::{Buf, BytesMut};
use pct_core::command::CommandId;
use pct_core::wire::{Response, Stroke};
use pct_core::{Error, ErrorCode, keys, limits};

use super::{Caller, Engine, Guard};
use crate::sys::Pty;

/// A terminal that collects lines drops what does not fit in one: 4,095 bytes on Linux, 1,023 on macOS.
const LINE_PIECE: usize = 1000;
/// Answers to queries that nobody reads are dropped past this.
const MAX_UNREAD_REPLIES: usize = 4096;
const INTERRUPT: u8 = 0x03;
const SUSPEND: u8 = 0x1a;
/// How long input waits for a command that has not started.
const START_PATIENCE: Duration = Duration::from_secs(10);

/// Input on its way into the terminal. Nothing here is ever stored.
pub(super) struct Keyboard {
    pty: Arc<Pty>,
    backlog: BytesMut,
    sent: u64,
    last_key: u8,
    /// Whether the shell may have been interrupted since it last said that it was at its prompt.
    interrupted_since_prompt: bool,
    /// Whether Ctrl-Z was typed since then.
    suspended_since_prompt: bool,
}

impl Keyboard {
    pub(super) fn new(pty: Arc<Pty>) -> Self {
        Self {
            pty,
            backlog: BytesMut::new(),
            sent: 0,
            last_key: b'\r',
            interrupted_since_prompt: false,
            suspended_since_prompt: false,
        }
    }

    pub(super) fn send(&mut self, bytes: &[u8]) {
        // Only the kind of the last key matters, and it may be part of a password.
        self.last_key = bytes.last().map_or(self.last_key, |&key| key.min(b' '));
        self.interrupted_since_prompt |= bytes.contains(&INTERRUPT);
        self.suspended_since_prompt |= bytes.contains(&SUSPEND);
        self.write(bytes);
    }

    fn write(&mut self, bytes: &[u8]) {
        self.sent += 1;
        self.backlog.extend_from_slice(bytes);
        self.flush();
        if self.has_backlog() {
            self.pty.wake();
        }
    }

    pub(super) fn reply(&mut self, bytes: &[u8]) {
        if self.backlog.len() < MAX_UNREAD_REPLIES {
            self.write(bytes);
        }
    }

    /// Types as much of the backlog as the terminal takes.
    pub(super) fn flush(&mut self) {
        if self.has_backlog() {
            let taken = self.pty.write(&self.backlog);
            self.backlog.advance(taken);
        }
    }

    /// Throws away all that has not been read.
    pub(super) fn discard(&mut self) {
        (self.backlog, self.last_key) = (BytesMut::new(), b'\r');
        self.pty.discard_input();
    }

    pub(super) fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Whether something was typed that no Enter or Ctrl-C has followed.
    pub(super) fn has_open_line(&self) -> bool {
        !matches!(self.last_key, b'\r' | b'\n' | INTERRUPT)
    }

    /// Whether the last key was Ctrl-C.
    pub(super) fn has_interrupted(&self) -> bool {
        self.last_key == INTERRUPT
    }

    /// Notes a signal that does what Ctrl-C does.
    pub(super) fn note_interrupt(&mut self) {
        self.last_key = INTERRUPT;
        self.interrupted_since_prompt = true;
    }

    pub(super) fn has_interrupted_since_prompt(&self) -> bool {
        self.interrupted_since_prompt
    }

    /// Whether Ctrl-Z was typed since the shell was last at its prompt.
    pub(super) fn has_suspended(&self) -> bool {
        self.suspended_since_prompt
    }

    pub(super) fn note_prompt(&mut self) {
        self.interrupted_since_prompt = false;
        self.suspended_since_prompt = false;
    }

    pub(super) fn backlog_len(&self) -> usize {
        self.backlog.len()
    }

    /// Whether anything is unread, half a line too. Nothing may be reading the terminal.
    pub(super) fn has_unread(&self) -> bool {
        self.has_backlog() || self.pty.has_unread_input()
    }

    /// Changes whenever something is typed.
    pub(super) fn sent(&self) -> u64 {
        self.sent
    }
}

impl Engine {
    pub(super) fn input(
        &self,
        state: &mut Guard<'_>,
        id: Option<CommandId>,
        strokes: &[Stroke],
        caller: &dyn Caller,
    ) -> Result<Response, Error> {
        let id = state.target(id)?;
        self.wait_for_reader(state, id)?;
        self.sync(state);
        if !self.wait_until(state, START_PATIENCE, |state| !state.inside.is_talking()) {
            let message = "the nested shell has not answered pct yet";
            return Err(Error::new(ErrorCode::Busy, message, "try again, or end the command with `pct stop`"));
        }
        state.target(Some(id))?;
        let modes = state.capture.screen.modes();
        let encode = |stroke: &Stroke| match stroke {
            Stroke::Text(text) => keys::encode_text(text, false, modes),
            Stroke::Key(key) => key.encode(modes),
            Stroke::Bytes(bytes) => bytes.clone(),
        };
        let mut bytes: Vec<u8> = strokes.iter().flat_map(encode).collect();
        let hint = "wait until the command has read it, or give it a file";
        limits::check("the unread input", state.keyboard.backlog.len() + bytes.len(), limits::INPUT, hint)?;
        if let Some(push) = self.pty.modes().and_then(|modes| modes.push_key()) {
            bytes = in_pieces(&bytes, push);
        }
        // The waits above may have outlasted the caller's.
        if caller.is_gone() {
            return Err(crate::cancel::cancelled());
        }
        let before = state.found(id)?;
        state.keyboard.send(&bytes);
        state.asking.saw_input();
        state.handover.since = Instant::now();
        state.person.saw_programs_input();
        self.changed.notify_all();
        Ok(before)
    }

    /// Input that came before the command started would go to the shell, unless a start-up file asks for it.
    fn wait_for_reader(&self, state: &mut Guard<'_>, id: CommandId) -> Result<(), Error> {
        let deadline = Instant::now() + START_PATIENCE;
        let has_started = |state: &super::State| state.lifecycle.running().is_some() || state.ledger.has_ended(id);
        while !has_started(state) && !self.seems_to_ask(state) {
            if Instant::now() >= deadline {
                let message = format!("command {id} has not started, because the shell is not ready");
                return Err(Error::new(
                    ErrorCode::Busy,
                    message,
                    "`pct screen` shows why, and `pct stop` interrupts it",
                ));
            }
            self.wait_until(state, Duration::from_millis(50), has_started);
        }
        Ok(())
    }
}

/// Puts `push` into each long line, so that the terminal hands it over in pieces.
fn in_pieces(bytes: &[u8], push: u8) -> Vec<u8> {
    let (mut pieces, mut length) = (Vec::with_capacity(bytes.len()), 0);
    for &byte in bytes {
        // After a control key the line may be empty, and there `push` would mean the end of the input.
        length = if byte.is_ascii_control() && byte != b'\t' { 0 } else { length + 1 };
        if length > LINE_PIECE {
            pieces.push(push);
            length = 1;
        }
        pieces.push(byte);
    }
    pieces
}
