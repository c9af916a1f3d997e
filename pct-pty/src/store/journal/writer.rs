//! Appending to a journal.

use std::fs::File;
use std::io::{self, Seek};

use pct_core::command::{Offset, Position};

use super::sources::{SWITCH_BYTES, encode_switch};
use super::{ByteSource, SEGMENT, SEGMENTS_FOLDER, STRIDE, SWITCHES_FOLDER, TABLE};
use super::{encode_slot, locate, locate_slot, place_in_segment};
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
    switch_files: Numbered,
    /// The file of switches that was written last.
    switches: Option<SwitchFile>,
}

struct SwitchFile {
    segment: u64,
    file: File,
    length: u64,
    /// What its last switch says, if that is known.
    source: Option<ByteSource>,
}

impl JournalWriter {
    /// Carries on at `end`, where the files end. `claimed` is where the records say that they end.
    pub(crate) fn open(folder: &Folder, end: Offset, claimed: Offset, limit: u64) -> Self {
        let segments = Numbered(folder.join(SEGMENTS_FOLDER));
        // After a torn segment a new one is begun, so that readers go on seeing that its end is missing.
        let end = if claimed > end { Offset(claimed.0.div_ceil(SEGMENT).saturating_mul(SEGMENT)) } else { end };
        let (segment, _) = locate(end);
        let oldest = segments.list().first().copied().unwrap_or(segment);
        let switch_files = Numbered(folder.join(SWITCHES_FOLDER));
        // The last server may have died while a pipe was the source.
        let switches = sys::private_file().read(true).write(true).open(switch_files.path(segment));
        let switches = switches.and_then(|file| SwitchFile::new(segment, file)).ok();
        Self { segments, open: None, end, oldest, limit, switch_files, switches }
    }

    pub(crate) fn end(&self) -> Offset {
        self.end
    }

    /// Stores the start of `bytes`, up to the end of a segment at most, and returns how many were stored.
    pub(crate) fn append(&mut self, bytes: &[u8], source: ByteSource) -> io::Result<usize> {
        self.switch_to(source)?;
        let (segment, at) = locate(self.end);
        let fits = bytes.len().min((TABLE + SEGMENT - at) as usize);
        let stored = sys::write_at(self.file(segment)?, &bytes[..fits], at)?;
        self.end = self.end + stored as u64;
        if stored == 0 { Err(io::ErrorKind::WriteZero.into()) } else { Ok(stored) }
    }

    /// Says that the next bytes are from `source`.
    pub(crate) fn switch_to(&mut self, source: ByteSource) -> io::Result<()> {
        let (segment, _) = locate(self.end);
        self.switches.take_if(|switches| switches.segment != segment);
        let switches = match &mut self.switches {
            Some(switches) if switches.source == Some(source) => return Ok(()),
            None if source == ByteSource::Terminal => return Ok(()),
            Some(switches) => switches,
            None => self.switches.insert(SwitchFile::new(segment, open_numbered(&self.switch_files, segment)?)?),
        };
        let switch = encode_switch(place_in_segment(self.end), source);
        if sys::write_at(&switches.file, &switch, switches.length)? < SWITCH_BYTES {
            return Err(io::ErrorKind::WriteZero.into());
        }
        switches.length += SWITCH_BYTES as u64;
        switches.source = Some(source);
        Ok(())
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
        if let Some(switches) = &mut self.switches
            && !self.switch_files.path(switches.segment).exists()
            && let Err(cause) = switches.copy_back(&self.switch_files)
        {
            tracing::warn!("the journal's list of streams was deleted, and cannot be brought back: {cause}");
        }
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
        open_numbered(&self.segments, segment)
    }

    fn remove_oldest(&mut self) {
        while self.oldest < locate(self.end - self.limit).0 {
            remove_old(&self.segments.path(self.oldest));
            remove_old(&self.switch_files.path(self.oldest));
            self.oldest += 1;
        }
    }
}

impl SwitchFile {
    /// Carries on after the whole switches in `file`.
    fn new(segment: u64, file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        Ok(Self { segment, file, length: length - length % SWITCH_BYTES as u64, source: None })
    }

    fn copy_back(&mut self, files: &Numbered) -> io::Result<()> {
        let mut copy = open_numbered(files, self.segment)?;
        self.file.rewind()?;
        io::copy(&mut self.file, &mut copy)?;
        self.file = copy;
        Ok(())
    }
}

/// Opens a file to write, and makes it and its folder if they are missing.
fn open_numbered(files: &Numbered, number: u64) -> io::Result<File> {
    let path = files.path(number);
    let open = || sys::private_file().read(true).write(true).create(true).open(&path);
    if let Ok(file) = open() {
        return Ok(file);
    }
    sys::create_private_dir(files.folder())?;
    open()
}
