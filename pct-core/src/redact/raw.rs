//! Redaction of a terminal's bytes, which keeps their colours and movements.

use std::ops::Range;

use super::finder::SecretFinder;
use super::{REACH, Secrets};
use crate::vt::ascii::ESC;
use crate::vt::charset::SELECT_ASCII;
use crate::vt::{self, Sequence};

/// Masks the secrets in raw output, and leaves every other byte as it is.
///
/// Colours do not hide a secret from it. Moving the cursor in the middle of one does.
#[derive(Clone)]
pub struct RawRedactor {
    secrets: Secrets,
    finder: SecretFinder,
    /// The unfinished line, or the last part of a huge one.
    line: Vec<u8>,
    /// How much of it has been written out already.
    written: usize,
    /// Whether what has been written out ends in a mask.
    is_masking: bool,
}

impl RawRedactor {
    /// One that knows these secrets, besides the well-known formats.
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, finder: SecretFinder::default(), line: Vec::new(), written: 0, is_masking: false }
    }

    /// Replaces the known secrets.
    pub fn set_secrets(&mut self, secrets: Secrets) {
        self.secrets = secrets;
    }

    /// Appends the lines that `bytes` finish, and holds the rest back.
    pub fn feed(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        let before = self.line.len();
        self.line.extend_from_slice(bytes);
        if let Some(line_feed) = memchr::memrchr(b'\n', bytes) {
            let end = before + line_feed + 1;
            self.finder = self.write(end, end, out);
            self.line.drain(..end);
            self.written = 0;
            self.is_masking = false;
        }
        if self.line.len() - self.written > 2 * REACH {
            self.write_unfinished(self.line.len() - REACH, out);
        }
    }

    /// Whether part of a line is held back.
    pub fn is_holding(&self) -> bool {
        self.written < self.line.len()
    }

    /// Appends what is held back. If a secret has begun there, only its later part will be masked.
    pub fn flush(&mut self, out: &mut Vec<u8>) {
        self.write_unfinished(self.line.len(), out);
    }

    fn write_unfinished(&mut self, end: usize, out: &mut Vec<u8>) {
        self.write(end, self.line.len(), out);
        let forgotten = end.saturating_sub(REACH);
        self.line.drain(..forgotten);
        self.written = end - forgotten;
    }

    /// Writes out the bytes up to `end`, having searched those up to `horizon`. Returns the finder's state there.
    fn write(&mut self, end: usize, horizon: usize, out: &mut Vec<u8>) -> SecretFinder {
        let (text, runs) = visible(&self.line[..horizon]);
        let mut finder = self.finder.clone();
        let mut findings = Vec::new();
        finder.scan(&text, 0..text.len(), &self.secrets, &mut findings);
        let mut at = self.written;
        for finding in findings {
            let first = runs.partition_point(|run| run.text.end <= finding.range.start);
            let parts = runs[first..].iter().take_while(|run| run.text.start < finding.range.end);
            let mut needs_mask = true;
            for hidden in parts.map(|run| run.raw(&finding.range)) {
                let was_masked_earlier = hidden.start < self.written && self.is_masking;
                if was_masked_earlier {
                    needs_mask = false;
                }
                if hidden.end > at && hidden.start < end && at < end {
                    out.extend_from_slice(&self.line[at..hidden.start.max(at)]);
                    if needs_mask {
                        needs_mask = false;
                        out.extend(format!("[redacted:{}]", finding.kind).bytes());
                    }
                    at = hidden.end.min(end);
                }
            }
        }
        if self.written < end {
            self.is_masking = at == end;
        }
        out.extend_from_slice(&self.line[at..end]);
        finder
    }
}

/// A part of the [`visible`] text that is the same, byte for byte, in the raw output.
struct TextRun {
    text: Range<usize>,
    raw_start: usize,
}

impl TextRun {
    /// The raw bytes of this run's share of `range`.
    fn raw(&self, range: &Range<usize>) -> Range<usize> {
        let place = |at: usize| self.raw_start + at.clamp(self.text.start, self.text.end) - self.text.start;
        place(range.start)..place(range.end)
    }
}

/// The text of `raw`, with that of titles and links. Colours are left out, and any other sequence is a space.
fn visible(raw: &[u8]) -> (String, Vec<TextRun>) {
    let mut text = String::with_capacity(raw.len());
    let mut runs = Vec::new();
    let mut at = 0;
    while at < raw.len() {
        let end = memchr::memchr(ESC, &raw[at..]).map_or(raw.len(), |length| at + length);
        let start = text.len();
        for chunk in raw[at..end].utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        if end > at {
            runs.push(TextRun { text: start..text.len(), raw_start: at });
        }
        if end == raw.len() {
            break;
        }
        let sequence = vt::first_sequence(&raw[end..]);
        if breaks_text(sequence) {
            text.push(' ');
        }
        at = end + unsearched_len(sequence);
    }
    (text, runs)
}

/// Whether the text after `sequence` may show in another place than next to the text before it.
fn breaks_text(sequence: Sequence<'_>) -> bool {
    match sequence {
        Sequence::Csi(csi) => !matches!(csi.final_byte, b'm' | b'K'),
        Sequence::Escape(raw) => raw != SELECT_ASCII,
        Sequence::Other(raw) => !matches!(raw, [_, b'[', .., b'm' | b'K']),
    }
}

/// How many bytes of `sequence` cannot be part of a secret.
fn unsearched_len(sequence: Sequence<'_>) -> usize {
    match sequence {
        Sequence::Csi(csi) => csi.raw.len(),
        Sequence::Escape(raw @ SELECT_ASCII) | Sequence::Other(raw @ [_, b'[', ..]) => raw.len(),
        // A stray ESC and a space take the first letter of the next word for their final byte. A terminal would not
        // show that letter, but it is in the raw output, so the word has to be searched whole.
        Sequence::Escape(raw) | Sequence::Other(raw) => raw.len().min(2),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redactor() -> RawRedactor {
        let mut secrets = Secrets::default();
        secrets.insert("open-sesame");
        RawRedactor::new(secrets)
    }

    fn masked(pieces: &[&[u8]], flush_each: bool) -> Vec<u8> {
        let mut redactor = redactor();
        let mut out = Vec::new();
        for piece in pieces {
            redactor.feed(piece, &mut out);
            if flush_each {
                redactor.flush(&mut out);
            }
        }
        redactor.flush(&mut out);
        out
    }

    #[test]
    fn any_split_masks_a_coloured_secret_and_keeps_every_other_byte() {
        let raw = b"\xff a \x1b[1;31m\x1b[Kopen\x1b(B\x1b[m-sesame b\r\n\x1b]0;open-sesame\x07\x1b[2Jend\x1b[";
        let wanted =
            b"\xff a \x1b[1;31m\x1b[K[redacted:secret]\x1b(B\x1b[m b\r\n\x1b]0;[redacted:secret]\x07\x1b[2Jend\x1b[";
        for at in 0..raw.len() {
            assert_eq!(masked(&[&raw[..at], &raw[at..]], false), wanted, "split at {at}");
        }
    }

    #[test]
    fn a_stray_or_torn_sequence_does_not_hide_a_secret() {
        for start in ["\x1b ", "\x1b[1;\r", "\x1b]0;", "\x1b[1\x1b[m"] {
            let masked = masked(&[start.as_bytes(), b"open-sesame"], false);
            assert_eq!(masked, format!("{start}[redacted:secret]").as_bytes(), "{start:?}");
        }
    }

    #[test]
    fn the_rest_of_a_secret_that_was_flushed_in_part_is_masked() {
        assert_eq!(masked(&[b"x open-", b"sesame", b" y\n"], true), b"x open-[redacted:secret] y\n");
    }

    #[test]
    fn a_private_keys_lines_are_masked() {
        let body = "Ab3d".repeat(16);
        let lines = ["-----BEGIN PRIVATE", " KEY-----\r\n", &body, "\r\n"].map(str::as_bytes);
        assert!(masked(&lines, false).ends_with(b"KEY-----\r\n[redacted:private-key]\r\n"));
    }

    #[test]
    fn an_endless_line_is_masked_in_bounded_memory() {
        let mut redactor = redactor();
        let mut out = Vec::new();
        for piece in "é open-sesame".repeat(9000).as_bytes().chunks(4999) {
            redactor.feed(piece, &mut out);
            assert!(redactor.line.len() <= 4 * REACH);
        }
        redactor.flush(&mut out);
        assert!(out == "é [redacted:secret]".repeat(9000).as_bytes());
    }
}
