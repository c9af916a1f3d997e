//! The places in the journal at which the terminal changed its size. Text wraps and is redrawn by the size, so a reader
//! has to follow them. They are events too, but a reader of output should not have to search all events for them.

use std::fs;
use std::io;

use pct_core::Size;
use pct_core::command::Offset;
use serde::{Deserialize, Serialize};

use super::Folder;
use super::lines::{self, Appender};

const FILE: &str = "resizes";
/// Past this length, which is some thousands of resizes, the older half goes.
const MAX_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Resize {
    /// The first byte that was written at the new size.
    pub offset: Offset,
    pub from: Size,
    pub to: Size,
}

pub(crate) struct Resizes {
    folder: Folder,
    /// The file's length when `known` was read.
    length: u64,
    known: Vec<Resize>,
}

impl Resizes {
    pub(crate) fn new(folder: &Folder) -> Self {
        Self { folder: folder.clone(), length: 0, known: Vec::new() }
    }

    /// All of them, oldest first. Each is stored before the output that follows it.
    pub(crate) fn all(&mut self) -> &[Resize] {
        let length = self.file_length();
        if length != self.length {
            self.length = length;
            self.known.clear();
            lines::for_each(&self.folder.join(FILE), |line| self.known.extend(lines::decode::<Resize>(line)));
        }
        &self.known
    }

    pub(crate) fn append(folder: &Folder, resize: Resize) -> io::Result<()> {
        let mut resizes = Self::new(folder);
        if resizes.file_length() > MAX_BYTES {
            let all = resizes.all();
            let newer: Vec<u8> = all[all.len() / 2..].iter().flat_map(lines::encode).collect();
            folder.replace(FILE, &newer)?;
        }
        Appender::open(&folder.join(FILE))?.append(&resize)
    }

    fn file_length(&self) -> u64 {
        fs::metadata(self.folder.join(FILE)).map_or(0, |file| file.len())
    }
}
