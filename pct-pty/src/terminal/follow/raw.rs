//! A command's output as the bytes that it wrote.

use pct_core::Error;
use pct_core::command::Offset;
use pct_core::redact::RawRedactor;
use pct_core::wire::{Request, Response, Watch};

use super::{Follow, Step};
use crate::store::JournalReader;
use crate::terminal::{Summary, Terminal, secrets_from};

/// An unfinished line waits this long for the rest of a secret, which is too short to be felt when typing.
const HOLD_MS: u64 = 15;
/// A shorter backlog is soon shown anyway.
const LONG_BACKLOG: u64 = 1 << 20;

/// A wait in progress that gives raw bytes, with their colours and movements. Secrets are masked as the wait says.
#[must_use]
pub struct RawFollow {
    /// Reads the same output as text, and so decides when the wait is over.
    follow: Follow,
    text: String,
    journal: JournalReader,
    at: Option<Offset>,
    redactor: Option<RawRedactor>,
    secrets_known: usize,
    /// Whether the next bytes start in the middle of a line, after a skip.
    is_torn: bool,
    is_over: bool,
    has_ended: bool,
}

impl Follow {
    /// The same wait, giving raw bytes. A choice of lines does not apply to them.
    pub fn raw(mut self) -> RawFollow {
        self.scope.filter = None;
        RawFollow {
            journal: JournalReader::new(self.terminal.folder()),
            redactor: self.wait.redact.then(|| RawRedactor::new(secrets_from(&self.secrets))),
            secrets_known: self.secrets.len(),
            text: String::new(),
            at: None,
            is_torn: false,
            is_over: false,
            has_ended: false,
            follow: self,
        }
    }
}

impl RawFollow {
    /// The command as it stood at the last news.
    pub fn summary(&self) -> Summary {
        self.follow.summary()
    }

    pub(crate) fn terminal(&self) -> &Terminal {
        &self.follow.terminal
    }

    /// Jumps to the newest output if that is far ahead. Returns whether it did.
    pub(crate) fn skip_backlog(&mut self) -> bool {
        let near_end = self.follow.limit - LONG_BACKLOG / 64;
        let is_far = self.at.is_some_and(|at| near_end - at > LONG_BACKLOG);
        if is_far {
            self.redactor = self.redactor.take().map(|_| RawRedactor::new(secrets_from(&self.follow.secrets)));
            (self.at, self.is_torn) = (Some(near_end), true);
        }
        is_far
    }

    fn step(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        let follow = &mut self.follow;
        let first = follow.start.map(|start| start.offset.max(follow.scope.since.unwrap_or_default()));
        self.at = self.at.or(first);
        let read = follow.reading.as_ref().map_or(Offset::default(), |reading| reading.at.min(follow.limit));
        if let Some(from) = self.at.filter(|&at| at < read) {
            self.read(from, read, out);
        } else if self.is_over {
            self.redactor.iter_mut().for_each(|redactor| redactor.flush(out));
            self.has_ended = true;
        } else if self.redactor.as_ref().is_some_and(RawRedactor::is_holding) && self.has_paused(read)? {
            self.redactor.iter_mut().for_each(|redactor| redactor.flush(out));
        } else {
            self.text.clear();
            self.is_over = matches!(self.follow.step(&mut self.text, true)?, Step::Finished);
        }
        Ok(())
    }

    fn read(&mut self, from: Offset, limit: Offset, out: &mut Vec<u8>) {
        let (at, mut bytes) = self.journal.read(from, limit);
        self.at = Some(at + bytes.len() as u64);
        if std::mem::take(&mut self.is_torn) {
            bytes = &bytes[memchr::memchr(b'\n', bytes).map_or(0, |end| end + 1)..];
        }
        let Some(redactor) = &mut self.redactor else { return out.extend_from_slice(bytes) };
        let secrets = &self.follow.secrets;
        if std::mem::replace(&mut self.secrets_known, secrets.len()) != secrets.len() {
            redactor.set_secrets(secrets_from(secrets));
        }
        redactor.feed(bytes, out);
    }

    /// Whether nothing follows `seen` for a moment.
    fn has_paused(&self, seen: Offset) -> Result<bool, Error> {
        let follow = &self.follow;
        if seen < follow.limit || follow.is_last_round {
            return Ok(false);
        }
        let watch = Watch { id: None, seen, secrets_known: usize::MAX, questions: false, patience_ms: Some(HOLD_MS) };
        let answer = follow.terminal.call(Request::Watch(watch), follow.wait.cancel.as_ref())?;
        Ok(matches!(answer, Response::Progress(progress) if progress.available <= seen))
    }
}

impl Iterator for RawFollow {
    type Item = Result<Vec<u8>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut bytes = Vec::new();
        while bytes.is_empty() && !self.has_ended {
            if let Err(error) = self.step(&mut bytes) {
                self.has_ended = true;
                return Some(Err(error));
            }
        }
        (!bytes.is_empty()).then_some(Ok(bytes))
    }
}

impl std::fmt::Debug for RawFollow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("RawFollow").field(&self.follow).finish()
    }
}
