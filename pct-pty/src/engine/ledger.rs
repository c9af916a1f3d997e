//! A live session's commands. The newest are in memory too, so results stay right when the disk is full.

use std::borrow::Cow;
use std::collections::VecDeque;

use pct_core::Error;
use pct_core::command::{CommandId, Record, Submission};

use crate::store::{self, Archive, Change, Folder, RecordWriter, Records};

const RECENT_COMMANDS: usize = 32;
const RECENT_BYTES: usize = 256 << 10;

pub(super) struct Ledger {
    records: Records,
    writer: RecordWriter,
    recent: VecDeque<Record>,
    next: CommandId,
    last_changed: Option<CommandId>,
    /// Whether a write has failed, so that memory may know more than the disk.
    is_ahead: bool,
}

impl Ledger {
    /// Carries on after the commands in `archive`, and records those that never ended as lost.
    pub(super) fn open(folder: &Folder, archive: &Archive<'_>) -> Self {
        let records = Records::new(folder);
        let mut writer = RecordWriter::new(records.clone());
        let next = records.next_id();
        let mut last = None;
        for record in &archive.newest {
            let last = last.insert(record.clone());
            if record.ending.is_none() {
                let ended = Change::Ended(archive.lose(record));
                let _ = writer.append(record.id, &ended);
                ended.apply(last);
            }
        }
        Self { records, writer, recent: last.into_iter().collect(), next, last_changed: None, is_ahead: false }
    }

    pub(super) fn add(&mut self, submission: Submission) -> CommandId {
        let id = self.next;
        self.next = id.next();
        self.save(id, &Change::Submitted(submission.clone()));
        let mut bytes = 0;
        let fitting = self.recent.iter().rev().take(RECENT_COMMANDS).take_while(|record| {
            bytes += record.submission.command.len();
            bytes <= RECENT_BYTES
        });
        let oldest_kept = fitting.last().map_or(id, |record| record.id);
        self.recent.retain(|record| record.id >= oldest_kept || record.ending.is_none());
        self.recent.push_back(Record { id, submission, start: None, ending: None });
        id
    }

    pub(super) fn change(&mut self, id: CommandId, change: &Change) {
        self.save(id, change);
        self.recent.iter_mut().filter(|record| record.id == id).for_each(|record| change.apply(record));
    }

    pub(super) fn find(&self, id: CommandId) -> Result<Cow<'_, Record>, Error> {
        if let Some(record) = self.recent.iter().rfind(|record| record.id == id) {
            return Ok(Cow::Borrowed(record));
        }
        let mut record = self.records.find(id).ok_or_else(|| store::no_command(Some(id)))?;
        // Every unfinished command is in memory, so this one's last line is damaged.
        record.ending =
            record.ending.take().or_else(|| Some(self.records.lose(&record, record.start.unwrap_or_default())));
        Ok(Cow::Owned(record))
    }

    pub(super) fn has_ended(&self, id: CommandId) -> bool {
        self.recent.iter().all(|record| record.id != id || record.ending.is_some())
    }

    pub(super) fn unfinished(&self) -> Vec<CommandId> {
        self.recent.iter().filter(|record| record.ending.is_none()).map(|record| record.id).collect()
    }

    pub(super) fn next_id(&self) -> CommandId {
        self.next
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
        let unsaved = self.recent.iter().filter(|record| self.records.find(record.id).as_ref() != Some(record));
        let mut changes = unsaved.flat_map(|record| {
            let submitted = Some(Change::Submitted(record.submission.clone()));
            let changes = [submitted, record.start.map(Change::Began), record.ending.clone().map(Change::Ended)];
            changes.into_iter().flatten().map(|change| (record.id, change))
        });
        self.is_ahead = !changes.all(|(id, change)| self.writer.append(id, &change).is_ok());
    }

    fn save(&mut self, id: CommandId, change: &Change) {
        self.last_changed = Some(id);
        self.is_ahead = self.is_ahead || self.writer.append(id, change).is_err();
    }
}
