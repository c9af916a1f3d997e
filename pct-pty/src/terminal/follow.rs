//! Reading a command's output from the journal while waiting for more.

mod raw;

pub use raw::RawFollow;

use std::time::{Duration, Instant};

use pct_core::command::{Cursor, Offset, Position, Record, State};
use pct_core::excerpt::Excerpt;
use pct_core::output::Reader;
use pct_core::shell::Dialect;
use pct_core::wire::{Found, Request, Response, Watch};
use pct_core::{Error, Size};

use super::log::Filter;
use super::outcome::masked;
use super::requests::milliseconds;
use super::until::Until;
use super::{Outcome, Summary, Terminal, Wait, secrets_from, wrong_answer};
use crate::store::{JournalReader, Resizes};

/// Reading starts this far before the wanted text, so that a private key that began earlier is still masked.
const LEAD_IN: u64 = 16 << 10;
/// Input has had its effect when nothing follows for this long.
const QUIET: Duration = Duration::from_secs(1);
/// After input, a command that is never quiet is waited for this long, unless the caller says otherwise.
const RESTLESS: Duration = Duration::from_secs(15);

/// What a [`Follow`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// More output. A line that was given is never taken back.
    Output(String),
    /// The wait is over. This comes last.
    Finished(Box<Summary>),
}

/// Which part of the journal to read.
#[derive(Default)]
pub(super) struct Scope {
    /// All that the session showed, and not one command's output.
    pub whole_session: bool,
    pub since: Option<Offset>,
    /// Whether to stop at what was there at the start.
    pub stored_only: bool,
    pub after_input: bool,
    pub filter: Option<Filter>,
}

/// A wait in progress. Iterate over it for the output as it comes, or take its [`outcome`](Self::outcome).
#[must_use]
pub struct Follow {
    terminal: Terminal,
    record: Record,
    scope: Scope,
    wait: Wait,
    until: Option<Until>,
    deadline: Option<Instant>,
    journal: JournalReader,
    resizes: Resizes,
    secrets: Vec<String>,
    /// Where the wanted output starts, once it has.
    start: Option<Position>,
    /// How far the journal may be read.
    limit: Offset,
    /// Whether nothing past the limit will be waited for.
    is_last_round: bool,
    reading: Option<Reading>,
    last_output_at: Instant,
    prompt: Option<String>,
    /// What had happened beside the command when the wait ended, if it still ran.
    notes: Vec<String>,
    matched: bool,
    output_missing: bool,
    stage: Stage,
}

struct Reading {
    reader: Reader,
    at: Offset,
    /// The lines of the output before the first that is given.
    lines_before: u64,
    /// Whether text was given, and so masked with the secrets that were known then.
    has_given: bool,
    /// Whether the reader may hold finished lines back, as part of a display that is being redrawn.
    may_hold_lines: bool,
}

impl Reading {
    /// Reads the `bytes` that start at `at`, each at the size that the terminal had when it was written.
    fn feed(&mut self, at: Offset, bytes: &[u8], resizes: &mut Resizes, out: &mut String) {
        let unread = self.at..at + bytes.len() as u64;
        let mut fed = 0;
        for resize in resizes.all().iter().filter(|resize| unread.contains(&resize.offset)) {
            let before = ((resize.offset - at) as usize).max(fed);
            self.reader.feed(&bytes[fed..before], out);
            self.reader.resize(resize.to);
            fed = before;
        }
        self.reader.feed(&bytes[fed..], out);
        self.at = unread.end;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Reading { lines: u64, is_line_open: bool },
    Over { lines: u64 },
    Reported,
}

/// What one step did.
enum Step {
    Went,
    /// Text that was given may be wrong: it holds a secret that is only now known, or lies past the end.
    Outdated,
    Finished,
}

impl Follow {
    pub(super) fn new(
        terminal: &Terminal,
        found: Found,
        scope: Scope,
        wait: &Wait,
        until: Option<Until>,
        began: Instant,
    ) -> Self {
        let Found { record, journal, prompt, secrets } = found;
        let own_end = record.ending.as_ref().filter(|_| !scope.whole_session).map(|ending| ending.end.offset);
        let timeout = wait.timeout.or((scope.after_input && until.is_none()).then_some(RESTLESS));
        Self {
            terminal: terminal.clone(),
            journal: JournalReader::new(terminal.folder()),
            resizes: Resizes::new(terminal.folder()),
            start: if scope.whole_session { Some(Position::default()) } else { record.start },
            limit: own_end.unwrap_or(journal.offset),
            is_last_round: own_end.is_some() || scope.stored_only,
            deadline: timeout.and_then(|timeout| began.checked_add(timeout)),
            wait: wait.clone(),
            reading: None,
            last_output_at: Instant::now(),
            prompt: prompt.filter(|_| scope.stored_only),
            notes: Vec::new(),
            matched: false,
            output_missing: false,
            stage: Stage::Reading { lines: 0, is_line_open: false },
            record,
            scope,
            until,
            secrets,
        }
    }

    /// The command as it stood at the last news.
    pub fn summary(&self) -> Summary {
        let secrets = self.wait.redact.then(|| secrets_from(&self.secrets));
        let mut summary = Summary::new(self.terminal.name(), &self.record, Position::default(), secrets.as_ref());
        summary.notes.extend_from_slice(&self.notes);
        let at = self.reading.as_ref().map_or(self.limit, |reading| reading.at);
        Summary {
            state: if self.prompt.is_some() { State::WaitingInput } else { summary.state },
            prompt: self.prompt.as_deref().map(|prompt| masked(prompt, secrets.as_ref())),
            cursor: Cursor::new(summary.id, at),
            lines: 0,
            matched: self.matched,
            output_missing: self.output_missing || (summary.output_missing && !self.scope.whole_session),
            ..summary
        }
    }

    /// Waits, and gives the final text: a line that was redrawn appears once, as it ended up.
    pub fn outcome(mut self) -> Result<Outcome, Error> {
        let (mut excerpt, mut text) = (Excerpt::new(self.wait.max_output), String::new());
        loop {
            text.clear();
            let step = self.step(&mut text, false)?;
            excerpt.push(&text);
            match step {
                Step::Went => {}
                Step::Outdated => (excerpt, self.reading) = (Excerpt::new(self.wait.max_output), None),
                Step::Finished => break,
            }
        }
        let kept = excerpt.finish(|first, last| self.log_call(first, last));
        let summary = Summary { lines: kept.lines, omitted_lines: kept.omitted_lines, ..self.summary() };
        Ok(Outcome { summary, output: kept.text })
    }

    /// The call that prints the lines of the result from `first` to `last`.
    fn log_call(&self, first: u64, last: u64) -> String {
        let session = Dialect::Bash.join(&["-s", self.terminal.name().as_str()]);
        let what = if self.scope.whole_session { "--all".into() } else { self.record.id.to_string() };
        let before = self.reading.as_ref().map_or(0, |reading| reading.lines_before);
        match self.scope.filter.as_ref().map_or(Some(before), Filter::lines_before) {
            Some(before) => format!("pct log {session} {what} --lines {}:{}", before + first, before + last),
            None => format!("pct log {session} {what}"),
        }
    }

    fn step(&mut self, out: &mut String, is_live: bool) -> Result<Step, Error> {
        if self.wait.cancel.as_ref().is_some_and(crate::Cancel::is_cancelled) {
            return Err(crate::cancel::cancelled());
        }
        if let (None, Some(start)) = (&self.reading, self.start) {
            self.reading = Some(self.open(start));
        }
        let is_filled = self.scope.filter.as_ref().is_some_and(Filter::is_full);
        let has_unread = self.reading.as_ref().is_some_and(|reading| reading.at < self.limit);
        let step = if has_unread && !is_filled {
            self.read(out, is_live);
            Step::Went
        } else if self.is_last_round || is_filled {
            out.push_str(&self.reading.as_ref().map(|reading| reading.reader.held()).unwrap_or_default());
            if self.record.ending.is_none() && !self.scope.stored_only {
                self.notes = self.terminal.notes(self.record.id)?;
            }
            Step::Finished
        } else {
            self.watch(out, is_live)?
        };
        if let Some(reading) = &mut self.reading {
            reading.has_given |= !out.is_empty();
            if let Some(until) = self.until.as_mut().filter(|_| !self.matched && !matches!(step, Step::Finished)) {
                self.matched = until.matches(out, &reading.reader.held());
                self.is_last_round |= self.matched;
            }
        }
        self.scope.filter.iter_mut().for_each(|filter| filter.apply(out, matches!(step, Step::Finished)));
        Ok(step)
    }

    /// Finds the place to read from, and reads up to where the wanted text starts.
    fn open(&mut self, start: Position) -> Reading {
        let since = self.scope.since.map(|since| since.min(self.limit)).filter(|&since| since > start.offset);
        let wanted = match (since, self.scope.filter.as_ref().map_or(0, Filter::first_line)) {
            (Some(since), _) => since,
            (None, 0) => start.offset,
            (None, line) => {
                self.journal.seek(start, self.limit, |at| at.line <= start.line.saturating_add(line)).offset
            }
        };
        let from = self.journal.seek(start, self.limit, |at| at.offset <= wanted - LEAD_IN);
        let size = self.size_at(start.offset, from.offset);
        let reader = Reader::new(size, self.wait.redact.then(|| secrets_from(&self.secrets)));
        let lines_before = from.line.saturating_sub(start.line);
        let mut reading = Reading { reader, at: from.offset, lines_before, has_given: false, may_hold_lines: false };
        if let Some(since) = since {
            let mut skipped = String::new();
            while reading.at < since {
                let (at, bytes) = self.journal.read(reading.at, since);
                reading.feed(at, bytes, &mut self.resizes, &mut skipped);
                reading.lines_before += count_lines(&std::mem::take(&mut skipped));
            }
            reading.lines_before += count_lines(&reading.reader.held());
            reading.reader.skip();
        }
        let first_wanted = self.scope.filter.as_ref().map_or(0, Filter::first_line);
        self.output_missing |= since
            .map_or(lines_before > first_wanted || (first_wanted == 0 && from != start), |since| from.offset > since);
        self.scope.filter.iter_mut().for_each(|filter| filter.start_at(reading.lines_before));
        reading
    }

    /// The terminal's size just before `offset`, in output that begins at `start`.
    fn size_at(&mut self, start: Offset, offset: Offset) -> Size {
        let resizes = self.resizes.all();
        let first_size = match resizes.first() {
            Some(first) if self.scope.whole_session => first.from,
            _ => self.record.submission.size,
        };
        let latest = resizes.iter().rfind(|resize| (start..offset).contains(&resize.offset));
        latest.map_or(first_size, |resize| resize.to)
    }

    fn read(&mut self, out: &mut String, is_live: bool) {
        let Some(reading) = &mut self.reading else { return };
        let (mut at, mut bytes) = self.journal.read(reading.at, self.limit);
        // The file may have been deleted under the server, which brings it back when it is asked anything.
        if at > reading.at && self.terminal.wire_status(false).is_ok() {
            self.journal.reopen();
            (at, bytes) = self.journal.read(reading.at, self.limit);
        }
        self.output_missing |= at > reading.at;
        reading.feed(at, bytes, &mut self.resizes, out);
        if is_live && reading.at >= self.limit && !self.is_last_round {
            reading.reader.release(out);
            reading.may_hold_lines = true;
        }
    }

    /// Waits for news from the session.
    fn watch(&mut self, out: &mut String, is_live: bool) -> Result<Step, Error> {
        let ends_when_quiet = self.scope.after_input && self.until.is_none();
        let may_hold_lines = is_live && self.reading.as_ref().is_some_and(|reading| reading.may_hold_lines);
        let quiet_at = (ends_when_quiet || may_hold_lines).then(|| self.last_output_at + QUIET);
        let wake_at = self.deadline.into_iter().chain(quiet_at).min();
        let watch = Watch {
            id: Some(self.record.id).filter(|_| !self.scope.whole_session),
            seen: self.limit,
            secrets_known: self.secrets.len(),
            questions: self.wait.questions,
            patience_ms: wake_at.map(|at| milliseconds(at.saturating_duration_since(Instant::now()))),
        };
        let Response::Progress(progress) = self.terminal.call(Request::Watch(watch), self.wait.cancel.as_ref())? else {
            return Err(wrong_answer());
        };
        let now = Instant::now();
        let limit = progress.ending.as_ref().map_or(progress.available, |ending| ending.end.offset);
        if limit > self.limit {
            self.last_output_at = now;
        }
        let is_quiet = now >= self.last_output_at + QUIET;
        self.is_last_round = progress.ending.is_some()
            || progress.prompt.is_some()
            || self.deadline.is_some_and(|deadline| now >= deadline)
            || (ends_when_quiet && is_quiet);
        self.output_missing |= progress.output_missing;
        (self.start, self.limit, self.prompt) = (progress.start, limit, progress.prompt);
        if !self.scope.whole_session {
            (self.record.start, self.record.ending) = (progress.start, progress.ending);
        }
        let has_learned = progress.secrets.map(|secrets| self.secrets = secrets).is_some() && self.wait.redact;
        let Some(reading) = &mut self.reading else { return Ok(Step::Went) };
        if has_learned {
            reading.reader.set_secrets(secrets_from(&self.secrets));
        }
        if may_hold_lines && is_quiet {
            reading.reader.release_all(out);
            reading.may_hold_lines = false;
        }
        // The end of a command that replaced the shell is set back to before the new prompt.
        let must_read_again = (has_learned && reading.has_given) || reading.at > limit;
        Ok(if must_read_again { Step::Outdated } else { Step::Went })
    }
}

impl Iterator for Follow {
    type Item = Result<Event, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut text = String::new();
        loop {
            let (lines, is_line_open) = match std::mem::replace(&mut self.stage, Stage::Reported) {
                Stage::Reading { lines, is_line_open } => (lines, is_line_open),
                Stage::Over { lines } => {
                    return Some(Ok(Event::Finished(Box::new(Summary { lines, ..self.summary() }))));
                }
                Stage::Reported => return None,
            };
            let step = match self.step(&mut text, true) {
                Ok(step) => step,
                Err(error) => return Some(Err(error)),
            };
            let lines = lines + count_lines(&text);
            let is_line_open = if text.is_empty() { is_line_open } else { !text.ends_with('\n') };
            let is_past_end = self.reading.as_ref().is_some_and(|reading| reading.at > self.limit);
            self.stage = match step {
                Step::Went | Step::Outdated if !is_past_end => Stage::Reading { lines, is_line_open },
                _ => Stage::Over { lines: lines + u64::from(is_line_open) },
            };
            if !text.is_empty() {
                return Some(Ok(Event::Output(text)));
            }
        }
    }
}

impl std::fmt::Debug for Follow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Follow").field("terminal", &self.terminal).field("id", &self.record.id).finish_non_exhaustive()
    }
}

fn count_lines(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}
