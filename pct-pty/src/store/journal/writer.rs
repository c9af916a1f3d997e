//! Appending to a journal.

use std::fs::{self, File};
use std::io::{self, Seek};

use pct_core::command::{Offset, Position};

use super::{SEGMENT, STRIDE, TABLE, encode_slot, locate, locate_slot};
use crate::store::{Folder, Numbered};
use crate::sys;

pub(crate) struct JournalWriter {
    segments: Numbered,
    open: Option<(u64, File)>,
    end: Offset,
    /// The first segment that has not been removed.
    oldest: u64,
    /// At least this many of the newest bytes are kept, and at most one segment more.
    limit: u64,
}

impl JournalWriter {
    /// Carries on at `end`, where the files end. `claimed` is where the records say that they end.
    pub(crate) fn open(folder: &Folder, end: Offset, claimed: Offset, limit: u64) -> Self {
        let segments = Numbered(folder.join("output"));
        // After a torn segment a new one is begun, so that readers go on seeing that its end is missing.
        let end = if claimed > end { Offset(claimed.0.div_ceil(SEGMENT).saturating_mul(SEGMENT)) } else { end };
        Self { oldest: segments.list().first().copied().unwrap_or(locate(end).0), segments, open: None, end, limit }
    }

    pub(crate) fn end(&self) -> Offset {
        self.end
    }

    /// Stores the start of `bytes`, up to the end of a segment at most, and returns how many were stored.
    pub(crate) fn append(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (segment, at) = locate(self.end);
        let fits = bytes.len().min((TABLE + SEGMENT - at) as usize);
        let stored = sys::write_at(self.file(segment)?, &bytes[..fits], at)?;
        self.end = self.end + stored as u64;
        if stored == 0 { Err(io::ErrorKind::WriteZero.into()) } else { Ok(stored) }
    }

    /// Fills the slots that the last append passed, which began at `from`.
    pub(crate) fn index(&mut self, from: Offset, checkpoint: Position) {
        let slots = from.0.div_ceil(STRIDE)..self.end.0.div_ceil(STRIDE);
        if let (false, Some((_, file))) = (slots.is_empty(), &self.open) {
            // A missing checkpoint only makes a reader start earlier.
            let _ =
                sys::write_at(file, &encode_slot(checkpoint).repeat(slots.clone().count()), locate_slot(slots.start).1);
        }
    }

    /// Brings back the open segment if it was deleted. Returns whether it had been.
    pub(crate) fn restore(&mut self) -> bool {
        let is_deleted = |(segment, _): &mut (u64, File)| !self.segments.path(*segment).exists();
        let Some((segment, mut deleted)) = self.open.take_if(is_deleted) else { return false };
        // What cannot be copied is reported as missing by whoever reads it.
        let _ = deleted.rewind().and_then(|()| io::copy(&mut deleted, &mut self.file(segment)?));
        true
    }

    fn file(&mut self, segment: u64) -> io::Result<&File> {
        let open = match self.open.take() {
            Some(open) if open.0 == segment => open,
            _ => {
                self.remove_oldest();
                let create =
                    || sys::private_file().read(true).write(true).create(true).open(self.segments.path(segment));
                (
                    segment,
                    create().or_else(|_| sys::create_private_dir(self.segments.folder()).and_then(|()| create()))?,
                )
            }
        };
        Ok(&self.open.insert(open).1)
    }

    fn remove_oldest(&mut self) {
        while self.oldest < locate(self.end - self.limit).0 {
            let _ = fs::remove_file(self.segments.path(self.oldest));
            self.oldest += 1;
        }
    }
}
