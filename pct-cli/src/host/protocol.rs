//! What passes through ssh besides the verb's own streams. Versions differ between machines, so this never changes.
//!
//! The arguments travel as one word of letters, digits, `_` and `.`, which means the same to every shell. The other
//! end writes signs to standard error, since an exit status cannot tell ssh's or a shell's failure from a command's.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use pct_core::limits;
use pct_pty::{Error, SessionName};

use crate::exit::Exit;

const ARGUMENT: &str = "__pct-remote";
/// A sign is an OSC sequence with pct's own number, which a console never shows.
const SIGN: &[u8] = b"\x1b]6973;remote;";
const BEL: u8 = 0x07;
const LONGEST_SIGN: usize = 512;
/// Linux takes 128 KiB in one argument, and the remote shell gets the whole line as one.
const LONGEST_WORD: usize = 120 << 10;

static IS_REMOTE: AtomicBool = AtomicBool::new(false);

/// What the other machine's shell is given.
pub fn command_line(words: &[String]) -> Result<String, Error> {
    let word: String = words.iter().map(|word| format!("a{}.", encode(word))).collect();
    limits::check(
        "the call, encoded for ssh,",
        word.len(),
        LONGEST_WORD,
        "give the text on stdin, with - in its place",
    )?;
    let program = std::env::var("PCT_REMOTE_PROGRAM").ok().filter(|program| !program.is_empty());
    Ok(format!("{} {ARGUMENT} {word}", program.as_deref().unwrap_or("pct")))
}

/// Runs the call that came from another machine's `--host`, if this process was started for one.
pub fn serve_if_asked(arguments: &[OsString], run: impl FnOnce(&[OsString]) -> Exit) -> Option<Exit> {
    let [program, flag, word] = arguments else { return None };
    let words = word.to_str().filter(|_| flag == ARGUMENT)?.split_terminator('.');
    let words = words.map(|word| decode(word.strip_prefix('a')?).map(OsString::from));
    let arguments: Vec<OsString> = [Some(program.clone())].into_iter().chain(words).collect::<Option<_>>()?;
    IS_REMOTE.store(true, Ordering::Relaxed);
    tell("begin");
    let exit = run(&arguments);
    tell("end");
    Some(exit)
}

/// Whether this process serves another machine's `--host`.
pub fn is_far_end() -> bool {
    IS_REMOTE.load(Ordering::Relaxed)
}

/// Tells a caller on another machine which session to come back to.
pub fn tell_session(name: &SessionName) {
    if is_far_end() {
        tell(&format!("session;{}", encode(name.as_str())));
    }
}

fn tell(sign: &str) {
    let end: &[u8] = if io::stderr().is_terminal() { &[BEL] } else { &[BEL, b'\n'] };
    let _ = io::stderr().write_all(&[SIGN, sign.as_bytes(), end].concat());
}

/// Takes a sign off the end of a line.
pub fn split_off_sign(line: &mut Vec<u8>) -> Option<Vec<u8>> {
    line.windows(SIGN.len()).rposition(|bytes| bytes == SIGN).map(|at| line.split_off(at))
}

/// What the other end has told.
#[derive(Default)]
pub struct Signs {
    pub has_begun: bool,
    pub has_ended: bool,
    pub session: Option<String>,
    /// The bytes since the last ESC, while they may be a sign.
    open: Vec<u8>,
}

impl Signs {
    pub fn ended() -> Self {
        Self { has_ended: true, ..Self::default() }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if byte == SIGN[0] {
                self.open = vec![byte];
            } else if byte == BEL {
                match std::mem::take(&mut self.open).strip_prefix(SIGN).and_then(|sign| str::from_utf8(sign).ok()) {
                    Some("begin") => self.has_begun = true,
                    Some("end") => self.has_ended = true,
                    Some(other) => {
                        self.session = self.session.take().or_else(|| decode(other.strip_prefix("session;")?))
                    }
                    None => {}
                }
            } else if (1..LONGEST_SIGN).contains(&self.open.len()) {
                self.open.push(byte);
            }
        }
    }
}

fn encode(text: &str) -> String {
    let encode = |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("_{byte:02x}") };
    text.bytes().map(encode).collect()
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
