//! The error lines of a long text, each with the lines after it.

use std::collections::VecDeque;

use memchr::memmem;

use crate::transcript::{count_line_feeds, whole_lines_len};

const WORDS: [&str; 5] = ["error", "fail", "fatal", "panic", "exception"];
const LONGEST_WORD: usize = 9;

/// A longer line is clipped to the part around its first error word.
const MAX_LINE: usize = 400;
/// The bytes kept before that word.
const LEAD_IN: usize = 100;
/// So many lines after an error line are kept with it.
const CONTEXT_LINES: usize = 2;
/// A longer one of those is clipped to its start.
const MAX_CONTEXT_LINE: usize = 200;
/// Text is searched in batches of about this size.
pub(super) const BATCH: usize = 32 * 1024;

/// Whether `line` has error, fail, fatal, panic or exception in it, in any case.
pub fn is_error_line(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    WORDS.iter().any(|word| line.contains(word))
}

#[derive(Clone, Debug, Default)]
pub(super) struct KeptLine {
    /// It counts from 1.
    pub number: u64,
    pub text: String,
    pub clipped: bool,
}

/// An error line, or a run of equal ones, and the lines that follow up to the next error line.
#[derive(Clone, Debug, Default)]
pub(super) struct ErrorGroup {
    pub error: KeptLine,
    pub count: u64,
    pub context: Vec<KeptLine>,
    /// The characters of the error line, its line feed included.
    chars: usize,
}

impl ErrorGroup {
    /// The number of the line after the error line's last repeat.
    fn after_errors(&self) -> u64 {
        self.error.number + self.count
    }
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
    first: Vec<ErrorGroup>,
    first_chars: usize,
    last: VecDeque<ErrorGroup>,
    last_chars: usize,
    /// The group that was dropped last, for its allocations.
    spare: ErrorGroup,
    has_dropped: bool,
}

impl ErrorLines {
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    /// `text` is at most one batch long.
    pub fn push(&mut self, text: &str) {
        self.pending.push_str(text);
        if self.pending.len() >= BATCH {
            self.search_batch();
        }
    }

    /// The groups that were kept, and whether those are all.
    pub fn finish(mut self) -> (Vec<ErrorGroup>, bool) {
        let text = std::mem::take(&mut self.pending);
        self.search(&text, text.len());
        (self.first.into_iter().chain(self.last).collect(), !self.has_dropped)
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
        let mut unread = 0;
        while let Some(word) = next.into_iter().flatten().min()
            && word < end
        {
            let start = whole_lines_len(&text[..word]);
            let stop = memchr::memchr(b'\n', &text.as_bytes()[word..]).map_or(text.len(), |len| word + len);
            self.pass_over(&text[unread..start]);
            self.keep(&text[start..stop], word - start, self.continued && start == 0);
            self.lines_before += u64::from(stop < text.len());
            unread = end.min(stop + 1);
            for (next, finder) in next.iter_mut().zip(&finders) {
                if next.is_some_and(|at| at < stop) {
                    *next = finder.find(&lower_case[stop..]).map(|at| stop + at);
                }
            }
        }
        self.pass_over(&text[unread..end]);
        self.lower_case = lower_case;
    }

    fn latest_group(&mut self) -> Option<&mut ErrorGroup> {
        self.last.back_mut().or(self.first.last_mut())
    }

    /// Counts lines that have no error word, and keeps the first of them if they follow an error line.
    fn pass_over(&mut self, text: &str) {
        let first_number = self.lines_before + 1;
        self.lines_before += count_line_feeds(text);
        let Some(group) = self.latest_group() else { return };
        for (number, line) in (first_number..).zip(text.split_terminator('\n')) {
            if number >= group.after_errors() + CONTEXT_LINES as u64 {
                return;
            }
            // A huge line comes by once for each batch.
            if number == group.after_errors() + group.context.len() as u64 {
                let kept = &line[..line.floor_char_boundary(MAX_CONTEXT_LINE)];
                let clipped = kept.len() < line.len();
                let text = if clipped { format!("{kept}…") } else { kept.to_owned() };
                group.context.push(KeptLine { number, text, clipped });
            }
        }
    }

    fn keep(&mut self, line: &str, word: usize, continued: bool) {
        let number = self.lines_before + 1;
        let clipped = continued || line.len() > MAX_LINE;
        let mut group = std::mem::take(&mut self.spare);
        clip_around(line, if clipped { word.saturating_sub(LEAD_IN) } else { 0 }, &mut group.error.text);
        if let Some(latest) = self.latest_group() {
            // The start of a huge line was taken for context if its error word comes in a later batch.
            latest.context.pop_if(|context| context.number == number);
            let is_kept = number < latest.after_errors();
            let is_repeat = number == latest.after_errors() && latest.error.text == group.error.text;
            if is_kept || is_repeat {
                latest.count += u64::from(is_repeat);
                self.spare = group;
                return;
            }
        }
        group.error.number = number;
        group.error.clipped = clipped;
        group.count = 1;
        group.context.clear();
        group.chars = group.error.text.chars().count() + 1;
        self.store(group);
    }

    fn store(&mut self, group: ErrorGroup) {
        if self.first_chars < self.budget {
            self.first_chars += group.chars;
            self.first.push(group);
            return;
        }
        self.last_chars += group.chars;
        self.last.push_back(group);
        while let Some(oldest) = self.last.pop_front_if(|oldest| self.last_chars - oldest.chars >= self.budget) {
            self.last_chars -= oldest.chars;
            self.spare = oldest;
            self.has_dropped = true;
        }
    }
}

/// Replaces `out` with as much of `line` as is kept, from about `start` on.
fn clip_around(line: &str, start: usize, out: &mut String) {
    let start = line.ceil_char_boundary(start);
    let end = line.floor_char_boundary(start + MAX_LINE);
    out.clear();
    if start > 0 {
        out.push('…');
    }
    out.push_str(&line[start..end]);
    if end < line.len() {
        out.push('…');
    }
}
