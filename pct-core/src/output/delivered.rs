//! Text that a caller was given before it was final, so that it is not given twice.

use crate::redact::Redactor;
use crate::transcript::{count_line_feeds, whole_lines_len};

/// Lines as they were when delivered, before redaction. The last may be unfinished.
#[derive(Clone, Default)]
pub(super) struct Delivered(String);

impl Delivered {
    pub fn new(text: String) -> Self {
        Self(text)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn starts_with(&self, text: &str) -> bool {
        self.0.starts_with(text)
    }

    /// Puts whole `lines` in the place of as many first lines.
    pub fn replace_lines(&mut self, mut lines: String) {
        let count = count_line_feeds(&lines) as usize;
        if let Some(end) = memchr::memchr_iter(b'\n', self.0.as_bytes()).nth(count.saturating_sub(1)) {
            lines.push_str(&self.0[end + 1..]);
        }
        self.0 = lines;
    }

    /// Passes on as much of the final `text` as can be compared, forgets its counterpart, and returns its length.
    pub fn settle(&mut self, text: &str, redactor: &mut Redactor) -> usize {
        let whole = whole_lines_len(text);
        let compared = self.compare(&text[..whole], redactor);
        self.0.drain(..compared);
        // An unfinished line waits for its end only while it is the shorter one, which bounds it.
        if text.len() - whole < self.0.len() {
            return whole;
        }
        self.compare(&text[whole..], redactor);
        self.0.clear();
        text.len()
    }

    /// Passes all of `text` on, muted where it was delivered. Returns the length of the lines it was compared with.
    pub fn compare(&self, text: &str, redactor: &mut Redactor) -> usize {
        let shared = text.len().min(self.0.len());
        if text.as_bytes()[..shared] == self.0.as_bytes()[..shared] && (shared == self.0.len() || text.ends_with('\n'))
        {
            redactor.push_muted(&text[..shared]);
            redactor.input().push_str(&text[shared..]);
            return shared;
        }
        let (mut passed, mut compared) = (0, 0);
        for (new, old) in text.split_inclusive('\n').zip(self.0.split_inclusive('\n')) {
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
