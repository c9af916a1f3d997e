//! The server's log: what it has done, and the errors that it could only go on from. It holds no command, output,
//! input or variable, so that a user can send it with a bug report.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use tracing::Level;

use crate::store::Folder;
use crate::sys;

/// A log that has grown past this becomes the older one of two files.
const MAX_BYTES: u64 = 64 << 10;

/// Sends all of this process's `tracing` events, and its panics, to the log in the session's folder.
pub(super) fn install(folder: &Folder) {
    let path = folder.server_log();
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(Level::INFO)
        .with_target(false)
        // There is nowhere to report a log that cannot be written.
        .log_internal_errors(false)
        .with_writer(move || LogFile(path.clone()))
        .finish();
    if tracing::subscriber::set_global_default(subscriber).is_err() {
        tracing::warn!("this program has a log of its own, which pct's server writes to");
    }
    std::panic::set_hook(Box::new(|panic| {
        // A panic's message may quote a command or its output.
        if let Some(location) = panic.location() {
            tracing::error!("panicked at {location}");
        }
    }));
}

/// The file is opened for each line. Lines are rare, and the folder may have been deleted and made again.
struct LogFile(PathBuf);

impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if fs::metadata(&self.0).is_ok_and(|file| file.len() >= MAX_BYTES) {
            fs::rename(&self.0, self.0.with_extension("log.old"))?;
        }
        sys::private_file().append(true).create(true).open(&self.0)?.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_keeps_its_newest_lines_in_two_bounded_files() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("server.log");
        for number in 0..3000 {
            LogFile(path.clone()).write_all(format!("{number:099}\n").as_bytes()).unwrap();
        }
        let older = fs::read_to_string(scratch.path().join("server.log.old")).unwrap();
        let newer = fs::read_to_string(&path).unwrap();
        assert!(older.len().max(newer.len()) < MAX_BYTES as usize + 100);
        let numbers: Vec<u32> = older.lines().chain(newer.lines()).map(|line| line.parse().unwrap()).collect();
        assert_eq!(numbers, Vec::from_iter(numbers[0]..3000));
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 2);
    }
}
