//! Input on its way into the terminal. Nothing here is ever stored.

use std::sync::Arc;

use bytes::{Buf, BytesMut};
use pct_core::{Error, limits};

use crate::sys::Pty;

/// Answers to queries that nobody reads are dropped past this.
const MAX_UNREAD_REPLIES: usize = 4096;

pub(super) struct Keyboard {
    pty: Arc<Pty>,
    /// What the terminal has had no room for yet.
    backlog: BytesMut,
}

impl Keyboard {
    pub(super) fn new(pty: Arc<Pty>) -> Self {
        Self { pty, backlog: BytesMut::new() }
    }

    /// Refuses `length` more bytes if the backlog would pass its limit.
    pub(super) fn check_room(&self, length: usize, hint: &str) -> Result<(), Error> {
        limits::check("the unread input", self.backlog.len() + length, limits::INPUT, hint)
    }

    pub(super) fn send(&mut self, bytes: &[u8]) {
        self.backlog.extend_from_slice(bytes);
        self.flush();
        if self.has_backlog() {
            // The pump has to wait for room too.
            self.pty.wake();
        }
    }

    pub(super) fn reply(&mut self, bytes: &[u8]) {
        if self.backlog.len() < MAX_UNREAD_REPLIES {
            self.send(bytes);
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
        self.backlog = BytesMut::new();
        self.pty.discard_input();
    }

    pub(super) fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Whether anything is unread, half a line too. Nothing may be reading the terminal.
    pub(super) fn has_unread(&self) -> bool {
        self.has_backlog() || self.pty.has_unread_input()
    }
}
