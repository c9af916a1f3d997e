//! Messages over a socket, one line each.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::Duration;

use pct_core::{Error, limits, wire};
use serde::Serialize;

use crate::engine::Requester;
use crate::sys::LocalStream;

pub(crate) struct Connection {
    reader: BufReader<LocalStream>,
    /// Set by an oversized message, whose rest must not be taken for the next.
    is_out_of_step: bool,
}

pub(crate) enum ReceiveError {
    /// The other end has gone.
    Closed,
    /// A message came, and makes no sense.
    Unreadable(Error),
}

impl Connection {
    pub(crate) fn new(stream: LocalStream) -> Self {
        Self { reader: BufReader::new(stream), is_out_of_step: false }
    }

    pub(crate) fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.reader.get_mut().write_all(&wire::encode(message))
    }

    pub(crate) fn receive<T>(&mut self, decode: fn(&[u8]) -> Result<T, Error>) -> Result<T, ReceiveError> {
        if self.is_out_of_step {
            return Err(ReceiveError::Closed);
        }
        let mut line = Vec::new();
        let mut limited = self.reader.by_ref().take(limits::FRAME as u64 + 1);
        if limited.read_until(b'\n', &mut line).is_err() {
            return Err(ReceiveError::Closed);
        }
        if let Err(error) = limits::check("the message", line.len(), limits::FRAME, "send less at once") {
            self.is_out_of_step = true;
            return Err(ReceiveError::Unreadable(error));
        }
        if !line.ends_with(b"\n") {
            return Err(ReceiveError::Closed);
        }
        decode(&line).map_err(ReceiveError::Unreadable)
    }

    /// Waits until a message starts to come, or the other end has gone.
    pub(crate) fn has_news_within(&self, timeout: Option<Duration>) -> io::Result<bool> {
        if !self.reader.buffer().is_empty() {
            return Ok(true);
        }
        self.reader.get_ref().is_readable_within(timeout)
    }

    /// Whether the other end is there, and has nothing to say.
    pub(crate) fn is_silent(&self) -> bool {
        matches!(self.has_news_within(Some(Duration::ZERO)), Ok(false))
    }
}

impl Requester for Connection {
    /// A client says nothing while it waits for an answer.
    fn is_gone(&self) -> bool {
        !self.is_silent()
    }
}
