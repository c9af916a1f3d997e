//! A session that has no server, read straight from its files.

use pct_core::command::{CommandId, Ending, Position, Record};
use pct_core::wire::{Found, Progress, Request, Response, Status};
use pct_core::{Error, ErrorCode, SessionName};

use super::{Folder, JournalReader, Masks, Meta, Records};
use crate::message::Call;

pub(crate) struct Archive<'a> {
    folder: &'a Folder,
    records: Records,
    pub meta: Meta,
    /// The newest commands, in order, as they were recorded.
    pub newest: Vec<Record>,
    /// Where the journal's files end.
    pub end: Position,
}

impl<'a> Archive<'a> {
    pub(crate) fn open(folder: &'a Folder) -> Self {
        let records = Records::new(folder);
        let newest = records.newest();
        let size = newest.last().map(|record| record.submission.size).unwrap_or_default();
        let end = JournalReader::new(folder).end(size);
        Self { folder, records, meta: Meta::read(folder).unwrap_or_default(), newest, end }
    }

    /// Whether a server was here, and was not ended on purpose.
    pub(crate) fn has_crashed(&self) -> bool {
        self.meta.ended_at.is_none() && !self.meta.shell.is_empty()
    }

    /// The shell's last known directory.
    pub(crate) fn cwd(&self) -> &str {
        let endings = self.newest.iter().filter_map(|record| record.ending.as_ref());
        let last = endings.filter(|ending| ending.at >= self.meta.started_at).max_by_key(|ending| ending.end.offset);
        last.map_or(&self.meta.dir, |ending| &ending.cwd)
    }

    /// The ending of a command that has none on record.
    pub(crate) fn lose(&self, record: &Record) -> Ending {
        self.records.lose(record, self.end)
    }

    /// Answers what a server would, where that needs no shell.
    pub(crate) fn answer(&self, name: &SessionName, call: &Call) -> Result<Response, Error> {
        let secrets = Masks::open(self.folder).values();
        Ok(match *call {
            Call::First(Request::Find { id }) => {
                Response::Found(Box::new(Found { record: self.find(id)?, journal: self.end, prompt: None, secrets }))
            }
            Call::First(Request::Watch(watch)) => {
                let whole = || (Some(Position::default()), Some(Ending { end: self.end, ..Ending::default() }));
                let record = watch.id.map(|id| self.find(Some(id))).transpose()?;
                let (start, ending) = record.map_or_else(whole, |record| (record.start, record.ending));
                let secrets = (secrets.len() > watch.secrets_known).then_some(secrets);
                Response::Progress(Progress {
                    start,
                    ending,
                    available: self.end.offset,
                    prompt: None,
                    output_missing: false,
                    secrets,
                })
            }
            Call::First(Request::Status { .. }) => Response::Status(Box::new(Status {
                shell: self.meta.shell.clone(),
                cwd: self.cwd().to_owned(),
                latest: self.find(None).ok(),
                active_at: self.meta.ended_at.unwrap_or_default(),
                journal: self.end,
                secrets,
                ..Status::default()
            })),
            _ => {
                let hint = "`pct start` starts it again, and `pct log` still shows its output";
                return Err(Error::new(ErrorCode::NoSession, format!("the session {name} has ended"), hint));
            }
        })
    }

    fn find(&self, id: Option<CommandId>) -> Result<Record, Error> {
        let record = id.map_or_else(|| self.newest.last().cloned(), |id| self.records.find(id));
        let mut record = record.ok_or_else(|| super::no_command(id))?;
        record.ending = record.ending.take().or_else(|| Some(self.lose(&record)));
        Ok(record)
    }
}
