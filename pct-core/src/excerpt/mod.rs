//! A long text cut to a budget: its head, its tail, the error lines between them, and how to get the rest.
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

mod errors;

pub use errors::is_error_line;

use crate::transcript::{count_line_feeds, whole_lines_len};
use errors::{ErrorLine, ErrorLines};

/// Stands between the error lines and the tail.
const GAP: &str = "[...]\n";

/// Collects an excerpt from text that comes in any pieces. Its memory depends on the budget alone.
#[derive(Clone, Debug)]
pub struct Excerpt {
    max_chars: usize,
    /// The first `max_chars` characters.
    head: String,
    head_chars: usize,
    /// The end of what follows `head`: all of it, or more than `max_chars` characters.
    tail: String,
    line_feeds: u64,
    errors: ErrorLines,
}

/// A finished [`Excerpt`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Excerpted {
    /// Never more characters than the budget.
    pub text: String,
    /// The number of lines of the whole text. An unfinished last line counts.
    pub lines: u64,
    /// How many of them are missing from `text`, wholly or in part.
    pub omitted_lines: u64,
}

impl Excerpt {
    /// An excerpt of at most `max_chars` characters. 0 is no limit.
    pub fn new(max_chars: usize) -> Self {
        let errors = ErrorLines::new(max_chars);
        Self { max_chars, head: String::new(), head_chars: 0, tail: String::new(), line_feeds: 0, errors }
    }

    /// Adds the next piece of the text.
    pub fn push(&mut self, text: &str) {
        self.line_feeds += count_line_feeds(text);
        if self.max_chars == 0 {
            self.head.push_str(text);
            return;
        }
        let (head, rest) = text.split_at(first_chars(text, self.max_chars - self.head_chars).len());
        self.head.push_str(head);
        self.head_chars += head.chars().count();
        if rest.is_empty() {
            return;
        }
        if self.tail.is_empty() {
            self.errors.push(&self.head);
        }
        self.errors.push(rest);
        // A character has up to four bytes.
        let keep = self.max_chars.saturating_add(1).saturating_mul(4);
        if rest.len() > keep {
            self.tail.clear();
        } else if self.tail.len() / 2 > keep {
            self.tail.drain(..self.tail.floor_char_boundary(self.tail.len() - keep));
        }
        let kept_from = rest.floor_char_boundary(rest.len().saturating_sub(keep));
        self.tail.push_str(&rest[kept_from..]);
    }

    /// Ends the text. `hint` gets the first and last omitted line, from 1, and returns the call that shows them.
    pub fn finish(mut self, hint: impl Fn(u64, u64) -> String) -> Excerpted {
        let end = if self.tail.is_empty() { &self.head } else { &self.tail };
        let lines = self.line_feeds + u64::from(ends_inside_line(end));
        if self.tail.is_empty() {
            return Excerpted { text: self.head, lines, omitted_lines: 0 };
        }
        if self.tail.chars().count() <= self.max_chars {
            self.tail.insert_str(0, &self.head);
        }
        let ends = Ends { head: &self.head, tail: &self.tail, lines };
        let errors = self.errors.finish();
        // The note's length depends on what is left out, so start from a guess and shrink until all fits.
        let mut reserved = note(lines, false, &hint(1, lines)).chars().count();
        while let Some(room) = self.max_chars.checked_sub(reserved) {
            let excerpted = ends.compose(room, &errors, &hint);
            match excerpted.text.chars().count().saturating_sub(self.max_chars) {
                0 => return excerpted,
                excess => reserved += excess,
            }
        }
        let tail = ends.tail(self.max_chars - 1);
        Excerpted { text: format!("…{}", tail.text), lines, omitted_lines: lines - tail.whole_lines }
    }
}

/// Both ends of a text that is over the budget. Each has at least as many characters as the budget.
struct Ends<'a> {
    head: &'a str,
    tail: &'a str,
    lines: u64,
}

/// The part of one end that is shown.
struct ShownEnd<'a> {
    text: &'a str,
    whole_lines: u64,
}

impl Ends<'_> {
    /// Shares out `room`: up to two fifths for error lines, and of the rest a third for the head.
    fn compose(&self, room: usize, errors: &[ErrorLine], hint: &impl Fn(u64, u64) -> String) -> Excerpted {
        let ends = |room: usize| {
            let head = self.head(room / 3);
            let tail = self.tail(room - head.text.chars().count());
            let between = head.whole_lines + 1..=self.lines - tail.whole_lines;
            (head.text, tail.text, between)
        };
        let error_room = room / 5 * 2;
        let (.., between) = ends(room - error_room);
        let mut shown = errors::choose(errors, &between, error_room);
        // The ends get the room that the error lines leave, and may then hold some of those lines themselves.
        let error_chars: usize = shown.iter().map(|error| error.chars).sum();
        let (head, tail, between) = ends(room - error_chars);
        shown.retain(|error| between.contains(&error.number));

        let whole_errors = shown.iter().filter(|error| !error.clipped).count() as u64;
        let omitted_lines = (between.end() + 1).saturating_sub(between.start() + whole_errors);
        let mut text = head.to_owned();
        if ends_inside_line(head) {
            text.push_str("…\n");
        }
        text += &note(omitted_lines, !shown.is_empty(), &hint(*between.start(), *between.end()));
        for error in &shown {
            text.push_str(&error.text);
            text.push('\n');
        }
        if !shown.is_empty() {
            text.push_str(GAP);
        }
        if !tail.is_empty() && !self.tail[..self.tail.len() - tail.len()].ends_with('\n') {
            text.push('…');
        }
        Excerpted { text: text + tail, lines: self.lines, omitted_lines }
    }

    /// At most `room` first characters. It ends inside a line only if whole lines would fill less than half of it.
    fn head(&self, room: usize) -> ShownEnd<'_> {
        let fitting = first_chars(self.head, room);
        let whole = &fitting[..whole_lines_len(fitting)];
        let text = if whole.len() * 2 >= fitting.len() { whole } else { fitting };
        ShownEnd { text, whole_lines: count_line_feeds(whole) }
    }

    /// At most `room` last characters. It starts inside a line only if whole lines would fill less than half of it.
    fn tail(&self, room: usize) -> ShownEnd<'_> {
        let start = self.tail.char_indices().rev().take(room).last().map_or(self.tail.len(), |(at, _)| at);
        let (before, fitting) = self.tail.split_at(start);
        let whole = match fitting.split_once('\n') {
            _ if before.ends_with('\n') => fitting,
            Some((_, after_first_line)) => after_first_line,
            None => "",
        };
        let text = if whole.len() * 2 >= fitting.len() { whole } else { fitting };
        ShownEnd { text, whole_lines: count_line_feeds(whole) + u64::from(ends_inside_line(whole)) }
    }
}

fn ends_inside_line(text: &str) -> bool {
    !text.is_empty() && !text.ends_with('\n')
}

fn note(omitted: u64, errors_follow: bool, hint: &str) -> String {
    let plural = if omitted == 1 { "" } else { "s" };
    let errors = if errors_follow { ", error lines kept" } else { "" };
    format!("[{omitted} line{plural} omitted{errors}: {hint} ]\n")
}

fn first_chars(text: &str, count: usize) -> &str {
    if text.len() <= count { text } else { text.char_indices().nth(count).map_or(text, |(at, _)| &text[..at]) }
}
