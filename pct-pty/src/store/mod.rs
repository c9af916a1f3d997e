//! A session's files. `docs/reliability.md` describes their formats.

mod archive;
mod folder;
mod journal;
mod lines;
mod masks;
mod meta;
mod records;
mod resizes;

pub(crate) use archive::Archive;
pub(crate) use folder::{Folder, Lock, fingerprint};
pub(crate) use journal::{JournalReader, JournalWriter};
pub(crate) use masks::Masks;
pub(crate) use meta::Meta;
pub(crate) use records::{Change, RecordWriter, Records};
pub(crate) use resizes::{Resize, Resizes};

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pct_core::command::{CommandId, Timestamp};
use pct_core::{Error, ErrorCode};

pub(crate) fn now() -> Timestamp {
    let time = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    Timestamp(time.as_millis().try_into().unwrap_or(u64::MAX))
}

pub(crate) fn no_command(id: Option<CommandId>) -> Error {
    match id {
        Some(id) => Error::new(
            ErrorCode::NoCommand,
            format!("there is no command {id}, or its record is damaged or too old"),
            "`pct history` lists the commands",
        ),
        None => {
            Error::new(ErrorCode::NoCommand, "the session has run no command yet", "run one with `pct run COMMAND`")
        }
    }
}

/// A folder of files that are named by consecutive numbers.
#[derive(Clone)]
struct Numbered(PathBuf);

impl Numbered {
    fn folder(&self) -> &Path {
        &self.0
    }

    fn path(&self, number: u64) -> PathBuf {
        self.0.join(format!("{number:010}"))
    }

    /// The numbers that exist, in order.
    fn list(&self) -> Vec<u64> {
        let entries = fs::read_dir(&self.0).into_iter().flatten();
        let mut numbers: Vec<u64> =
            entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect();
        numbers.sort_unstable();
        numbers
    }
}
