//! A live session's commands. The newest are in memory too, so results stay right when the disk is full.

use std::borrow::Cow;
use std::collections::VecDeque;

use pct_core::Error;
use pct_core::command::{CommandId, Record, Submission};

use super::files::SessionFiles;
use crate::store::{self, Archive, Change, EventKind, RecordWriter, Records};

const RECENT_COMMANDS: usize = 32;
const RECENT_BYTES: usize = 256 << 10;

pub(super) struct Ledger {
    records: Records,
    writer: RecordWriter,
    /// The newest commands, and every one that has not ended.
    recent: VecDeque<Record>,
    last_changed: Option<CommandId>,
    /// Whether a write has failed, so that memory may know more than the disk.
    is_ahead: bool,
}

impl Ledger {
    /// Carries on after the commands in `archive`, and records those that never ended as lost.
    pub(super) fn open(archive: &Archive<'_>, files: &mut SessionFiles) -> Self {
        let records = Records::new(archive.folder);
        let mut writer = RecordWriter::new(records.clone());
        let mut recent = VecDeque::from_iter(archive.newest.last().cloned());
        for record in archive.newest.iter().filter(|record| record.ending.is_none()) {
            let ended = Change::Ended(archive.lost_ending(record));
            // Without that line, readers still find that the command was lost.
            if let Err(cause) = writer.append(record.id, &ended) {
                tracing::warn!("cannot record command {} as lost: {cause}", record.id);
            }
            files.record_event(Some(record.id), EventKind::Ended { exit_code: None });
            if let Some(last) = recent.back_mut()
                && last.id == record.id
            {
                ended.apply(last);
            }
        }
        Self { records, writer, recent, last_changed: None, is_ahead: false }
    }

    pub(super) fn add(&mut self, id: CommandId, submission: Submission) {
        self.save(id, &Change::Submitted(submission.clone()));
        self.forget_old();
        self.recent.push_back(Record { id, submission, start: None, ending: None });
    }

    pub(super) fn change(&mut self, id: CommandId, change: &Change) {
        self.save(id, change);
        if let Some(record) = self.recent.iter_mut().rfind(|record| record.id == id) {
            change.apply(record);
        }
    }

    /// The command, if it is in memory. One that has not ended always is.
    pub(super) fn recent(&self, id: CommandId) -> Option<&Record> {
        self.recent.iter().rfind(|record| record.id == id)
    }

    pub(super) fn find(&self, id: CommandId) -> Result<Cow<'_, Record>, Error> {
        if let Some(record) = self.recent(id) {
            return Ok(Cow::Borrowed(record));
        }
        let mut record = self.records.find(id).ok_or_else(|| store::no_command(Some(id)))?;
        if record.ending.is_none() {
            // It is not in memory, so it has ended, and its last line is damaged.
            record.ending = Some(self.records.lost_ending(&record, record.start.unwrap_or_default()));
        }
        Ok(Cow::Owned(record))
    }

    pub(super) fn unfinished(&self) -> Vec<CommandId> {
        self.recent.iter().filter(|record| record.ending.is_none()).map(|record| record.id).collect()
    }

    /// The newest command, or the one that it ran inside if that ended later.
    pub(super) fn latest(&self) -> Option<CommandId> {
        self.last_changed.or(self.recent.back().map(|record| record.id))
    }

    /// Writes again what memory has, if the disk has refused or lost it.
    pub(super) fn restore(&mut self) {
        if !self.is_ahead && self.writer.is_intact() {
            return;
        }
        self.writer = RecordWriter::new(self.records.clone());
        self.is_ahead = self.write_unsaved().is_err();
    }

    fn write_unsaved(&mut self) -> std::io::Result<()> {
        for record in &self.recent {
            if self.records.find(record.id).as_ref() == Some(record) {
                continue;
            }
            self.writer.append(record.id, &Change::Submitted(record.submission.clone()))?;
            if let Some(start) = record.start {
                self.writer.append(record.id, &Change::Began(start))?;
            }
            if let Some(ending) = &record.ending {
                self.writer.append(record.id, &Change::Ended(ending.clone()))?;
            }
        }
        Ok(())
    }

    fn save(&mut self, id: CommandId, change: &Change) {
        self.last_changed = Some(id);
        // After a failure, `restore` writes the lines in their order.
        if !self.is_ahead
            && let Err(cause) = self.writer.append(id, change)
        {
            tracing::warn!("cannot record command {id}, so records are kept in memory for now: {cause}");
            self.is_ahead = true;
        }
    }

    /// Drops the ended commands that are past the limits on memory.
    fn forget_old(&mut self) {
        let mut oldest_kept = None;
        let mut bytes = 0;
        for record in self.recent.iter().rev().take(RECENT_COMMANDS) {
            bytes += record.submission.command.len();
            if bytes > RECENT_BYTES {
                break;
            }
            oldest_kept = Some(record.id);
        }
        self.recent.retain(|record| record.ending.is_none() || oldest_kept.is_some_and(|oldest| record.id >= oldest));
    }
}
