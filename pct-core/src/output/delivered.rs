//! Text that a caller was given before it was final, so that it is not given twice.

use crate::redact::Redactor;
use crate::transcript::{count_line_feeds, whole_lines_len};

/// Lines as they were when delivered, before redaction. The last may be unfinished.
#[derive(Clone, Default)]
pub(super) struct Delivered {
    text: String,
}

impl Delivered {
    pub fn new(text: String) -> Self {
        Self { text }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn starts_with(&self, text: &str) -> bool {
        self.text.starts_with(text)
    }

    /// Puts whole `lines` in the place of as many first lines.
    pub fn replace_lines(&mut self, mut lines: String) {
        let count = count_line_feeds(&lines) as usize;
        if let Some(end) = memchr::memchr_iter(b'\n', self.text.as_bytes()).nth(count.saturating_sub(1)) {
            lines.push_str(&self.text[end + 1..]);
        }
        self.text = lines;
    }

    /// Passes on as much of the final `text` as can be compared with what was delivered, and returns its length. The
    /// delivered text that it was compared with is forgotten.
    pub fn settle(&mut self, text: &str, redactor: &mut Redactor) -> usize {
        let whole = whole_lines_len(text);
        let compared = self.compare(&text[..whole], redactor);
        self.text.drain(..compared);
        // An unfinished line waits for its end only while it is shorter than the delivered text, which bounds memory.
        if text.len() - whole < self.text.len() {
            return whole;
        }
        self.compare(&text[whole..], redactor);
        self.text.clear();
        text.len()
    }

    /// Passes all of `text` on, muted where it was delivered. Returns the length of the lines it was compared with.
    pub fn compare(&self, text: &str, redactor: &mut Redactor) -> usize {
        let shared = text.len().min(self.text.len());
        let starts_alike = text.as_bytes()[..shared] == self.text.as_bytes()[..shared];
        if starts_alike && (shared == self.text.len() || text.ends_with('\n')) {
            redactor.push_muted(&text[..shared]);
            redactor.input().push_str(&text[shared..]);
            return shared;
        }
        let mut passed = 0;
        let mut compared = 0;
        for (new, old) in text.split_inclusive('\n').zip(self.text.split_inclusive('\n')) {
            let known = if new.starts_with(old) { old.len() } else { 0 };
            redactor.push_muted(&new[..known]);
            redactor.input().push_str(&new[known..]);
            passed += new.len();
            compared += old.len();
        }
        redactor.input().push_str(&text[passed..]);
        compared
    }
}
