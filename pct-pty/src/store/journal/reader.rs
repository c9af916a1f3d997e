//! Reading a journal, live or dead. Each reader has its own place, so none holds the writer up.

use std::fs::{self, File};
use std::ops::RangeInclusive;

use pct_core::Size;
use pct_core::command::{Offset, Position};
use pct_core::streams::{Stream, TerminalForm};
use pct_core::transcript::Transcript;

use super::sources::Switches;
use super::{ByteSource, SEGMENT, SEGMENTS_FOLDER, SLOT_BYTES, SLOTS, STRIDE, SWITCHES_FOLDER, TABLE};
use super::{decode_slot, locate, locate_slot, place_in_segment};
use crate::store::{Folder, Numbered};
use crate::sys;

/// Small enough to stay in the processor's cache between the read and the parse.
const CHUNK: u64 = 128 << 10;

/// Which of the journal's bytes a reader gives, and in what form.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum View {
    /// All of them, as a terminal is to get them.
    #[default]
    Whole,
    /// One stream, as a terminal is to get it.
    Shown(Stream),
    /// One stream, byte for byte.
    Exact(Stream),
}

/// What a reader gives for the journal from `at` to `end`. Piped bytes may change their length on the way.
pub(crate) struct Stretch<'a> {
    /// Later than was asked for where output is gone.
    pub at: Offset,
    pub end: Offset,
    pub bytes: &'a [u8],
    pub is_piped: bool,
}

pub(crate) struct JournalReader {
    view: View,
    segments: Numbered,
    open: Option<(u64, File)>,
    buffer: Vec<u8>,
    switch_files: Numbered,
    /// The switches of one segment, which are whole up to the offset.
    switches: Option<(u64, Offset, Switches)>,
    /// What has turned the piped bytes up to the offset into a terminal's.
    form: (Offset, TerminalForm),
    shown: Vec<u8>,
}

impl JournalReader {
    pub(crate) fn new(folder: &Folder) -> Self {
        Self::with_view(folder, View::Whole)
    }

    pub(crate) fn with_view(folder: &Folder, view: View) -> Self {
        Self {
            view,
            segments: Numbered(folder.join(SEGMENTS_FOLDER)),
            open: None,
            buffer: Vec::new(),
            switch_files: Numbered(folder.join(SWITCHES_FOLDER)),
            switches: None,
            form: Default::default(),
            shown: Vec::new(),
        }
    }

    /// The next stretch from `from` and before `limit`. It starts at `limit` if all of that output is gone.
    pub(crate) fn read(&mut self, from: Offset, limit: Offset) -> Stretch<'_> {
        let Some((at, length, source)) = self.fill_buffer(from, limit) else {
            return Stretch { at: limit, end: limit, bytes: &[], is_piped: false };
        };
        let end = at + length as u64;
        let stored = &self.buffer[..length];
        let bytes = match (self.view, source) {
            (View::Whole, ByteSource::Terminal) => stored,
            (View::Exact(stream), _) if source == ByteSource::Pipe(stream) => stored,
            (View::Exact(_), _) => &[],
            (View::Shown(stream), _) if source != ByteSource::Pipe(stream) => &[],
            (View::Whole | View::Shown(_), _) => {
                let (formed_to, form) = &mut self.form;
                // One stream goes on across the bytes of the others.
                if self.view == View::Whole && *formed_to != at {
                    *form = TerminalForm::new();
                }
                *formed_to = end;
                self.shown.clear();
                form.feed(stored, &mut self.shown);
                &self.shown
            }
        };
        Stretch { at, end, bytes, is_piped: source != ByteSource::Terminal }
    }

    /// Whether the command whose output is `start..limit` had pipes for its streams.
    pub(crate) fn has_pipes(&mut self, start: Offset, limit: Offset) -> bool {
        let (segment, _) = locate(start);
        if self.switches(segment, limit).is_some_and(|switches| switches.has_pipe_at(place_in_segment(start))) {
            return true;
        }
        // Its start may have aged out, and then any of its bytes that are left have to tell.
        let later = segment + 1..=locate(limit).0;
        !later.is_empty() && self.file(segment).is_none() && self.has_piped_bytes(later, limit)
    }

    fn has_piped_bytes(&mut self, segments: RangeInclusive<u64>, limit: Offset) -> bool {
        let mut candidates = self.switch_files.list().into_iter().filter(|segment| segments.contains(segment));
        candidates.any(|segment| self.switches(segment, limit).is_some_and(|switches| switches.has_pipe_at(0)))
    }

    /// Reads the next bytes that have one source. Returns their offset, their number and that source.
    fn fill_buffer(&mut self, mut from: Offset, limit: Offset) -> Option<(Offset, usize, ByteSource)> {
        while from < limit {
            let (segment, at) = locate(from);
            let place = place_in_segment(from);
            let (source, next_switch) =
                self.switches(segment, limit).map_or((None, None), |known| known.span_at(place));
            let span = next_switch.map_or(SEGMENT, u64::from).min(SEGMENT) - u64::from(place);
            let Some(source) = source else {
                from = from + span;
                continue;
            };
            let wanted = (limit - from).min(CHUNK).min(span) as usize;
            let mut buffer = std::mem::take(&mut self.buffer);
            buffer.resize(buffer.len().max(wanted), 0);
            let length = self.file(segment).and_then(|file| sys::read_at(file, &mut buffer[..wanted], at).ok());
            self.buffer = buffer;
            if let Some(length @ 1..) = length {
                return Some((from, length, source));
            }
            let next = self.segments.list().into_iter().find(|&later| later > segment);
            from = next.map_or(limit, |segment| Offset(segment.saturating_mul(SEGMENT)));
        }
        None
    }

    /// The switches of `segment`, up to `limit` at least. None if they cannot be read.
    fn switches(&mut self, segment: u64, limit: Offset) -> Option<&Switches> {
        let (known_to, mut switches) = match self.switches.take() {
            Some((open, known_to, switches)) if open == segment => (Some(known_to), switches),
            _ => (None, Switches::default()),
        };
        if known_to < Some(limit) {
            switches.update(&self.switch_files.path(segment)).ok()?;
            // Old switches are removed after their segment. Opening that anew finds out whether they were.
            self.open = None;
        }
        let (_, _, switches) = self.switches.insert((segment, known_to.unwrap_or(limit).max(limit), switches));
        Some(switches)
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
            let stretch = self.read(from, limit);
            transcript.feed(stretch.bytes, &mut text);
            from = stretch.end;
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
        self.switches = None;
    }
}
