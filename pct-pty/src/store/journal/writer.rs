//! Appending to a journal.

use std::fs::File;
use std::io::{self, Seek};

use pct_core::command::{Offset, Position};

use super::{SEGMENT, STRIDE, TABLE, encode_slot, locate, locate_slot};
use crate::store::{Folder, Numbered, remove_old};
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
        if slots.is_empty() {
            return;
        }
        let Some((_, file)) = &self.open else { return };
        let (_, at) = locate_slot(slots.start);
        if let Err(cause) = sys::write_at(file, &encode_slot(checkpoint).repeat(slots.count()), at) {
            // A missing checkpoint only makes a reader start earlier.
            tracing::warn!("cannot store a checkpoint: {cause}");
        }
    }

    /// Brings back the open segment if it was deleted. Returns whether it had been.
    pub(crate) fn restore(&mut self) -> bool {
        let is_deleted = |(segment, _): &mut (u64, File)| !self.segments.path(*segment).exists();
        let Some((segment, deleted)) = self.open.take_if(is_deleted) else { return false };
        match self.copy_back(segment, deleted) {
            Ok(()) => tracing::warn!("the journal was deleted, and its newest part has been brought back"),
            // Whoever reads that part reports it as missing.
            Err(cause) => tracing::warn!("the journal was deleted, and cannot be brought back: {cause}"),
        }
        true
    }

    fn copy_back(&mut self, segment: u64, mut deleted: File) -> io::Result<()> {
        deleted.rewind()?;
        io::copy(&mut deleted, &mut self.file(segment)?)?;
        Ok(())
    }

    fn file(&mut self, segment: u64) -> io::Result<&File> {
        let file = match self.open.take() {
            Some((open, file)) if open == segment => file,
            _ => self.create(segment)?,
        };
        let (_, file) = self.open.insert((segment, file));
        Ok(file)
    }

    fn create(&mut self, segment: u64) -> io::Result<File> {
        self.remove_oldest();
        let path = self.segments.path(segment);
        let open = || sys::private_file().read(true).write(true).create(true).open(&path);
        if let Ok(file) = open() {
            return Ok(file);
        }
        sys::create_private_dir(self.segments.folder())?;
        open()
    }

    fn remove_oldest(&mut self) {
        while self.oldest < locate(self.end - self.limit).0 {
            remove_old(&self.segments.path(self.oldest));
            self.oldest += 1;
        }
    }
}
