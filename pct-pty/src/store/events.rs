//! What has happened in a session: a numbered line for each start, end, question and resize, in pages beside the journal.

use std::io;

use pct_core::Size;
use pct_core::command::{CommandId, Timestamp};
use serde::{Deserialize, Serialize};

use super::lines::{self, Appender};
use super::{Folder, Numbered};
use crate::sys;

const EVENTS_PER_PAGE: u64 = 512;
/// Older pages are removed.
const KEPT_PAGES: u64 = 32;

/// Something that has happened in a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SessionEvent {
    /// Its number in the session, from 1. Numbers go on after a restart, and one that could not be stored is missing.
    pub number: u64,
    /// When it happened.
    #[serde(rename = "atMs")]
    pub at: Timestamp,
    /// The command that it is about, if it is about one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<CommandId>,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What a [`SessionEvent`] tells.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum EventKind {
    /// The shell has started the command. One that never ran has only its end.
    Started,
    /// The command has ended.
    #[non_exhaustive]
    Ended {
        /// Its exit code, or none if it was lost.
        exit_code: Option<i32>,
    },
    /// The command was found waiting for input.
    #[non_exhaustive]
    Question {
        /// The cursor's line, up to the cursor.
        prompt: String,
        /// Whether the terminal collects a line without showing it.
        secret: bool,
    },
    /// The terminal has changed its size.
    #[non_exhaustive]
    Resized {
        /// The new size.
        size: Size,
    },
    /// A later version of pct has stored something that this one does not know.
    #[serde(other)]
    Unknown,
}

/// The stored events with a number above `after`, oldest first.
pub(crate) fn read_events(folder: &Folder, after: u64) -> Vec<SessionEvent> {
    let pages = pages(folder);
    let mut events = Vec::new();
    for page in pages.list().into_iter().filter(|&page| page >= page_of(after)) {
        lines::for_each(&pages.path(page), |line| events.extend(lines::decode::<SessionEvent>(line)));
    }
    events.retain(|event| event.number > after);
    events
}

pub(crate) struct EventWriter {
    pages: Numbered,
    open: Option<(u64, Appender)>,
    last_number: u64,
    /// Whether the last write failed. Only the first of a series is logged.
    is_failing: bool,
}

impl EventWriter {
    /// Carries on after the stored events.
    pub(crate) fn open(folder: &Folder) -> Self {
        let pages = pages(folder);
        let mut last_number = 0;
        if let Some(&page) = pages.list().last() {
            last_number = page.saturating_mul(EVENTS_PER_PAGE);
            // A damaged line has used up a number too.
            lines::for_each(&pages.path(page), |line| {
                let event = lines::decode::<SessionEvent>(line);
                last_number = event.map_or(last_number.saturating_add(1), |event| event.number);
            });
        }
        Self { pages, open: None, last_number, is_failing: false }
    }

    /// Stores an event. On a full disk the session goes on without it.
    pub(crate) fn append(&mut self, id: Option<CommandId>, kind: EventKind) {
        self.last_number = self.last_number.saturating_add(1);
        let result = self.write(&SessionEvent { number: self.last_number, at: super::now(), id, kind });
        if let Err(cause) = &result
            && !self.is_failing
        {
            tracing::warn!("cannot store events: {cause}");
        }
        self.is_failing = result.is_err();
    }

    /// Looks the page up again, since it may have been deleted.
    pub(crate) fn reopen(&mut self) {
        self.open = None;
    }

    fn write(&mut self, event: &SessionEvent) -> io::Result<()> {
        let page = page_of(event.number);
        if let Some((open, file)) = &mut self.open
            && *open == page
        {
            return file.append(event);
        }
        sys::create_private_dir(self.pages.folder())?;
        for old in self.pages.list().into_iter().filter(|old| old.saturating_add(KEPT_PAGES) <= page) {
            super::remove_old(&self.pages.path(old));
        }
        let (_, file) = self.open.insert((page, Appender::open(&self.pages.path(page))?));
        file.append(event)
    }
}

fn pages(folder: &Folder) -> Numbered {
    Numbered(folder.join("events"))
}

fn page_of(number: u64) -> u64 {
    number / EVENTS_PER_PAGE
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn numbers(folder: &Folder, after: u64) -> Vec<u64> {
        read_events(folder, after).iter().map(|event| event.number).collect()
    }

    #[test]
    fn only_the_newest_pages_are_kept() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::new(scratch.path().to_owned());
        let mut writer = EventWriter::open(&folder);
        let last = (KEPT_PAGES + 2) * EVENTS_PER_PAGE;
        for _ in 0..last {
            writer.append(None, EventKind::Started);
        }
        assert_eq!(numbers(&folder, 0), Vec::from_iter(3 * EVENTS_PER_PAGE..=last));
        assert_eq!(numbers(&folder, last - 2), [last - 1, last]);
    }

    #[test]
    fn a_torn_event_keeps_its_number_and_a_later_kind_is_read_as_unknown() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::new(scratch.path().to_owned());
        EventWriter::open(&folder).append(None, EventKind::Started);
        let page = pages(&folder).path(0);
        let mut content = fs::read(&page).unwrap();
        content.extend(lines::encode(&serde_json::json!({ "number": 2, "atMs": 1, "type": "later", "job": "web" })));
        content.extend(b"01234567 {\"number\":3,");
        fs::write(&page, content).unwrap();

        EventWriter::open(&folder).append(None, EventKind::Started);
        assert_eq!(numbers(&folder, 0), [1, 2, 4]);
        assert_eq!(read_events(&folder, 1)[0].kind, EventKind::Unknown);
    }
}
