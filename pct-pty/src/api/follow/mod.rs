//! Reading a command's output from the journal while waiting for more.

mod conclusion;
mod known;
mod piped;
mod ports;
mod questions;
mod raw;
mod reading;
mod selection;
mod streams;
mod subscription;

pub(super) use piped::OutputCloser;
pub use piped::{PipeEvent, Piped};
pub use raw::RawFollow;
pub(super) use selection::{Extent, Occasion, Selection, Source};

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use pct_core::command::{Cursor, Offset, Position, State};
use pct_core::excerpt::Excerpt;
use pct_core::output::Reader;
use pct_core::redact::Secrets;
use pct_core::shell::Dialect;
use pct_core::streams::Stream;
use pct_core::wire::{Found, Progress, Request, Response, Watch};
use pct_core::{Error, Size};

use self::known::Known;
use self::ports::PortWatch;
use self::questions::QuestionFilter;
use self::reading::{LineCount, Reading, count_lines};
use self::subscription::Subscription;
use super::filter::Filter;
use super::outcome::masked;
use super::requests::milliseconds;
use super::until::Until;
use super::{Outcome, Summary, Terminal, Wait};
use crate::cancel::{Cancel, cancelled};
use crate::store::{JournalReader, Resizes, View, secrets_from};
use crate::transport::wrong_answer;

/// Reading starts this far before the wanted text, so that a private key that began earlier is still masked.
const LEAD_IN: u64 = 16 << 10;
/// Input has had its effect when nothing follows for this long.
const QUIET: Duration = Duration::from_secs(1);
/// After input, a command that is never quiet is waited for this long, unless the caller says otherwise.
const INPUT_TIMEOUT: Duration = Duration::from_secs(15);
/// The same for the start of a job, whatever the caller says.
const JOB_START_TIMEOUT: Duration = Duration::from_secs(3);
/// The session wakes no caller for a command's start alone, and a job's quiet counts from there.
const START_CHECK: Duration = Duration::from_millis(50);

/// What a [`Follow`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// More output. A line that was given is never taken back.
    Output(String),
    /// The wait is over. This comes last.
    Finished(Box<Summary>),
}

/// A wait in progress. Iterate over it for the output as it comes, or take its [`outcome`](Self::outcome).
#[must_use]
pub struct Follow {
    terminal: Terminal,
    selection: Selection,
    wait: Wait,
    until: Option<Until>,
    ports: PortWatch,
    questions: QuestionFilter,
    deadline: Option<Instant>,
    phase: FollowPhase,
    known: Known,
    journal: JournalReader,
    resizes: Resizes,
    /// None until the output has started.
    reading: Option<Reading>,
    given: LineCount,
    /// There is one for the caller of a command whose streams are pipes.
    subscription: Option<Subscription>,
    /// Whether nobody needs the text, so that the journal is passed over and not read.
    skips_text: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FollowPhase {
    /// Once all up to the limit has been read, the session is asked for more.
    Watching,
    /// What is there up to the limit is the last.
    Finishing,
    /// All text has been given, and the summary is next.
    Finished,
    /// The summary or an error has been given.
    Closed,
}

/// What one step has done.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Advance {
    Continued,
    /// Text that was given may be wrong: it holds a secret that is only now known, or lies past the end.
    Outdated,
    Finished,
}

/// How text is handed over.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TextDelivery {
    /// As it comes, so lines that may still be redrawn are held back only for a moment.
    Live,
    /// As one result at the end.
    Final,
}

impl Follow {
    pub(super) fn new(
        terminal: &Terminal,
        found: Found,
        selection: Selection,
        wait: &Wait,
        until: Option<Until>,
        began: Instant,
    ) -> Self {
        let questions = QuestionFilter::new(terminal, &found, &selection, wait);
        let Found { record, journal, prompt, secrets } = found;
        let (start, end) = match selection.source {
            Source::Command => (record.start, record.ending.as_ref().map(|ending| ending.end.offset)),
            Source::Session => (Some(Position::default()), None),
        };
        let is_stored_only = selection.extent == Extent::Stored;
        let timeout = match selection.extent {
            Extent::UntilQuiet => wait.timeout.or(Some(INPUT_TIMEOUT)),
            Extent::JobStart => Some(wait.timeout.unwrap_or(Duration::MAX).min(JOB_START_TIMEOUT)),
            Extent::Unlimited | Extent::Stored => wait.timeout,
        };
        let known = Known {
            limit: end.unwrap_or(journal.offset),
            output_at: Instant::now(),
            // A wait finds out for itself whether the question still stands.
            prompt: if is_stored_only { prompt } else { None },
            notes: Vec::new(),
            output_missing: false,
            record,
            start,
            secrets,
        };
        Self {
            terminal: terminal.clone(),
            wait: wait.clone(),
            deadline: timeout.and_then(|timeout| began.checked_add(timeout)),
            phase: if end.is_some() || is_stored_only { FollowPhase::Finishing } else { FollowPhase::Watching },
            journal: JournalReader::with_view(terminal.folder(), selection.stream.map_or(View::Whole, View::Shown)),
            resizes: Resizes::new(terminal.folder()),
            reading: None,
            given: LineCount::default(),
            subscription: None,
            skips_text: false,
            ports: PortWatch::new(wait.port, began),
            questions,
            selection,
            until,
            known,
        }
    }

    /// The terminal that has the command. For a job or a [copy](crate::Run::parallel), that is not the one that was called.
    pub fn terminal(&self) -> &Terminal {
        &self.terminal
    }

    /// Whether the call that gave this has started the command. A [job](crate::Run::job) may have been running already.
    pub fn has_started(&self) -> bool {
        self.selection.occasion == Occasion::Start
    }

    /// Whether it waits for a pattern or a port. A restart may have taken that over from the job's start.
    pub fn awaits_match(&self) -> bool {
        self.wait.awaits_match()
    }

    /// When its [timeout](Wait::timeout) is over. The start of a job that waits for nothing has none.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline.filter(|_| self.wait.timeout.is_some() && self.selection.extent != Extent::JobStart)
    }

    /// The command as it stood at the last news.
    pub fn summary(&self) -> Summary {
        let secrets = self.secrets();
        let mut summary = Summary::new(self.terminal.name(), &self.known.record, Position::default(), secrets.as_ref());
        if let Some(prompt) = &self.known.prompt {
            summary.state = State::WaitingInput;
            summary.prompt = Some(masked(prompt, secrets.as_ref()));
        }
        let at = self.reading.as_ref().map_or(self.known.limit, |reading| reading.at);
        summary.cursor = Cursor::new(summary.id, at);
        summary.lines = 0;
        summary.matched = self.until.as_ref().is_some_and(Until::has_matched) || self.ports.has_matched();
        summary.ports.clone_from(&self.ports.open);
        summary.output_missing &= self.selection.source == Source::Command;
        summary.output_missing |= self.known.output_missing;
        summary.notes.extend_from_slice(&self.known.notes);
        summary
    }

    /// Waits, and gives the final text: a line that was redrawn appears once, as it ended up.
    pub fn outcome(self) -> Result<Outcome, Error> {
        let log_call = self.log_call();
        self.outcome_with_hint(log_call)
    }

    /// As [`outcome`](Self::outcome), for a reader who has another way to the omitted lines than `pct log`.
    ///
    /// `hint` words that way for the excerpt's note. It gets the lines' numbers, unless a `grep` has picked them.
    pub fn outcome_with_hint(mut self, hint: impl Fn(Option<RangeInclusive<u64>>) -> String) -> Result<Outcome, Error> {
        let mut outcome = self.gather(hint, |_| {})?;
        if self.selection.filter.is_none() && self.selection.stream.is_none() && self.has_pipes() {
            outcome.stdout = Some(self.stored_stream(Stream::Stdout));
            outcome.stderr = Some(self.stored_stream(Stream::Stderr));
        }
        Ok(outcome)
    }

    /// Waits, and gathers the final text.
    fn gather(
        &mut self,
        hint: impl Fn(Option<RangeInclusive<u64>>) -> String,
        mut after_step: impl FnMut(&mut Self),
    ) -> Result<Outcome, Error> {
        let mut excerpt = Excerpt::new(self.wait.max_output);
        let mut text = String::new();
        loop {
            text.clear();
            let advance = self.step(&mut text, TextDelivery::Final)?;
            excerpt.push(&text);
            after_step(self);
            match advance {
                Advance::Continued => {}
                Advance::Outdated => {
                    excerpt = Excerpt::new(self.wait.max_output);
                    self.reading = None;
                }
                Advance::Finished => break,
            }
        }
        let lines_before = self.lines_before();
        let omitted = |first, last| lines_before.map(|before| before + first..=before + last);
        let kept = excerpt.finish_after(lines_before, |first, last| hint(omitted(first, last)));
        let summary = Summary { lines: kept.lines, omitted_lines: kept.omitted_lines, ..self.summary() };
        Ok(Outcome { summary, output: kept.text, stdout: None, stderr: None })
    }

    /// The values to mask, or none if the caller wants nothing masked.
    fn secrets(&self) -> Option<Secrets> {
        self.wait.redact.then(|| secrets_from(&self.known.secrets))
    }

    /// The number of lines before those of the result, if those are consecutive.
    fn lines_before(&self) -> Option<u64> {
        match &self.selection.filter {
            Some(filter) => filter.lines_before(),
            None => Some(self.reading.as_ref().map_or(0, |reading| reading.lines_before)),
        }
    }

    /// What words the call that prints some of the lines.
    fn log_call(&self) -> impl Fn(Option<RangeInclusive<u64>>) -> String + use<> {
        let mut call = self.log_call_for_all();
        if let Some(stream) = self.selection.stream {
            call += &format!(" --stream {stream}");
        }
        move |lines| match lines {
            Some(lines) => format!("{call} --lines {}:{}", lines.start(), lines.end()),
            None => call.clone(),
        }
    }

    /// The call that prints all of the command's or the session's output.
    fn log_call_for_all(&self) -> String {
        let session = Dialect::Bash.join(&["-s", self.terminal.name().as_str()]);
        match self.selection.source {
            Source::Command => format!("pct log {session} {}", self.known.record.id),
            Source::Session => format!("pct log {session} --all"),
        }
    }

    /// Reads a piece of the journal into `out`, or waits for more.
    fn step(&mut self, out: &mut String, delivery: TextDelivery) -> Result<Advance, Error> {
        if self.wait.cancel.as_ref().is_some_and(Cancel::is_cancelled) {
            return Err(cancelled());
        }
        if self.reading.is_none()
            && let Some(start) = self.known.start
        {
            self.reading = Some(self.open(start));
        }
        let is_full = self.selection.filter.as_ref().is_some_and(Filter::is_full);
        let has_unread = self.reading.as_ref().is_some_and(|reading| reading.at < self.known.limit);
        let advance = if has_unread && !is_full {
            self.read(out, delivery);
            Advance::Continued
        } else if self.phase == FollowPhase::Watching && !is_full {
            self.watch(out, delivery)?
        } else {
            self.finish(out)?;
            Advance::Finished
        };
        if let Some(reading) = &mut self.reading {
            reading.has_given |= !out.is_empty();
            if advance != Advance::Finished
                && let Some(until) = &mut self.until
                && until.matches(out, &reading.reader.held())
            {
                self.phase = FollowPhase::Finishing;
            }
        }
        if let Some(filter) = &mut self.selection.filter {
            filter.apply(out, advance == Advance::Finished);
        }
        Ok(advance)
    }

    /// A step for a caller who takes the text as it comes.
    fn step_live(&mut self, out: &mut String) -> Result<(), Error> {
        if self.step(out, TextDelivery::Live)? == Advance::Finished {
            self.phase = FollowPhase::Finished;
        } else if self.reading.as_ref().is_some_and(|reading| reading.at > self.known.limit) {
            // What was given cannot be taken back, so reading past the end ends the stream.
            self.conclude()?;
            self.phase = FollowPhase::Finished;
        }
        Ok(())
    }

    /// Finds the place to read from, and reads up to where the wanted text starts.
    fn open(&mut self, start: Position) -> Reading {
        let limit = self.known.limit;
        let since = self.selection.since.map(|since| since.min(limit)).filter(|&since| since > start.offset);
        // The checkpoints count the lines of all output together, so one stream's are counted from its start.
        let is_indexed = self.selection.stream.is_none();
        let first_line = self.selection.filter.as_ref().filter(|_| is_indexed).map_or(0, Filter::first_line);
        let wanted = match since {
            Some(since) => since,
            None if first_line == 0 => start.offset,
            None => self.journal.seek(start, limit, |at| at.line <= start.line.saturating_add(first_line)).offset,
        };
        let from = self.journal.seek(start, limit, |at| is_indexed && at.offset <= wanted - LEAD_IN);
        let lines_before = if is_indexed { from.line.saturating_sub(start.line) } else { 0 };
        let reader = Reader::new(self.size_at(start.offset, from.offset), self.secrets());
        let mut reading = Reading::new(reader, from.offset, lines_before);
        // The place that was found is later than the wanted one if the output between them is gone.
        self.known.output_missing |= match since {
            Some(since) => from.offset > since,
            None => reading.lines_before > first_line || (first_line == 0 && from != start),
        };
        if let Some(since) = since {
            self.skip_to(since, &mut reading);
        }
        if let Some(filter) = &mut self.selection.filter {
            filter.start_at(reading.lines_before);
        }
        reading
    }

    fn skip_to(&mut self, since: Offset, reading: &mut Reading) {
        let mut skipped = String::new();
        while reading.at < since {
            let stretch = self.journal.read(reading.at, since);
            reading.feed(&stretch, &mut self.resizes, &mut skipped);
            reading.lines_before += count_lines(&skipped);
            skipped.clear();
        }
        reading.lines_before += count_lines(&reading.reader.held());
        reading.reader.skip();
    }

    /// The terminal's size just before `offset`, in output that begins at `start`.
    fn size_at(&mut self, start: Offset, offset: Offset) -> Size {
        let resizes = self.resizes.all();
        let first_size = match resizes.first() {
            Some(first) if self.selection.source == Source::Session => first.from,
            _ => self.known.record.submission.size,
        };
        let latest = resizes.iter().rfind(|resize| (start..offset).contains(&resize.offset));
        latest.map_or(first_size, |resize| resize.to)
    }

    fn read(&mut self, out: &mut String, delivery: TextDelivery) {
        let Some(reading) = &mut self.reading else { return };
        let limit = self.known.limit;
        if self.skips_text {
            reading.at = limit;
            return;
        }
        let mut stretch = self.journal.read(reading.at, limit);
        // The file may have been deleted under the server, which brings it back when it is asked for its status.
        if stretch.at > reading.at && self.terminal.wire_status(false).is_ok() {
            self.journal.reopen();
            stretch = self.journal.read(reading.at, limit);
        }
        self.known.output_missing |= stretch.at > reading.at;
        reading.feed(&stretch, &mut self.resizes, out);
        if delivery == TextDelivery::Live && reading.at >= limit && self.phase == FollowPhase::Watching {
            reading.reader.release(out);
            reading.may_hold_lines = true;
        }
    }

    fn finish(&mut self, out: &mut String) -> Result<(), Error> {
        if let Some(reading) = &self.reading {
            out.push_str(&reading.reader.held());
        }
        self.conclude()
    }

    /// Waits for news from the session.
    fn watch(&mut self, out: &mut String, delivery: TextDelivery) -> Result<Advance, Error> {
        let ends_when_quiet = matches!(self.selection.extent, Extent::UntilQuiet | Extent::JobStart);
        let may_hold_lines =
            delivery == TextDelivery::Live && self.reading.as_ref().is_some_and(|reading| reading.may_hold_lines);
        let quiet_at = (ends_when_quiet || may_hold_lines).then(|| self.known.output_at + QUIET);
        let awaits_start = self.selection.extent == Extent::JobStart && self.known.start.is_none();
        let start_check_at = awaits_start.then(|| Instant::now() + START_CHECK);
        // The ports come first, so that the result has all that was printed before one opened.
        self.ports.check_if_due(&self.terminal, self.known.record.id)?;
        let wake_at = [self.deadline, quiet_at, start_check_at, self.ports.wake_at()].into_iter().flatten().min();
        let mut progress = self.next_progress(wake_at)?;
        if let Some(prompt) = &progress.prompt
            && self.questions.passes(prompt, progress.available, &self.terminal)?
        {
            progress.prompt = None;
        }

        let now = Instant::now();
        let is_over = progress.ending.is_some() || progress.prompt.is_some() || self.ports.has_matched();
        let has_new_secrets = progress.secrets.is_some();
        self.known.update(progress, self.selection.source, now);
        // A job whose shell is still starting has had no time to speak.
        if awaits_start {
            self.known.output_at = now;
        }
        let is_quiet = now >= self.known.output_at + QUIET;
        if is_over || (ends_when_quiet && is_quiet) || self.deadline.is_some_and(|deadline| now >= deadline) {
            self.phase = FollowPhase::Finishing;
        }

        let new_secrets = if has_new_secrets { self.secrets() } else { None };
        let Some(reading) = &mut self.reading else { return Ok(Advance::Continued) };
        // The end of a command that replaced the shell is set back to before the new prompt.
        let mut is_outdated = reading.at > self.known.limit;
        if let Some(secrets) = new_secrets {
            reading.reader.set_secrets(secrets);
            is_outdated |= reading.has_given;
        }
        if may_hold_lines && is_quiet {
            reading.reader.release_all(out);
            reading.may_hold_lines = false;
        }
        Ok(if is_outdated { Advance::Outdated } else { Advance::Continued })
    }

    fn next_progress(&mut self, wake_at: Option<Instant>) -> Result<Progress, Error> {
        let watch = Watch {
            id: (self.selection.source == Source::Command).then_some(self.known.record.id),
            seen: self.known.limit,
            secrets_known: self.known.secrets.len(),
            questions: self.wait.questions && self.questions.is_listening(self.known.limit),
            patience_ms: wake_at.map(|at| milliseconds(at.saturating_duration_since(Instant::now()))),
        };
        if let Some(subscription) = &mut self.subscription {
            return subscription.watch(watch, self.wait.cancel.as_ref());
        }
        match self.terminal.call(Request::Watch(watch), self.wait.cancel.as_ref())? {
            Response::Progress(progress) => Ok(progress),
            _ => Err(wrong_answer()),
        }
    }
}

impl Iterator for Follow {
    type Item = Result<Event, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut text = String::new();
        while text.is_empty() {
            match self.phase {
                FollowPhase::Watching | FollowPhase::Finishing => {}
                FollowPhase::Finished => {
                    self.phase = FollowPhase::Closed;
                    let summary = Summary { lines: self.given.total(), ..self.summary() };
                    return Some(Ok(Event::Finished(Box::new(summary))));
                }
                FollowPhase::Closed => return None,
            }
            if let Err(error) = self.step_live(&mut text) {
                self.phase = FollowPhase::Closed;
                return Some(Err(error));
            }
        }
        self.given.add(&text);
        Some(Ok(Event::Output(text)))
    }
}

impl std::fmt::Debug for Follow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Follow");
        fields.field("terminal", &self.terminal).field("id", &self.known.record.id).finish_non_exhaustive()
    }
}
