//! Messages over a socket, one line each, with their payloads after it.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::time::Duration;

use pct_core::{Error, limits, wire};

use crate::engine::Requester;
use crate::message::{Message, Payload};
use crate::sys::LocalStream;

/// Less than any socket holds, so that such a write never waits.
const MAX_JOINED: usize = 8 << 10;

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

    pub(crate) fn send(&mut self, message: &impl Message) -> io::Result<()> {
        let mut line = wire::encode(message);
        let mut payloads = message.payloads().into_iter().map(Payload::bytes).peekable();
        // Small payloads go with the line, which spares the other end a wake-up for each.
        while let Some(small) = payloads.next_if(|bytes| line.len() + bytes.len() <= MAX_JOINED) {
            line.extend_from_slice(&small);
        }
        self.reader.get_mut().write_all(&line)?;
        payloads.try_for_each(|bytes| self.write_however_long_it_takes(&bytes))
    }

    /// A caller that is stopped, as by Ctrl-Z, still gets every byte.
    fn write_however_long_it_takes(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match self.reader.get_mut().write(bytes) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(written) => bytes = &bytes[written..],
                Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                Err(cause) => return Err(cause),
            }
        }
        Ok(())
    }

    pub(crate) fn receive<T: Message>(&mut self) -> Result<T, ReceiveError> {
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
        let mut message = T::decode(&line).map_err(ReceiveError::Unreadable)?;
        for payload in message.payloads_mut() {
            let mut bytes = vec![0; payload.len()];
            self.reader.read_exact(&mut bytes).map_err(|_| ReceiveError::Closed)?;
            *payload = Payload::new(bytes);
        }
        Ok(message)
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
