//! A stream as a string of bounded length.

use crate::excerpt::{Excerpt, Excerpted};
use crate::redact::{RawRedactor, Secrets};
use crate::vt::utf8;

/// Gathers one stream for a result. Its characters stay as they are, and bytes that are not UTF-8 become U+FFFD.
pub struct StreamExcerpt {
    redactor: Option<RawRedactor>,
    /// Masked bytes that are not in the excerpt yet: the start of a character, between calls.
    pending: Vec<u8>,
    excerpt: Excerpt,
}

impl StreamExcerpt {
    /// One that keeps `max_chars` characters, or all if that is 0. With no `secrets`, nothing at all is masked.
    pub fn new(max_chars: usize, secrets: Option<Secrets>) -> Self {
        Self { redactor: secrets.map(RawRedactor::new), pending: Vec::new(), excerpt: Excerpt::new(max_chars) }
    }

    /// Takes the stream's next bytes.
    pub fn push(&mut self, bytes: &[u8]) {
        match &mut self.redactor {
            Some(redactor) => redactor.feed(bytes, &mut self.pending),
            None => self.pending.extend_from_slice(bytes),
        }
        self.decode(self.pending.len() - utf8::unfinished_len(&self.pending));
    }

    /// Takes bytes that come before the first [`push`](Self::push). They only serve to mask a secret that has begun.
    pub fn skip(&mut self, bytes: &[u8]) {
        if let Some(redactor) = &mut self.redactor {
            let mut unused = Vec::new();
            redactor.feed(bytes, &mut unused);
            redactor.flush(&mut unused);
        }
    }

    /// As [`Excerpt::finish`].
    pub fn finish(mut self, hint: impl Fn(u64, u64) -> String) -> Excerpted {
        if let Some(redactor) = &mut self.redactor {
            redactor.flush(&mut self.pending);
        }
        self.decode(self.pending.len());
        self.excerpt.finish(hint)
    }

    fn decode(&mut self, length: usize) {
        self.excerpt.push(&String::from_utf8_lossy(&self.pending[..length]));
        self.pending.drain(..length);
    }
}
