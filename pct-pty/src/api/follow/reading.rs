//! Turning a stretch of the journal into text.

use pct_core::command::Offset;
use pct_core::output::Reader;

use crate::store::{Resizes, Stretch};

pub(super) struct Reading {
    pub reader: Reader,
    /// How far the journal has been read.
    pub at: Offset,
    /// The lines of the output before the first that is given.
    pub lines_before: u64,
    /// Whether text was given, and so masked with the secrets that were known then.
    pub has_given: bool,
    /// Whether the reader may hold finished lines back, as part of a display that is being redrawn.
    pub may_hold_lines: bool,
}

impl Reading {
    pub(super) fn new(reader: Reader, at: Offset, lines_before: u64) -> Self {
        Self { reader, at, lines_before, has_given: false, may_hold_lines: false }
    }

    /// Reads a stretch of the journal, each byte at the size that the terminal had when it was written.
    pub(super) fn feed(&mut self, stretch: &Stretch<'_>, resizes: &mut Resizes, out: &mut String) {
        let Stretch { at, end, bytes, .. } = *stretch;
        let unread = self.at..end;
        let mut fed = 0;
        for resize in resizes.all().iter().filter(|resize| unread.contains(&resize.offset)) {
            let before = ((resize.offset - at) as usize).clamp(fed, bytes.len());
            self.reader.feed(&bytes[fed..before], out);
            self.reader.resize(resize.to);
            fed = before;
        }
        self.reader.feed(&bytes[fed..], out);
        self.at = unread.end;
    }
}

/// The lines of the text that has been given.
#[derive(Default)]
pub(super) struct LineCount {
    whole: u64,
    has_open_line: bool,
}

impl LineCount {
    pub(super) fn add(&mut self, text: &str) {
        self.whole += count_lines(text);
        if !text.is_empty() {
            self.has_open_line = !text.ends_with('\n');
        }
    }

    pub(super) fn total(&self) -> u64 {
        self.whole + u64::from(self.has_open_line)
    }
}

pub(super) fn count_lines(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}
