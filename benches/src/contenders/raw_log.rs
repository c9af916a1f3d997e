//! A file to which a peer appends all that its terminal shows.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::Capture;
use crate::samples::time_of;

pub struct RawLog(pub PathBuf);

impl RawLog {
    /// Times `run`, and returns what the file gained. The peer is not charged for what it writes just afterwards.
    pub fn during<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<Capture> {
        let start = self.length();
        let time = time_of(run)?;
        self.wait_until_it_stops_growing(start);
        let mut file = File::open(&self.0)?;
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        file.read_to_end(&mut bytes)?;
        Ok(Capture { time, bytes })
    }

    fn wait_until_it_stops_growing(&self, mut known_length: u64) {
        loop {
            let length = self.length();
            if length == known_length {
                return;
            }
            known_length = length;
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn length(&self) -> u64 {
        fs::metadata(&self.0).map_or(0, |file| file.len())
    }
}
