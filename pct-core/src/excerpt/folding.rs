//! Folding runs of equal lines, while keeping only the two ends of the text.

use std::ops::Range;

use memchr::arch::all::is_equal;

use crate::transcript::whole_lines_len;

/// A longer line is never folded, so that it need not be kept to compare the next one with.
const MAX_FOLDED_LINE: usize = 16 * 1024;

/// Text in which a line may stand for a run of equal ones.
#[derive(Clone, Debug, Default)]
pub(super) struct FoldedText {
    pub text: String,
    folds: Vec<Fold>,
}

#[derive(Clone, Copy, Debug)]
struct Fold {
    /// The place of the line feed that ends the folded line.
    line_feed: usize,
    hidden_lines: u64,
}

impl FoldedText {
    /// How many lines are hidden behind those that end in this range of the text.
    pub fn hidden_lines(&self, range: Range<usize>) -> u64 {
        self.folds.iter().filter(|fold| range.contains(&fold.line_feed)).map(|fold| fold.hidden_lines).sum()
    }

    fn drop_start(&mut self, len: usize) {
        self.text.drain(..len);
        self.folds.retain(|fold| fold.line_feed >= len);
        for fold in &mut self.folds {
            fold.line_feed -= len;
        }
    }
}

/// Folds text that comes in any pieces.
#[derive(Clone, Debug)]
pub(super) struct LineFolder {
    /// The bytes that are kept of each end, at least.
    end_len: usize,
    /// The start of the text, once that has been dropped from `latest`.
    head: Option<FoldedText>,
    /// It ends with the last whole line, and then the unfinished one.
    latest: FoldedText,
    last_line_start: usize,
    open_line_start: usize,
    /// How often the last whole line has come again.
    repeats: u64,
}

impl LineFolder {
    /// Keeps more than `max_chars` characters of each end.
    pub fn new(max_chars: usize) -> Self {
        // A character has up to four bytes, and the last two lines may still change.
        let end_len = max_chars.saturating_mul(4).saturating_add(3 * MAX_FOLDED_LINE);
        Self { end_len, head: None, latest: FoldedText::default(), last_line_start: 0, open_line_start: 0, repeats: 0 }
    }

    pub fn push(&mut self, text: &str) {
        let mut rest = text;
        // The first line may have begun in an earlier piece, and the second may be equal to it.
        for _ in 0..2 {
            let Some(line_feed) = memchr::memchr(b'\n', rest.as_bytes()) else { break };
            let (line, later) = rest.split_at(line_feed + 1);
            self.push_line(line);
            rest = later;
        }
        let (lines, unfinished) = rest.split_at(whole_lines_len(rest));
        if !lines.is_empty() {
            let before = &text[..text.len() - rest.len()];
            self.push_lines(&before[last_line_start(before)..], lines);
        }
        self.latest.text.push_str(unfinished);
        if self.latest.text.len() - self.open_line_start > MAX_FOLDED_LINE {
            self.end_run();
        }
        if self.latest.text.len() / 4 > self.end_len {
            self.drop_middle();
        }
    }

    /// The start of the text, if a middle part was dropped, and its end.
    pub fn finish(mut self) -> (Option<FoldedText>, FoldedText) {
        self.end_run();
        (self.head, self.latest)
    }

    /// Adds whole `lines` that follow the line `previous`. Most output has few repeats, and is copied in large parts.
    fn push_lines<'a>(&mut self, mut previous: &'a str, lines: &'a str) {
        let mut copied = 0;
        let mut start = 0;
        for line_feed in memchr::memchr_iter(b'\n', lines.as_bytes()) {
            let line = &lines[start..line_feed + 1];
            if is_equal(line.as_bytes(), previous.as_bytes()) {
                self.push_distinct_lines(&lines[copied..start]);
                self.push_line(line);
                copied = line_feed + 1;
            }
            previous = line;
            start = line_feed + 1;
        }
        self.push_distinct_lines(&lines[copied..]);
    }

    /// Adds whole lines of which none is equal to the one before it.
    fn push_distinct_lines(&mut self, lines: &str) {
        if lines.is_empty() {
            return;
        }
        self.end_run();
        self.last_line_start = self.open_line_start + last_line_start(lines);
        self.latest.text.push_str(lines);
        self.open_line_start = self.latest.text.len();
    }

    /// Adds a line, or the rest of the unfinished one.
    fn push_line(&mut self, line: &str) {
        self.latest.text.push_str(line);
        let (before, line) = self.latest.text.as_bytes().split_at(self.open_line_start);
        if line == &before[self.last_line_start..] && line.len() <= MAX_FOLDED_LINE {
            self.repeats += 1;
            self.latest.text.truncate(self.open_line_start);
            return;
        }
        self.end_run();
        self.last_line_start = self.open_line_start;
        self.open_line_start = self.latest.text.len();
    }

    /// Gives the last whole line its count, or spells its repeats out if that is no longer.
    fn end_run(&mut self) {
        let repeats = std::mem::take(&mut self.repeats);
        if repeats == 0 {
            return;
        }
        let line = &self.latest.text[self.last_line_start..self.open_line_start];
        let label = count_label(line == "\n", repeats + 1);
        if repeats.saturating_mul(line.len() as u64) <= label.len() as u64 {
            let copies = line.repeat(repeats as usize);
            self.latest.text.insert_str(self.open_line_start, &copies);
            self.open_line_start += copies.len();
        } else {
            self.latest.text.insert_str(self.open_line_start - 1, &label);
            self.open_line_start += label.len();
            self.latest.folds.push(Fold { line_feed: self.open_line_start - 1, hidden_lines: repeats });
        }
        self.last_line_start = self.open_line_start;
    }

    fn drop_middle(&mut self) {
        if self.head.is_none() {
            self.head = Some(self.latest.clone());
        }
        let dropped = self.latest.text.floor_char_boundary(self.latest.text.len() - self.end_len);
        self.latest.drop_start(dropped);
        self.open_line_start = self.open_line_start.saturating_sub(dropped);
        // What is left of a long line must not pass for a whole one.
        self.last_line_start = self.last_line_start.checked_sub(dropped).unwrap_or(self.open_line_start);
    }
}

/// `lines` ends with a line feed.
fn last_line_start(lines: &str) -> usize {
    whole_lines_len(&lines[..lines.len() - 1])
}

/// What follows a line that stands for `count` equal ones.
pub(super) fn count_label(is_empty: bool, count: u64) -> String {
    if is_empty { format!("[{count} empty lines]") } else { format!(" [{count} times]") }
}
