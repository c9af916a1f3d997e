//! What a caller gets to read: the transcript, redacted, with each line delivered once.
//!
//! ```
//! use pct_core::{Size, output::Reader, redact::Secrets};
//!
//! let mut reader = Reader::new(Size::default(), Some(Secrets::default()));
//! let mut text = String::new();
//! reader.feed(b"postgres://app:s3cr3t@db/app\r\nworking", &mut text);
//! reader.release(&mut text);
//! assert_eq!(text, "postgres://app:[redacted:password]@db/app\n");
//! assert_eq!(reader.held(), "working");
//! ```

mod delivered;
mod printable;

pub use printable::printable;

use crate::Size;
use crate::redact::{Redactor, Secrets};
use crate::transcript::{MAX_SPACING, STRIDE, Transcript, whole_lines_len};
use delivered::Delivered;

/// Turns a terminal's bytes into text for one caller.
#[derive(Clone)]
pub struct Reader {
    transcript: Transcript,
    /// Final text that cannot yet be compared with `delivered`: the start of a line.
    undecided: String,
    /// What the caller has of the text from the start of `undecided` on.
    delivered: Delivered,
    redactor: Redactor,
}

impl Reader {
    /// A reader for a terminal of this size. With no `secrets`, nothing at all is redacted.
    pub fn new(size: Size, secrets: Option<Secrets>) -> Self {
        Self {
            transcript: Transcript::new(size),
            undecided: String::new(),
            delivered: Delivered::default(),
            redactor: Redactor::new(secrets),
        }
    }

    /// Replaces the known secrets. A reader that was made without redaction stays so.
    pub fn set_secrets(&mut self, secrets: Secrets) {
        self.redactor.set_secrets(secrets);
    }

    /// Follows a change of the terminal's size.
    pub fn resize(&mut self, size: Size) {
        self.transcript.resize(size);
    }

    /// Reads `bytes` and appends to `out` the final text that has not been delivered.
    pub fn feed(&mut self, bytes: &[u8], out: &mut String) {
        for piece in bytes.chunks(STRIDE) {
            if self.delivered.is_empty() {
                self.transcript.feed(piece, self.redactor.input());
            } else {
                self.transcript.feed(piece, &mut self.undecided);
                let decided = self.delivered.settle(&self.undecided, &mut self.redactor);
                self.undecided.drain(..decided);
            }
            self.redactor.drain(out);
        }
    }

    /// The rest of the text, an unfinished last line included.
    pub fn held(&self) -> String {
        let mut out = String::new();
        self.preview(&(self.undecided.clone() + &self.transcript.held()), &mut out);
        out
    }

    /// Delivers the whole lines that are still held, but for those that a program keeps redrawing, and for a
    /// run of empty lines at the end, which may be the start of a clear.
    ///
    /// They are not delivered again unless a redraw changes them.
    pub fn release(&mut self, out: &mut String) {
        let mut lines = self.transcript.held_above_redraws();
        let text_end = lines.trim_end_matches('\n').len();
        let spacing_start = if text_end == 0 { 0 } else { text_end + 1 };
        if lines.len() - spacing_start > MAX_SPACING {
            lines.truncate(spacing_start);
        }
        self.deliver(lines, out);
    }

    /// As [`release`](Self::release), with those lines too. For when the output has gone quiet: what follows a
    /// finished progress display looks like a part of it.
    pub fn release_all(&mut self, out: &mut String) {
        let mut lines = self.transcript.held_so_far();
        lines.truncate(whole_lines_len(&lines));
        self.deliver(lines, out);
    }

    /// Counts everything so far as delivered, the unfinished line too.
    ///
    /// What follows is the rest of that line if it only grew, and any line that was redrawn. A secret that straddles
    /// the cut is still masked.
    pub fn skip(&mut self) {
        self.redactor.mute_input();
        self.delivered = Delivered::new(self.undecided.clone() + &self.transcript.held_so_far());
    }

    fn deliver(&mut self, mut lines: String, out: &mut String) {
        if lines.is_empty() {
            return;
        }
        lines.insert_str(0, &self.undecided);
        if !self.delivered.starts_with(&lines) {
            self.preview(&lines, out);
            self.redactor.mute_input();
            self.delivered.replace_lines(lines);
        }
    }

    /// Appends what would come out if `rest` were all the remaining text.
    fn preview(&self, rest: &str, out: &mut String) {
        let mut redactor = self.redactor.clone();
        self.delivered.compare(rest, &mut redactor);
        redactor.finish(out);
    }
}
