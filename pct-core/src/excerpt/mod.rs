//! A long text cut to a budget: its head, its tail, the error lines between them, and how to get the rest.
//! Runs of equal lines are folded to one with its count.
//!
//! ```
//! use pct_core::excerpt::Excerpt;
//!
//! let mut excerpt = Excerpt::new(200);
//! for number in 1..=1000 {
//!     excerpt.push(&format!("{number}\n"));
//! }
//! let cut = excerpt.finish(|first, last| format!("pct log --lines {first}:{last}"));
//! assert!(cut.text.starts_with("1\n2\n") && cut.text.ends_with("999\n1000\n"));
//! assert_eq!(cut.lines, 1000);
//! ```

mod choice;
mod errors;
mod folding;

pub use errors::is_error_line;

use crate::transcript::{count_line_feeds, whole_lines_len};
use choice::{CONTEXT_MARK, Candidates, ERROR_MARK};
use errors::{BATCH, ErrorLines};
use folding::{FoldedText, LineFolder};

/// Stands between the error lines and the tail.
const GAP: &str = "[...]";
/// In the note on the omitted lines, this announces error lines.
const ERRORS_FOLLOW: &str = "error lines kept";

/// Collects an excerpt from text that comes in any pieces. Its memory depends on the budget alone.
#[derive(Clone, Debug)]
pub struct Excerpt {
    max_chars: usize,
    /// All of the text, for as long as it is within the budget.
    whole: String,
    whole_chars: usize,
    is_over_budget: bool,
    line_feeds: u64,
    folder: LineFolder,
    errors: ErrorLines,
}

/// A finished [`Excerpt`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Excerpted {
    /// Never more characters than the budget.
    pub text: String,
    /// The number of lines of the whole text. An unfinished last line counts.
    pub lines: u64,
    /// How many of them are missing from `text`, wholly or in part. The repeats of a folded line count.
    pub omitted_lines: u64,
}

impl Excerpt {
    /// An excerpt of at most `max_chars` characters. 0 is no limit.
    pub fn new(max_chars: usize) -> Self {
        Self {
            max_chars,
            whole: String::new(),
            whole_chars: 0,
            is_over_budget: false,
            line_feeds: 0,
            folder: LineFolder::new(max_chars),
            errors: ErrorLines::new(max_chars),
        }
    }

    /// Adds the next piece of the text.
    pub fn push(&mut self, text: &str) {
        self.line_feeds += count_line_feeds(text);
        if self.max_chars == 0 {
            self.whole.push_str(text);
            return;
        }
        if !self.is_over_budget {
            if first_chars(text, self.max_chars - self.whole_chars).len() == text.len() {
                self.whole.push_str(text);
                self.whole_chars += text.chars().count();
                return;
            }
            self.is_over_budget = true;
            let earlier = std::mem::take(&mut self.whole);
            self.shorten(&earlier);
        }
        self.shorten(text);
    }

    fn shorten(&mut self, mut text: &str) {
        while !text.is_empty() {
            let (batch, rest) = text.split_at(text.floor_char_boundary(BATCH));
            self.folder.push(batch);
            self.errors.push(batch);
            text = rest;
        }
    }

    /// Ends the text. `hint` gets the first and last omitted line, from 1, and returns the call that shows them.
    pub fn finish(self, hint: impl Fn(u64, u64) -> String) -> Excerpted {
        self.finish_after(Some(0), hint)
    }

    /// As [`finish`](Self::finish), for a text that is a part of a longer one, with `lines_before` lines before it.
    ///
    /// Error lines get their numbers in the longer text, and no numbers with `None`, which is for lines that were picked
    /// here and there. The numbers that `hint` gets still count from the start of the part.
    pub fn finish_after(self, lines_before: Option<u64>, hint: impl Fn(u64, u64) -> String) -> Excerpted {
        if !self.is_over_budget {
            let lines = self.line_feeds + u64::from(ends_inside_line(&self.whole));
            return Excerpted { text: self.whole, lines, omitted_lines: 0 };
        }
        let (head, tail) = self.folder.finish();
        let lines = self.line_feeds + u64::from(ends_inside_line(&tail.text));
        if head.is_none() && tail.text.chars().count() <= self.max_chars {
            return Excerpted { omitted_lines: tail.hidden_lines(0..tail.text.len()), text: tail.text, lines };
        }
        let (groups, has_every_error) = self.errors.finish();
        let errors = Candidates::new(&groups, lines_before);
        let parts = Parts { head: head.as_ref().unwrap_or(&tail), tail: &tail, errors, has_every_error, lines };
        // The note's length depends on what is left out, so start from a guess and shrink until all fits.
        let mut reserved = note(lines, ShownErrors::None, &hint(1, lines)).chars().count();
        while let Some(room) = self.max_chars.checked_sub(reserved) {
            let excerpted = parts.compose(room, &hint);
            match excerpted.text.chars().count().saturating_sub(self.max_chars) {
                0 => return excerpted,
                excess => reserved += excess,
            }
        }
        let tail = parts.tail(self.max_chars - 1);
        Excerpted { text: format!("…{}", tail.text), lines, omitted_lines: lines - tail.whole_lines }
    }
}

/// The lines of an excerpt's text, with the numbers taken off those that were kept from the middle.
pub fn unnumbered_lines(excerpt: &str) -> impl Iterator<Item = &str> {
    let mut is_in_middle = false;
    excerpt.lines().map(move |line| {
        if !is_in_middle || line == GAP {
            is_in_middle = line.starts_with('[') && line.contains(ERRORS_FOLLOW);
            return line;
        }
        let after_digits = line.trim_start_matches(|character: char| character.is_ascii_digit());
        after_digits.strip_prefix([ERROR_MARK, CONTEXT_MARK]).unwrap_or(line)
    })
}

/// What is known of a text that is over the budget even when folded. Each end has more characters than the budget.
struct Parts<'a> {
    head: &'a FoldedText,
    tail: &'a FoldedText,
    errors: Candidates,
    has_every_error: bool,
    lines: u64,
}

/// The part of one end that is shown.
struct ShownEnd<'a> {
    text: &'a str,
    whole_lines: u64,
    /// The repeats of those of the whole lines that are folded.
    hidden_lines: u64,
}

/// How many of the error lines between the ends are shown.
#[derive(Clone, Copy)]
enum ShownErrors {
    None,
    Some,
    All,
}

impl Parts<'_> {
    /// Shares out `room`: up to three fifths for error lines, and of the rest a third for the head.
    fn compose(&self, room: usize, hint: &impl Fn(u64, u64) -> String) -> Excerpted {
        let ends = |room: usize| {
            let head = self.head(room / 3);
            let tail = self.tail(room - head.text.chars().count());
            let between = head.whole_lines + head.hidden_lines + 1..=self.lines - tail.whole_lines - tail.hidden_lines;
            (head, tail, between)
        };
        let error_room = room / 5 * 3;
        let (.., between) = ends(room - error_room);
        let mut middle = self.errors.choose(&between, error_room);
        // The ends get the room that the error lines leave, and may then hold some of those lines themselves.
        let middle_chars: usize = middle.iter().map(|line| line.chars).sum();
        let (head, tail, between) = ends(room - middle_chars);
        middle.retain(|line| between.contains(&line.number));

        let error_count = middle.iter().filter(|line| line.is_error).count();
        let shown_errors = if middle.is_empty() {
            ShownErrors::None
        } else if self.has_every_error && error_count == self.errors.count_errors(&between) {
            ShownErrors::All
        } else {
            ShownErrors::Some
        };
        let whole_in_middle = middle.iter().filter(|line| line.is_whole).count() as u64;
        let omitted_between = (between.end() + 1).saturating_sub(between.start() + whole_in_middle);

        let mut text = head.text.to_owned();
        if ends_inside_line(head.text) {
            text.push_str("…\n");
        }
        text += &note(omitted_between, shown_errors, &hint(*between.start(), *between.end()));
        for line in &middle {
            text.push_str(&line.text);
        }
        if !middle.is_empty() {
            text.push_str(GAP);
            text.push('\n');
        }
        let before_tail = &self.tail.text[..self.tail.text.len() - tail.text.len()];
        if !tail.text.is_empty() && !before_tail.ends_with('\n') {
            text.push('…');
        }
        text.push_str(tail.text);
        Excerpted { text, lines: self.lines, omitted_lines: omitted_between + head.hidden_lines + tail.hidden_lines }
    }

    /// At most `room` first characters. It ends inside a line only if whole lines would fill less than half of it.
    fn head(&self, room: usize) -> ShownEnd<'_> {
        let fitting = first_chars(&self.head.text, room);
        let whole = &fitting[..whole_lines_len(fitting)];
        let text = if whole.len() * 2 >= fitting.len() { whole } else { fitting };
        ShownEnd { text, whole_lines: count_line_feeds(whole), hidden_lines: self.head.hidden_lines(0..whole.len()) }
    }

    /// At most `room` last characters. It starts inside a line only if whole lines would fill less than half of it.
    fn tail(&self, room: usize) -> ShownEnd<'_> {
        let all = &self.tail.text;
        let start = all.char_indices().rev().take(room).last().map_or(all.len(), |(at, _)| at);
        let (before, fitting) = all.split_at(start);
        let whole = match fitting.split_once('\n') {
            _ if before.ends_with('\n') => fitting,
            Some((_, after_first_line)) => after_first_line,
            None => "",
        };
        ShownEnd {
            text: if whole.len() * 2 >= fitting.len() { whole } else { fitting },
            whole_lines: count_line_feeds(whole) + u64::from(ends_inside_line(whole)),
            hidden_lines: self.tail.hidden_lines(all.len() - whole.len()..all.len()),
        }
    }
}

fn ends_inside_line(text: &str) -> bool {
    !text.is_empty() && !text.ends_with('\n')
}

fn note(omitted: u64, shown_errors: ShownErrors, hint: &str) -> String {
    let plural = if omitted == 1 { "" } else { "s" };
    let errors = match shown_errors {
        ShownErrors::None => String::new(),
        ShownErrors::Some => format!(", some {ERRORS_FOLLOW}"),
        ShownErrors::All => format!(", {ERRORS_FOLLOW}"),
    };
    format!("[{omitted} line{plural} omitted{errors}: {hint} ]\n")
}

fn first_chars(text: &str, count: usize) -> &str {
    if text.len() <= count { text } else { text.char_indices().nth(count).map_or(text, |(at, _)| &text[..at]) }
}
