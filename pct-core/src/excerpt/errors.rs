//! The error lines of a long text.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use memchr::memmem;

use crate::transcript::{count_line_feeds, whole_lines_len};

const WORDS: [&str; 5] = ["error", "fail", "fatal", "panic", "exception"];
const LONGEST_WORD: usize = 9;

/// A longer line is clipped to the part around its first error word.
const MAX_LINE: usize = 400;
/// The bytes kept before that word.
const LEAD_IN: usize = 100;
/// Text is searched in batches of about this size.
const BATCH: usize = 32 * 1024;

/// Whether `line` has error, fail, fatal, panic or exception in it, in any case.
pub fn is_error_line(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    WORDS.iter().any(|word| line.contains(word))
}

#[derive(Clone, Debug, Default)]
pub(super) struct ErrorLine {
    /// It counts from 1.
    pub number: u64,
    pub text: String,
    /// The number of its characters, the line feed included.
    pub chars: usize,
    pub clipped: bool,
}

/// Keeps the first and the last error lines, enough of each to fill the budget.
#[derive(Clone, Debug, Default)]
pub(super) struct ErrorLines {
    budget: usize,
    /// Text that has not been searched: whole lines, or the rest of a huge one.
    pending: String,
    /// The start of the first pending line is gone.
    continued: bool,
    lines_before: u64,
    lower_case: Vec<u8>,
    first: Vec<ErrorLine>,
    first_chars: usize,
    last: VecDeque<ErrorLine>,
    last_chars: usize,
    /// The line that was dropped last, for its allocation.
    spare: ErrorLine,
}

impl ErrorLines {
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    pub fn push(&mut self, mut text: &str) {
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.floor_char_boundary(BATCH));
            text = rest;
            self.pending.push_str(piece);
            if self.pending.len() >= BATCH {
                self.search_batch();
            }
        }
    }

    pub fn finish(mut self) -> Vec<ErrorLine> {
        let text = std::mem::take(&mut self.pending);
        self.search(&text, text.len());
        self.first.into_iter().chain(self.last).collect()
    }

    fn search_batch(&mut self) {
        let mut text = std::mem::take(&mut self.pending);
        let whole = whole_lines_len(&text);
        // Of a huge line, leave enough for a word near the cut to be seen with all that surrounds it.
        let is_huge = text.len() - whole > BATCH / 2;
        let end = if is_huge { text.floor_char_boundary(text.len() - MAX_LINE - LONGEST_WORD) } else { whole };
        self.search(&text, end);
        self.continued = is_huge;
        let kept_from = if is_huge { text.floor_char_boundary(end - MAX_LINE) } else { end };
        text.drain(..kept_from);
        self.pending = text;
    }

    /// Keeps the lines with a word that starts before `end`.
    fn search(&mut self, text: &str, end: usize) {
        let mut lower_case = std::mem::take(&mut self.lower_case);
        lower_case.clear();
        // Setting this bit turns a capital into its small letter, and no other byte into a letter.
        lower_case.extend(text.bytes().map(|byte| byte | 0x20));
        let finders = WORDS.map(memmem::Finder::new);
        // This is where each word occurs next.
        let mut next = finders.each_ref().map(|finder| finder.find(&lower_case));
        let mut counted = 0;
        while let Some(word) = next.into_iter().flatten().min()
            && word < end
        {
            let start = whole_lines_len(&text[..word]);
            let stop = memchr::memchr(b'\n', &text.as_bytes()[word..]).map_or(text.len(), |len| word + len);
            self.lines_before += count_line_feeds(&text[counted..start]);
            counted = start;
            self.keep(&text[start..stop], word - start, self.continued && start == 0);
            for (next, finder) in next.iter_mut().zip(&finders) {
                if next.is_some_and(|at| at < stop) {
                    *next = finder.find(&lower_case[stop..]).map(|at| stop + at);
                }
            }
        }
        self.lines_before += count_line_feeds(&text[counted..]);
        self.lower_case = lower_case;
    }

    fn keep(&mut self, line: &str, word: usize, continued: bool) {
        let number = self.lines_before + 1;
        if self.last.back().or(self.first.last()).is_some_and(|kept| kept.number == number) {
            return;
        }
        let clipped = continued || line.len() > MAX_LINE;
        let start = if clipped { line.ceil_char_boundary(word.saturating_sub(LEAD_IN)) } else { 0 };
        let end = line.floor_char_boundary(start + MAX_LINE);
        let mut text = std::mem::take(&mut self.spare.text);
        text.clear();
        if start > 0 {
            text.push('…');
        }
        text.push_str(&line[start..end]);
        if end < line.len() {
            text.push('…');
        }
        let error = ErrorLine { number, chars: text.chars().count() + 1, text, clipped };
        if self.first_chars < self.budget {
            self.first_chars += error.chars;
            self.first.push(error);
            return;
        }
        self.last_chars += error.chars;
        self.last.push_back(error);
        while let Some(oldest) = self.last.pop_front_if(|oldest| self.last_chars - oldest.chars >= self.budget) {
            self.last_chars -= oldest.chars;
            self.spare = oldest;
        }
    }
}

/// The error lines of `between` that fit in `room`. The first tend to name the cause, so they get two thirds of it.
pub(super) fn choose<'a>(errors: &'a [ErrorLine], between: &RangeInclusive<u64>, room: usize) -> Vec<&'a ErrorLine> {
    let errors: Vec<_> = errors.iter().filter(|error| between.contains(&error.number)).collect();
    let mut chosen = vec![false; errors.len()];
    let mut used = 0;
    let mut take = |index: usize, limit: usize| {
        if !chosen[index] && used + errors[index].chars <= limit {
            chosen[index] = true;
            used += errors[index].chars;
        }
    };
    if !errors.is_empty() {
        take(0, room);
    }
    for index in 0..errors.len() {
        take(index, room / 3 * 2);
    }
    for index in (0..errors.len()).rev() {
        take(index, room);
    }
    errors.into_iter().zip(chosen).filter_map(|(error, chosen)| chosen.then_some(error)).collect()
}
