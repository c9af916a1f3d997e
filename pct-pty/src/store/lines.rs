//! Files of checked lines: eight hex digits of CRC-32, a space, JSON. Damage costs only the lines that it touches.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use pct_core::limits;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::sys;

const PREFIX: usize = "01234567 ".len();

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    let json = pct_core::wire::encode(value);
    [format!("{:08x} ", crc32fast::hash(json.trim_ascii_end())).as_bytes(), &json].concat()
}

/// The value in a line, unless the line is damaged.
pub(super) fn decode<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    let (sum, json) = line.split_at_checked(PREFIX)?;
    let sum = u32::from_str_radix(str::from_utf8(sum).ok()?.trim_end(), 16).ok()?;
    if sum != crc32fast::hash(json) {
        return None;
    }
    serde_json::from_slice(json).ok()
}

/// Whether a line's JSON starts this way, which is cheaper to ask than to decode it.
pub(super) fn starts_with(line: &[u8], json: &str) -> bool {
    line.get(PREFIX..).is_some_and(|rest| rest.starts_with(json.as_bytes()))
}

/// Visits each line that is not empty. A file that cannot be read has none.
pub(super) fn for_each(path: &Path, mut visit: impl FnMut(&[u8])) {
    let Ok(file) = File::open(path) else { return };
    let mut reader = BufReader::with_capacity(32 << 10, file);
    let mut line = Vec::new();
    while reader.by_ref().take(limits::FRAME as u64).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        if line != b"\n" {
            visit(line.trim_ascii_end());
        }
        line.clear();
    }
}

/// The end of a file of lines.
pub(super) struct Appender {
    file: File,
    length: u64,
    /// Whether the file may end inside a line, which must not swallow the next one.
    maybe_torn: bool,
}

impl Appender {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let file = sys::private_file().read(true).append(true).create(true).open(path)?;
        let length = file.metadata()?.len();
        let mut last = [b'\n'];
        sys::read_at(&file, &mut last, length.saturating_sub(1))?;
        Ok(Self { file, length, maybe_torn: last != *b"\n" })
    }

    pub(super) fn append(&mut self, value: &impl Serialize) -> io::Result<()> {
        let separator = if self.maybe_torn { "\n" } else { "" };
        let line = [separator.as_bytes(), &encode(value)].concat();
        if let Err(cause) = self.file.write_all(&line) {
            // Half a line would count as damage, so it is cut off again.
            self.maybe_torn |= self.file.set_len(self.length).is_err();
            return Err(cause);
        }
        self.length += line.len() as u64;
        self.maybe_torn = false;
        Ok(())
    }
}
