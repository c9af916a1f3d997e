//! Redaction of a terminal's bytes, which keeps their colours and movements.

use std::ops::Range;

use super::scanner::Scanner;
use super::{REACH, Secrets};

const ESC: u8 = 0x1b;

/// Masks the secrets in raw output, and leaves every other byte as it is.
///
/// Colours do not hide a secret from it. Moving the cursor in the middle of one does.
#[derive(Clone)]
pub struct RawRedactor {
    secrets: Secrets,
    scanner: Scanner,
    /// The unfinished line, or the last part of a huge one.
    line: Vec<u8>,
    /// How much of it is out already.
    given: usize,
    /// Whether what is out ends in a mask.
    is_masking: bool,
}

impl RawRedactor {
    /// One that knows these secrets, besides the well-known formats.
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, scanner: Scanner::default(), line: Vec::new(), given: 0, is_masking: false }
    }

    /// Replaces the known secrets.
    pub fn set_secrets(&mut self, secrets: Secrets) {
        self.secrets = secrets;
    }

    /// Appends the lines that `bytes` finish, and holds the rest back.
    pub fn feed(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        let before = self.line.len();
        self.line.extend_from_slice(bytes);
        if let Some(end) = memchr::memrchr(b'\n', bytes).map(|at| before + at + 1) {
            self.scanner = self.give(end, end, out);
            self.line.drain(..end);
            (self.given, self.is_masking) = (0, false);
        }
        if self.line.len() - self.given > 2 * REACH {
            self.give_unfinished(self.line.len() - REACH, out);
        }
    }

    /// Whether part of a line is held back.
    pub fn is_holding(&self) -> bool {
        self.given < self.line.len()
    }

    /// Appends what is held back. If a secret has begun there, only its later part will be masked.
    pub fn flush(&mut self, out: &mut Vec<u8>) {
        self.give_unfinished(self.line.len(), out);
    }

    fn give_unfinished(&mut self, end: usize, out: &mut Vec<u8>) {
        self.give(end, self.line.len(), out);
        let forgotten = end.saturating_sub(REACH);
        self.line.drain(..forgotten);
        self.given = end - forgotten;
    }

    /// Gives the bytes up to `end`, judged by those up to `horizon`. Returns the scanner's state there.
    fn give(&mut self, end: usize, horizon: usize, out: &mut Vec<u8>) -> Scanner {
        let (text, runs) = visible(&self.line[..horizon]);
        let (mut scanner, mut findings) = (self.scanner.clone(), Vec::new());
        scanner.scan(&text, 0..text.len(), &self.secrets, &mut findings);
        let mut at = self.given;
        for finding in findings {
            let first = runs.partition_point(|run| run.text.end <= finding.range.start);
            let parts = runs[first..].iter().take_while(|run| run.text.start < finding.range.end);
            let mut needs_mask = true;
            for hidden in parts.map(|run| run.raw(&finding.range)) {
                needs_mask &= !(hidden.start < self.given && self.is_masking);
                if hidden.end > at && hidden.start < end && at < end {
                    out.extend_from_slice(&self.line[at..hidden.start.max(at)]);
                    if std::mem::take(&mut needs_mask) {
                        out.extend(format!("[redacted:{}]", finding.kind).bytes());
                    }
                    at = hidden.end.min(end);
                }
            }
        }
        if self.given < end {
            self.is_masking = at == end;
        }
        out.extend_from_slice(&self.line[at..end]);
        scanner
    }
}

/// Text that stands byte for byte in the raw output.
struct Run {
    text: Range<usize>,
    raw_start: usize,
}

impl Run {
    /// The raw bytes of this run's share of `range`.
    fn raw(&self, range: &Range<usize>) -> Range<usize> {
        let place = |at: usize| self.raw_start + at.clamp(self.text.start, self.text.end) - self.text.start;
        place(range.start)..place(range.end)
    }
}

/// The text of `raw`, with that of titles and links. Colours are left out, and any other sequence is a space.
fn visible(raw: &[u8]) -> (String, Vec<Run>) {
    let (mut text, mut runs, mut at) = (String::with_capacity(raw.len()), Vec::new(), 0);
    while at < raw.len() {
        let end = memchr::memchr(ESC, &raw[at..]).map_or(raw.len(), |length| at + length);
        let start = text.len();
        for chunk in raw[at..end].utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        runs.extend((end > at).then_some(Run { text: start..text.len(), raw_start: at }));
        let (length, is_seamless) = sequence(&raw[end..]);
        text.extend((!is_seamless).then_some(' '));
        at = end + length;
    }
    (text, runs)
}

/// The length of the sequence that starts `bytes`, and whether the text goes on in the same place after it.
fn sequence(bytes: &[u8]) -> (usize, bool) {
    match bytes {
        [] => (0, true),
        [_, b'(', b'B', ..] => (3, true),
        [_, b'[', rest @ ..] => {
            let parameters = rest.iter().take_while(|byte| matches!(byte, b' '..=b'?')).count();
            let action = rest.get(parameters).filter(|byte| matches!(byte, b'@'..=b'~'));
            (2 + parameters + usize::from(action.is_some()), matches!(action, Some(b'm' | b'K')))
        }
        [_, b' '..=b'~', ..] => (2, false),
        _ => (1, false),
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
        let (mut redactor, mut out) = (redactor(), Vec::new());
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
        let (mut redactor, mut out) = (redactor(), Vec::new());
        for piece in "é open-sesame".repeat(9000).as_bytes().chunks(4999) {
            redactor.feed(piece, &mut out);
            assert!(redactor.line.len() <= 4 * REACH);
        }
        redactor.flush(&mut out);
        assert!(out == "é [redacted:secret]".repeat(9000).as_bytes());
    }
}
