//! What passes through ssh besides the verb's own streams. Versions differ between machines, so this never changes.
//!
//! The arguments travel as one word of letters, digits, `_` and `.`, which means the same to every shell. The remote
//! end writes markers to standard error, since an exit status cannot tell ssh's or a shell's failure from a command's.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};

use pct_core::keys::{BEL, ESC};
use pct_core::limits;
use pct_pty::{Error, SessionName};

use crate::exit::Exit;
use crate::render::print;

/// The first argument of a call that comes through ssh.
const REMOTE_CALL: &str = "__pct-remote";
/// A marker is an OSC sequence with pct's own number, which a console never shows.
const MARKER_START: &[u8] = b"\x1b]6973;remote;";
/// A marker that says nothing. Only a caller that has asked for `--stop-with-caller` gets it.
pub const HEARTBEAT: &[u8] = b"\x1b]6973;remote;alive\x07\n";
const MAX_MARKER_BYTES: usize = 512;
/// Linux takes 128 KiB in one argument, and the remote shell gets the whole line as one.
const MAX_CALL_BYTES: usize = 120 << 10;

static IS_REMOTE_END: AtomicBool = AtomicBool::new(false);

/// The command line that makes the other machine's shell run pct with `words`.
pub fn encode_call(words: &[String]) -> Result<String, Error> {
    // The `a` keeps an empty word from vanishing.
    let encoded: String = words.iter().map(|word| format!("a{}.", encode(word))).collect();
    let hint = "give the text on stdin, with - in its place";
    limits::check("the call, encoded for ssh,", encoded.len(), MAX_CALL_BYTES, hint)?;
    let program = std::env::var("PCT_REMOTE_PROGRAM").unwrap_or_default();
    let program = if program.is_empty() { "pct" } else { &program };
    Ok(format!("{program} {REMOTE_CALL} {encoded}"))
}

/// The arguments that another machine's `--host` has sent, if this process was started for that.
pub fn decode_call(arguments: &[OsString]) -> Option<Vec<OsString>> {
    let [program, first, encoded] = arguments else { return None };
    if first != REMOTE_CALL {
        return None;
    }
    let mut decoded = vec![program.clone()];
    for word in encoded.to_str()?.split_terminator('.') {
        decoded.push(decode(word.strip_prefix('a')?)?.into());
    }
    Some(decoded)
}

/// Runs a call that came from another machine, between the markers for its beginning and its end.
pub fn serve(call: impl FnOnce() -> Exit) -> Exit {
    IS_REMOTE_END.store(true, Ordering::Relaxed);
    write_marker("begin");
    let exit = call();
    write_marker("end");
    exit
}

/// Whether this process serves another machine's `--host`.
pub fn is_remote_end() -> bool {
    IS_REMOTE_END.load(Ordering::Relaxed)
}

/// Tells a caller on another machine which session to come back to.
pub fn report_session(name: &SessionName) {
    if is_remote_end() {
        write_marker(&format!("session;{}", encode(name.as_str())));
    }
}

fn write_marker(content: &str) {
    // A caller without a terminal may read standard error by lines.
    let end: &[u8] = if io::stderr().is_terminal() { &[BEL] } else { &[BEL, b'\n'] };
    print::to_stderr(&[MARKER_START, content.as_bytes(), end].concat());
}

/// Takes the markers out of standard error, and lets every other byte through as soon as it cannot be part of one.
#[derive(Default)]
pub struct MarkerFilter {
    /// What may be the start of a marker.
    pub held: Vec<u8>,
}

impl MarkerFilter {
    /// Appends the bytes that are no marker to `out`, and returns the markers.
    pub fn feed(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> Vec<Vec<u8>> {
        let mut markers = Vec::new();
        for &byte in bytes {
            if self.may_follow(byte) {
                self.held.push(byte);
                if byte == b'\n' {
                    markers.push(std::mem::take(&mut self.held));
                }
                continue;
            }
            out.append(&mut self.held);
            if byte == ESC { self.held.push(byte) } else { out.push(byte) }
        }
        markers
    }

    fn may_follow(&self, byte: u8) -> bool {
        if let Some(&expected) = MARKER_START.get(self.held.len()) {
            return byte == expected;
        }
        if self.held.ends_with(&[BEL]) {
            return byte == b'\n';
        }
        let is_content = byte.is_ascii_alphanumeric() || b"_;".contains(&byte);
        byte == BEL || (is_content && self.held.len() < MAX_MARKER_BYTES)
    }
}

/// What the remote end's markers have said.
#[derive(Default)]
pub struct RemoteProgress {
    pub has_begun: bool,
    pub has_ended: bool,
    /// The first session that it attached to.
    pub session: Option<String>,
    /// The bytes since the last ESC, while they may be a marker.
    sequence: Vec<u8>,
}

impl RemoteProgress {
    pub fn ended() -> Self {
        Self { has_ended: true, ..Self::default() }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match byte {
                ESC => self.sequence = vec![ESC],
                BEL => self.end_sequence(),
                _ if (1..MAX_MARKER_BYTES).contains(&self.sequence.len()) => self.sequence.push(byte),
                _ => {}
            }
        }
    }

    fn end_sequence(&mut self) {
        let sequence = std::mem::take(&mut self.sequence);
        let Some(content) = sequence.strip_prefix(MARKER_START) else { return };
        match str::from_utf8(content) {
            Ok("begin") => self.has_begun = true,
            Ok("end") => self.has_ended = true,
            Ok(other) if self.session.is_none() => self.session = other.strip_prefix("session;").and_then(decode),
            _ => {}
        }
    }
}

/// Each byte that is not a letter or a digit becomes `_` and two hexadecimal digits.
fn encode(text: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() {
            encoded.push(byte.into());
        } else {
            encoded += &format!("_{byte:02x}");
        }
    }
    encoded
}

fn decode(word: &str) -> Option<String> {
    let mut parts = word.split('_');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (code, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(code, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_markers_are_taken_out_wherever_the_stream_is_split() {
        let end = [MARKER_START, b"end\x07\n"].concat();
        let own = [b"50%\r\xff\x1b\x1b[m", MARKER_START, b"a b\x07\n", MARKER_START, b"end\x07x\x1b]"].concat();
        let stream = [&own[..], &end, b"last"].concat();
        for at in 0..stream.len() {
            let mut filter = MarkerFilter::default();
            let mut out = Vec::new();
            let mut markers = filter.feed(&stream[..at], &mut out);
            markers.extend(filter.feed(&stream[at..], &mut out));
            assert_eq!(out, [&own[..], b"last"].concat());
            assert_eq!(markers, std::slice::from_ref(&end));
        }
    }
}
