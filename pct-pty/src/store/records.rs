//! The commands of a session: a line for each step in a command's life, in pages of a few hundred commands, so that
//! finding one reads one small file.

use std::collections::BTreeMap;
use std::{fs, io};

use pct_core::command::{CommandId, Ending, Position, Record, Submission};
use serde::{Deserialize, Serialize};

use super::lines::{self, Appender};
use super::{Folder, Numbered};
use crate::sys;

const COMMANDS_PER_PAGE: u64 = 256;
/// The oldest pages go when all together are larger.
const MAX_BYTES: u64 = 64 << 20;

/// One step in a command's life.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Change {
    Submitted(Submission),
    Began(Position),
    Ended(Ending),
}

#[derive(Serialize, Deserialize)]
struct Entry<C> {
    id: CommandId,
    change: C,
}

/// What was read from one file.
struct Page {
    records: BTreeMap<CommandId, Record>,
    /// The number of damaged lines.
    damaged: usize,
}

#[derive(Clone)]
pub(crate) struct Records(Numbered);

impl Records {
    pub(crate) fn new(folder: &Folder) -> Self {
        Self(Numbered(folder.join("commands")))
    }

    pub(crate) fn find(&self, id: CommandId) -> Option<Record> {
        let wanted = format!("{{\"id\":{id},");
        self.read_page(page_of(id), |line| lines::starts_with(line, &wanted)).records.remove(&id)
    }

    /// The newest commands, from the last two pages, in order.
    pub(crate) fn newest(&self) -> Vec<Record> {
        let pages = self.0.list();
        let last_two = &pages[pages.len().saturating_sub(2)..];
        last_two.iter().flat_map(|&page| self.read_page(page, |_| true).records.into_values()).collect()
    }

    /// Visits every command in order. Returns the number of damaged lines.
    pub(crate) fn for_each(&self, mut visit: impl FnMut(Record)) -> usize {
        let mut damaged = 0;
        for page in self.0.list() {
            let page = self.read_page(page, |_| true);
            for record in page.records.into_values() {
                visit(record);
            }
            damaged += page.damaged;
        }
        damaged
    }

    /// The ending of a command that has none on record. Its output runs to the next command, or else to `end`.
    pub(crate) fn lost_ending(&self, record: &Record, end: Position) -> Ending {
        Ending {
            end: self.find(record.id.next()).and_then(|next| next.start).unwrap_or(end),
            cwd: record.submission.cwd.clone(),
            at: record.submission.at,
            note: Some("its end is not on record: the session's server died under it, or the record is damaged".into()),
            ..Ending::default()
        }
    }

    /// The first id that has never been used, even by a command whose lines are damaged.
    pub(crate) fn next_id(&self) -> CommandId {
        let Some(&page) = self.0.list().last() else { return CommandId::FIRST };
        let Page { records, damaged } = self.read_page(page, |_| true);
        let last = records.keys().next_back().map_or(page.saturating_mul(COMMANDS_PER_PAGE), |id| id.get());
        CommandId::new(last.saturating_add(damaged.min(COMMANDS_PER_PAGE as usize) as u64)).next()
    }

    fn read_page(&self, page: u64, wanted: impl Fn(&[u8]) -> bool) -> Page {
        let mut records = BTreeMap::new();
        let mut damaged = 0;
        lines::for_each(&self.0.path(page), |line| {
            if !wanted(line) {
                return;
            }
            match lines::decode(line) {
                Some(Entry { id, change: Change::Submitted(submission) }) => {
                    records.insert(id, Record { id, submission, start: None, ending: None });
                }
                Some(Entry { id, change }) => {
                    if let Some(record) = records.get_mut(&id) {
                        change.apply(record);
                    }
                }
                None => damaged += 1,
            }
        });
        Page { records, damaged }
    }

    fn remove_oldest(&self) {
        let mut bytes = 0;
        for (age, page) in self.0.list().into_iter().rev().enumerate() {
            let path = self.0.path(page);
            if bytes > MAX_BYTES && age > 1 {
                super::remove_old(&path);
            }
            bytes += fs::metadata(&path).map_or(0, |file| file.len());
        }
    }
}

impl Change {
    pub(crate) fn apply(&self, record: &mut Record) {
        match self {
            Self::Submitted(submission) => record.submission = submission.clone(),
            Self::Began(start) => record.start = Some(*start),
            Self::Ended(ending) => record.ending = Some(ending.clone()),
        }
    }
}

pub(crate) struct RecordWriter {
    records: Records,
    open: Option<(u64, Appender)>,
}

impl RecordWriter {
    pub(crate) fn new(records: Records) -> Self {
        Self { records, open: None }
    }

    /// Whether the page that it writes to is still there.
    pub(crate) fn is_intact(&self) -> bool {
        self.open.as_ref().is_none_or(|(page, _)| self.records.0.path(*page).exists())
    }

    pub(crate) fn append(&mut self, id: CommandId, change: &Change) -> io::Result<()> {
        let page = page_of(id);
        let entry = Entry { id, change };
        if let Some((open, file)) = &mut self.open
            && *open == page
        {
            return file.append(&entry);
        }
        sys::create_private_dir(self.records.0.folder())?;
        self.records.remove_oldest();
        let (_, file) = self.open.insert((page, Appender::open(&self.records.0.path(page))?));
        file.append(&entry)
    }
}

fn page_of(id: CommandId) -> u64 {
    id.get() / COMMANDS_PER_PAGE
}
