//! A file to which a peer appends all that its terminal shows.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::Capture;
use crate::samples::timed;

pub struct RawLog(pub PathBuf);

impl RawLog {
    /// Times `run`, and gives what the file gained. The peer is not charged for what it writes just afterwards.
    pub fn during<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<Capture> {
        let start = self.length();
        let (time, _) = timed(run)?;
        let mut end = start;
        while std::mem::replace(&mut end, self.length()) != end {
            std::thread::sleep(Duration::from_millis(100));
        }
        let (mut file, mut bytes) = (File::open(&self.0)?, Vec::new());
        file.seek(SeekFrom::Start(start))?;
        file.read_to_end(&mut bytes)?;
        Ok(Capture { time, bytes })
    }

    fn length(&self) -> u64 {
        fs::metadata(&self.0).map_or(0, |file| file.len())
    }
}
