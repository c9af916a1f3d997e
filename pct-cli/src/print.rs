//! Writing to the caller. Unlike `println!`, these do not panic when the reader has gone.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use pct_core::output::printable;
use serde::Serialize;

/// Whether standard output stands in the middle of a line, as it does after a prompt.
static IS_MID_LINE: AtomicBool = AtomicBool::new(false);

/// Text on standard output, at once.
pub fn text(text: &str) -> io::Result<()> {
    if !text.is_empty() {
        IS_MID_LINE.store(!text.ends_with('\n'), Ordering::Relaxed);
    }
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.flush()
}

pub fn line(line: impl Display) -> io::Result<()> {
    text(&format!("{line}\n"))
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_string(value)?;
    // JSON lets DEL and the C1 controls stand for themselves, and a terminal would obey them.
    let escape = |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    line(if json.contains(char::is_control) { json.chars().map(escape).collect() } else { json })
}

/// One line of pct's own on standard error. It may quote a user's text, so control characters are made visible.
pub fn note(message: impl Display) {
    // Many callers read both streams as one, and the note must not pass for part of the output.
    let start = if IS_MID_LINE.swap(false, Ordering::Relaxed) { "\n" } else { "" };
    let _ = io::stderr().write_all(format!("{start}pct: {}\n", printable(&message.to_string())).as_bytes());
}

/// A length of time in its largest unit or two, such as `3m07s`.
pub fn duration(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    match seconds {
        0 => format!("{milliseconds}ms"),
        1..60 => format!("{seconds}.{}s", milliseconds % 1000 / 100),
        60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        3600..86_400 => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
        _ => format!("{}d{:02}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}
