//! Storing and showing what a command has written to its pipes.
//!
//! The journal gets those bytes as they are. They can come far faster than a terminal's, so the screen and the
//! transcript get only the last screenful of each piece, and the lines before that are only counted. A boundary stands
//! between piped bytes and the terminal's, so that neither can redraw the other.

use pct_core::Size;
use pct_core::command::Position;
use pct_core::streams::{Stream, TerminalForm};
use pct_core::transcript::{BOUNDARY, Transcript};

use super::{Capture, LONGEST_SECRET};
use crate::store::ByteSource;

/// The piped bytes since the terminal's last.
pub(super) struct PipedRun {
    form: TerminalForm,
    /// The start of their last line.
    pub checkpoint: Position,
}

impl Capture {
    /// Notes that the command which has just begun has pipes, which a reader cannot tell if nothing comes through them.
    pub(in crate::engine) fn begin_pipes(&mut self) {
        self.stream_ends = Default::default();
        if let Err(cause) = self.journal.switch_to(ByteSource::Pipe(Stream::Stdout)) {
            self.note_dropped(&cause);
        }
    }

    /// Stores and shows bytes from one of the command's pipes.
    pub(in crate::engine) fn push_piped(&mut self, stream: Stream, bytes: &[u8]) {
        let mut run = self.piped.take().unwrap_or_else(|| self.begin_piped_run());
        let mut rest = bytes;
        while !rest.is_empty() {
            let from = self.end();
            let length = match self.journal.append(rest, ByteSource::Pipe(stream)) {
                Ok(length) => length,
                Err(cause) => {
                    self.note_dropped(&cause);
                    self.show_end(rest, &mut run.form);
                    break;
                }
            };
            let (stored, later) = rest.split_at(length);
            rest = later;
            let (skipped, shown) = self.show_end(stored, &mut run.form);
            self.base.line += memchr::memchr_iter(b'\n', skipped).count() as u64;
            self.transcribe(&shown);
            if let Some(line_feed) = memchr::memrchr(b'\n', stored) {
                run.checkpoint = Position { offset: from + line_feed as u64 + 1, line: self.line_feeds() };
            }
            self.journal.index(from, run.checkpoint);
            self.search_stream(stream, stored);
        }
        self.piped = Some(run);
    }

    /// Whether the newest output has come through a pipe.
    pub(in crate::engine) fn ends_in_piped_output(&self) -> bool {
        self.piped.is_some()
    }

    /// Makes way for the terminal's bytes. Returns false if the journal takes none.
    pub(super) fn end_piped_run(&mut self) -> bool {
        if self.piped.is_none() {
            return true;
        }
        if !self.store_from_terminal(BOUNDARY) {
            return false;
        }
        // The transcript has not seen all of the journal, so its offsets are of no more use.
        self.base = Position { offset: self.end(), line: self.line_feeds() };
        self.transcript = Transcript::new(self.screen.size());
        self.piped = None;
        true
    }

    fn begin_piped_run(&mut self) -> PipedRun {
        if self.checkpoint().offset != self.end() {
            self.push_without_replies(BOUNDARY);
        }
        PipedRun { form: TerminalForm::new(), checkpoint: self.checkpoint() }
    }

    /// Puts the last screenful of `bytes` on the screen. Returns the bytes before it, and what the screen was given.
    fn show_end<'a>(&mut self, bytes: &'a [u8], form: &mut TerminalForm) -> (&'a [u8], Vec<u8>) {
        let (skipped, end) = bytes.split_at(start_of_last_screenful(bytes, self.screen.size()));
        let mut shown = Vec::with_capacity(end.len() + end.len() / 8);
        if !skipped.is_empty() {
            *form = TerminalForm::new();
        }
        form.feed(end, &mut shown);
        self.screen.feed(&shown, &mut Vec::new());
        (skipped, shown)
    }

    /// Looks for secrets in all of a stream's bytes, since the transcript sees neither all of them nor each stream alone.
    fn search_stream(&mut self, stream: Stream, bytes: &[u8]) {
        if !self.masks.has_unseen() {
            return;
        }
        let seam = &mut self.stream_ends[stream.index()];
        seam.extend_from_slice(&bytes[..bytes.len().min(LONGEST_SECRET)]);
        self.masks.note_stored(&seam);
        if bytes.len() > LONGEST_SECRET {
            self.masks.note_stored(bytes);
            seam.clear();
            seam.extend_from_slice(&bytes[bytes.len() - LONGEST_SECRET..]);
        }
        let line_start = memchr::memrchr(b'\n', seam).map_or(0, |line_feed| line_feed + 1);
        seam.drain(..line_start.max(seam.len().saturating_sub(LONGEST_SECRET)));
    }
}

/// Where the end of `bytes` begins that fills a screen. It is at a line feed if one is near enough.
fn start_of_last_screenful(bytes: &[u8], size: Size) -> usize {
    /// A wide character takes three bytes for its two cells.
    const BYTES_FOR_EACH_CELL: usize = 2;
    let rows = usize::from(size.rows());
    let earliest = bytes.len().saturating_sub(rows * usize::from(size.columns()) * BYTES_FOR_EACH_CELL);
    earliest + memchr::memrchr_iter(b'\n', &bytes[earliest..]).nth(rows).unwrap_or(0)
}
