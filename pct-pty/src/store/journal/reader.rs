//! Reading a journal, live or dead. Each reader has its own place, so none holds the writer up.

use std::fs::{self, File};

use pct_core::Size;
use pct_core::command::{Offset, Position};
use pct_core::transcript::Transcript;

use super::{SEGMENT, SLOT_BYTES, SLOTS, STRIDE, TABLE, decode_slot, locate, locate_slot};
use crate::store::{Folder, Numbered};
use crate::sys;

/// Small enough to stay in the processor's cache between the read and the parse.
const CHUNK: u64 = 128 << 10;

pub(crate) struct JournalReader {
    segments: Numbered,
    open: Option<(u64, File)>,
    buffer: Vec<u8>,
}

impl JournalReader {
    pub(crate) fn new(folder: &Folder) -> Self {
        Self { segments: Numbered(folder.join("output")), open: None, buffer: Vec::new() }
    }

    /// The next bytes from `from` and before `limit`, with the offset that they start at. That is later than `from`
    /// where output is gone, and is `limit` if all of it is.
    pub(crate) fn read(&mut self, mut from: Offset, limit: Offset) -> (Offset, &[u8]) {
        while from < limit {
            let (segment, at) = locate(from);
            let wanted = (limit - from).min(CHUNK).min(TABLE + SEGMENT - at) as usize;
            let mut buffer = std::mem::take(&mut self.buffer);
            buffer.resize(buffer.len().max(wanted), 0);
            let length = self.file(segment).and_then(|file| sys::read_at(file, &mut buffer[..wanted], at).ok());
            self.buffer = buffer;
            if let Some(length @ 1..) = length {
                return (from, &self.buffer[..length]);
            }
            let next = self.segments.list().into_iter().find(|&later| later > segment);
            from = next.map_or(limit, |segment| Offset(segment.saturating_mul(SEGMENT)));
        }
        (limit, &[])
    }

    /// The last checkpoint in `start..=limit` that `is_early_enough`, else `start`. If the output there is gone, the
    /// first checkpoint whose output is not.
    pub(crate) fn seek(
        &mut self,
        start: Position,
        limit: Offset,
        is_early_enough: impl Fn(Position) -> bool,
    ) -> Position {
        let mut low = start.offset.0 / STRIDE + 1;
        let mut high = limit.0 / STRIDE + 1;
        let mut best = start;
        if low < high && self.file(locate(start.offset).0).is_none() {
            let oldest = self.segments.list().first().map_or(limit, |segment| Offset(segment.saturating_mul(SEGMENT)));
            low = low.max(oldest.0 / STRIDE);
            let mut kept = (low..high).take(4 * SLOTS as usize).filter_map(|slot| self.slot(slot));
            best = kept.find(|checkpoint| checkpoint.offset >= oldest.max(start.offset)).unwrap_or(start);
        }
        while low < high {
            let middle = low.midpoint(high);
            match self.slot(middle).filter(|&checkpoint| checkpoint.offset <= limit && is_early_enough(checkpoint)) {
                Some(checkpoint) => {
                    if checkpoint.offset > best.offset {
                        best = checkpoint;
                    }
                    low = middle + 1;
                }
                None => high = middle,
            }
        }
        best
    }

    /// Reads the text in `start..limit`, a piece at a time. Returns the number of lines before `limit`.
    pub(crate) fn replay(&mut self, start: Position, limit: Offset, size: Size, mut visit: impl FnMut(&str)) -> u64 {
        let mut transcript = Transcript::new(size);
        let mut text = String::new();
        let mut from = start.offset;
        while from < limit {
            let (at, bytes) = self.read(from, limit);
            transcript.feed(bytes, &mut text);
            from = at + bytes.len() as u64;
            visit(&text);
            text.clear();
        }
        let held = transcript.held();
        visit(&held);
        start.line + transcript.line_feeds() + u64::from(!held.is_empty() && !held.ends_with('\n'))
    }

    /// Where the files end. Only for a journal that nothing writes.
    pub(crate) fn end(&mut self, size: Size) -> Position {
        let Some(&last) = self.segments.list().last() else { return Position::default() };
        let length = fs::metadata(self.segments.path(last)).map_or(0, |file| file.len());
        let offset = Offset(last.saturating_mul(SEGMENT)) + length.saturating_sub(TABLE).min(SEGMENT);
        let checkpoint = self.seek(Position::default(), offset, |_| true);
        Position { offset, line: self.replay(checkpoint, offset, size, |_| {}) }
    }

    fn slot(&mut self, slot: u64) -> Option<Position> {
        let (segment, at) = locate_slot(slot);
        let mut bytes = [0; SLOT_BYTES];
        sys::read_at(self.file(segment)?, &mut bytes, at).ok()?;
        decode_slot(&bytes)
    }

    fn file(&mut self, segment: u64) -> Option<&File> {
        if self.open.as_ref().is_none_or(|(open, _)| *open != segment) {
            self.open = Some((segment, File::open(self.segments.path(segment)).ok()?));
        }
        self.open.as_ref().map(|(_, file)| file)
    }

    /// Looks the files up again, since a server that repairs its folder makes new ones.
    pub(crate) fn reopen(&mut self) {
        self.open = None;
    }
}
