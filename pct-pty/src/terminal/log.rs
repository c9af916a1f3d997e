//! Choosing lines of stored output.

use std::collections::VecDeque;
use std::ops::{Bound, RangeBounds};
use std::time::Instant;

use pct_core::Error;
use pct_core::command::{CommandId, Cursor};
use regex::Regex;

use super::follow::Scope;
use super::until::compile;
use super::{Follow, Terminal, Wait};
use crate::cancel::Cancel;

/// A longer line is searched in pieces.
const MAX_LINE: usize = 4 << 20;
/// The most text that is kept to give the last lines of a search.
const MAX_TAIL: usize = 64 << 20;

/// Which stored output to read. The default is all of the latest command's.
///
/// The choices narrow it in this order: `since`, `lines`, `grep`, `head`, `tail`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Log {
    id: Option<CommandId>,
    whole_session: bool,
    /// From 0, and without the end.
    lines: (u64, u64),
    grep: Option<String>,
    head: Option<u64>,
    tail: Option<u64>,
    follow: bool,
    wait: Wait,
}

impl Default for Log {
    fn default() -> Self {
        let (lines, wait) = ((0, u64::MAX), Wait::new().questions(false));
        Self { id: None, whole_session: false, lines, grep: None, head: None, tail: None, follow: false, wait }
    }
}

impl Log {
    /// All of the latest command's output.
    pub fn new() -> Self {
        Self::default()
    }

    /// This command's output.
    pub fn id(mut self, id: impl Into<Option<CommandId>>) -> Self {
        self.id = id.into();
        self
    }

    /// All that the session showed: prompts, commands, and what background jobs wrote between them.
    pub fn whole_session(mut self, whole: bool) -> Self {
        self.whole_session = whole;
        self
    }

    /// Only the output after this cursor.
    pub fn since(self, cursor: impl Into<Option<Cursor>>) -> Self {
        Self { wait: self.wait.since(cursor), ..self }
    }

    /// Only these lines, counted from 1.
    pub fn lines(mut self, lines: impl RangeBounds<u64>) -> Self {
        let first = match lines.start_bound() {
            Bound::Included(first) => first.saturating_sub(1),
            Bound::Excluded(&before) => before,
            Bound::Unbounded => 0,
        };
        let end = match lines.end_bound() {
            Bound::Included(&last) => last,
            Bound::Excluded(after) => after.saturating_sub(1),
            Bound::Unbounded => u64::MAX,
        };
        self.lines = (first, end);
        self
    }

    /// Only the lines that match this regular expression.
    pub fn grep(mut self, pattern: impl Into<String>) -> Self {
        self.grep = Some(pattern.into());
        self
    }

    /// Only the first lines.
    pub fn head(mut self, lines: impl Into<Option<u64>>) -> Self {
        self.head = lines.into();
        self
    }

    /// Only the last lines. With [`follow`](Self::follow), the last stored lines and all that come.
    pub fn tail(mut self, lines: impl Into<Option<u64>>) -> Self {
        self.tail = lines.into();
        self
    }

    /// Whether to go on until the command ends.
    pub fn follow(mut self, follow: bool) -> Self {
        self.follow = follow;
        self
    }

    /// As [`Wait::max_output`].
    pub fn max_output(self, characters: usize) -> Self {
        Self { wait: self.wait.max_output(characters), ..self }
    }

    /// Whether secrets are masked.
    pub fn redact(self, redact: bool) -> Self {
        Self { wait: self.wait.redact(redact), ..self }
    }

    /// Lets another thread end the reading.
    pub fn cancel(self, cancel: &Cancel) -> Self {
        Self { wait: self.wait.cancel(cancel), ..self }
    }

    pub(super) fn open(&self, terminal: &Terminal) -> Result<Follow, Error> {
        let (grep, since) = (self.grep.as_deref().map(compile).transpose()?, self.wait.since);
        let found = terminal.find(self.id.or(since.map(Cursor::id)))?;
        let ((mut first, end), mut tail) = (self.lines, self.tail);
        // Where the count of lines tells which are the last, reading can start there.
        if self.follow || (grep.is_none() && self.head.is_none()) {
            let last = found.record.ending.as_ref().map_or(found.journal, |ending| ending.end).line;
            let own = found.record.start.map_or(0, |start| last.saturating_sub(start.line));
            let total = if self.whole_session { found.journal.line } else { own };
            first = tail.map_or(first, |tail| first.max(total.min(end).saturating_sub(tail)));
            tail = None;
        }
        let is_narrowed = (first, end) != (0, u64::MAX) || grep.is_some() || self.head.or(tail).is_some();
        let scope = Scope {
            whole_session: self.whole_session,
            since: since.map(Cursor::offset),
            stored_only: !self.follow,
            after_input: false,
            filter: is_narrowed.then(|| Filter { first, end, grep, head: self.head, tail, ..Filter::default() }),
        };
        Ok(Follow::new(terminal, found, scope, &self.wait, None, Instant::now()))
    }
}

/// Picks lines out of text that comes in pieces.
#[derive(Default)]
pub(super) struct Filter {
    first: u64,
    end: u64,
    grep: Option<Regex>,
    head: Option<u64>,
    tail: Option<u64>,
    /// The number of the line that comes next, from 0.
    line: u64,
    /// The number of the first line that is given.
    first_given: u64,
    picked: u64,
    open_line: String,
    last_lines: VecDeque<String>,
    last_bytes: usize,
}

impl Filter {
    /// The lines before this one need not be read.
    pub(super) fn first_line(&self) -> u64 {
        self.first
    }

    /// Says that the text will start at `line`.
    pub(super) fn start_at(&mut self, line: u64) {
        let Self { first, end, head, tail, .. } = *self;
        *self = Self {
            first,
            end,
            head,
            tail,
            grep: self.grep.take(),
            line,
            first_given: line.max(first),
            ..Self::default()
        };
    }

    /// The number of lines before those given, if those are consecutive.
    pub(super) fn lines_before(&self) -> Option<u64> {
        self.grep.is_none().then_some(self.first_given)
    }

    pub(super) fn is_full(&self) -> bool {
        self.line >= self.end || self.head.is_some_and(|head| self.picked >= head)
    }

    /// Replaces `text` with what is picked from it.
    pub(super) fn apply(&mut self, text: &mut String, is_last: bool) {
        let input = std::mem::take(text);
        let mut rest = input.as_str();
        let mut line_ends = memchr::memchr_iter(b'\n', rest.as_bytes());
        let unwanted = line_ends.by_ref().take(self.first.saturating_sub(self.line).try_into().unwrap_or(usize::MAX));
        rest = &rest[unwanted.inspect(|_| self.line += 1).last().map_or(0, |at| at + 1)..];
        for piece in rest.split_inclusive('\n') {
            if self.line < self.first || self.is_full() {
                break;
            }
            let is_whole = piece.ends_with('\n');
            if is_whole && self.open_line.is_empty() {
                self.offer(piece, text);
            } else {
                self.open_line.push_str(piece);
                if is_whole || self.open_line.len() > MAX_LINE {
                    self.offer_open_line(text);
                }
            }
            self.line += u64::from(is_whole);
        }
        if is_last {
            self.offer_open_line(text);
            text.extend(self.last_lines.drain(..));
        }
    }

    fn offer_open_line(&mut self, out: &mut String) {
        let line = std::mem::take(&mut self.open_line);
        if !line.is_empty() {
            self.offer(&line, out);
        }
    }

    fn offer(&mut self, line: &str, out: &mut String) {
        if self.grep.as_ref().is_some_and(|grep| !grep.is_match(line.strip_suffix('\n').unwrap_or(line))) {
            return;
        }
        self.picked += u64::from(line.ends_with('\n'));
        let Some(tail) = self.tail else { return out.push_str(line) };
        match self.last_lines.back_mut().filter(|last| !last.ends_with('\n') && last.len() < MAX_TAIL / 2) {
            Some(unfinished) => unfinished.push_str(line),
            None => self.last_lines.push_back(line.to_owned()),
        }
        self.last_bytes += line.len();
        while self.last_lines.len() as u64 > tail || self.last_bytes > MAX_TAIL {
            let Some(oldest) = self.last_lines.pop_front() else { break };
            self.last_bytes -= oldest.len();
            self.first_given += 1;
        }
    }
}
