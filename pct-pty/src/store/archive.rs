//! A session that has no server, read straight from its files.

use std::path::PathBuf;

use pct_core::command::{CommandId, Ending, Position, Record};
use pct_core::wire::{Found, Progress, Request, Response, Status, Watch};
use pct_core::{Error, ErrorCode, Remedy, SessionName};

use super::{Folder, JournalReader, Masks, Records, StoredSession};
use crate::message::{AnyRequest, LaterRequest, PipeRequest};

pub(crate) struct Archive<'a> {
    pub folder: &'a Folder,
    pub session: StoredSession,
    /// The newest commands, in order, as they were recorded.
    pub newest: Vec<Record>,
    /// Where the journal's files end.
    pub end: Position,
    records: Records,
}

impl<'a> Archive<'a> {
    pub(crate) fn open(folder: &'a Folder) -> Self {
        let records = Records::new(folder);
        let newest = records.newest();
        let size = newest.last().map(|record| record.submission.size).unwrap_or_default();
        let end = JournalReader::new(folder).end(size);
        Self { folder, session: StoredSession::read(folder).unwrap_or_default(), newest, end, records }
    }

    /// Whether a server was here, and was not ended on purpose.
    pub(crate) fn has_crashed(&self) -> bool {
        self.session.ended_at.is_none() && !self.session.spec.program.as_os_str().is_empty()
    }

    /// The shell's last known directory.
    pub(crate) fn cwd(&self) -> PathBuf {
        let endings = self.newest.iter().filter_map(|record| record.ending.as_ref());
        let of_last_server = endings.filter(|ending| ending.at >= self.session.started_at);
        match of_last_server.max_by_key(|ending| ending.end.offset) {
            Some(last) => PathBuf::from(&last.cwd),
            None => self.session.spec.dir.clone(),
        }
    }

    /// The last place in the journal that a record names. It is past [`end`](Self::end) if the journal is torn.
    pub(crate) fn recorded_end(&self) -> Position {
        let starts = self.newest.iter().filter_map(|record| record.start);
        let ends = self.newest.iter().filter_map(|record| Some(record.ending.as_ref()?.end));
        starts.chain(ends).max_by_key(|position| (position.offset, position.line)).unwrap_or_default()
    }

    pub(crate) fn next_id(&self) -> CommandId {
        self.records.next_id()
    }

    /// The ending of a command that has none on record.
    pub(crate) fn lost_ending(&self, record: &Record) -> Ending {
        self.records.lost_ending(record, self.end)
    }

    /// Answers what a server would, where that needs no shell.
    pub(crate) fn answer(&self, name: &SessionName, request: &AnyRequest) -> Result<Response, Error> {
        match request {
            AnyRequest::First(Request::Find { id }) => {
                let found = Found { record: self.find(*id)?, journal: self.end, prompt: None, secrets: self.secrets() };
                Ok(Response::Found(Box::new(found)))
            }
            AnyRequest::First(Request::Watch(watch))
            | AnyRequest::Later(LaterRequest::Pipes(PipeRequest::Watch(watch))) => {
                self.progress(watch).map(Response::Progress)
            }
            AnyRequest::First(Request::Status { .. }) => Ok(Response::Status(Box::new(self.status()))),
            _ => {
                if let Some(job) = self.session.spec.job()
                    && matches!(request, AnyRequest::First(Request::Input { .. } | Request::Stop { .. }))
                {
                    return Err(super::job_is_not_running(job));
                }
                let message = format!("the session {name} has ended");
                Err(Error::with_remedy(ErrorCode::NoSession, message, Remedy::StartAgainOrReadLog))
            }
        }
    }

    fn progress(&self, watch: &Watch) -> Result<Progress, Error> {
        let secrets = self.secrets();
        let mut progress = Progress {
            start: Some(Position::default()),
            ending: Some(Ending { end: self.end, ..Ending::default() }),
            available: self.end.offset,
            prompt: None,
            output_missing: false,
            secrets: (secrets.len() > watch.secrets_known).then_some(secrets),
        };
        if watch.id.is_some() {
            let record = self.find(watch.id)?;
            progress.start = record.start;
            progress.ending = record.ending;
        }
        Ok(progress)
    }

    fn status(&self) -> Status {
        Status {
            shell: self.session.spec.program.to_string_lossy().into_owned(),
            cwd: self.cwd().to_string_lossy().into_owned(),
            latest: self.find(None).ok(),
            active_at: self.session.ended_at.unwrap_or_default(),
            journal: self.end,
            secrets: self.secrets(),
            ..Status::default()
        }
    }

    /// The command `id`, or else the newest.
    fn find(&self, id: Option<CommandId>) -> Result<Record, Error> {
        let record = match id {
            Some(id) => self.records.find(id),
            None => self.newest.last().cloned(),
        };
        let mut record = record.ok_or_else(|| super::no_command(id))?;
        if record.ending.is_none() {
            record.ending = Some(self.lost_ending(&record));
        }
        Ok(record)
    }

    fn secrets(&self) -> Vec<String> {
        Masks::open(self.folder).values()
    }
}
