//! Where the bytes of a segment have come from.
//!
//! They are the terminal's, unless the segment has a file of switches. Each switch gives a place in the segment, and
//! the source of the bytes from there on. It is written before those bytes are.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use pct_core::streams::Stream;

pub(super) const SWITCH_BYTES: usize = 8;

/// The origin of some of the journal's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ByteSource {
    Terminal,
    Pipe(Stream),
}

const SOURCES: [ByteSource; 3] =
    [ByteSource::Terminal, ByteSource::Pipe(Stream::Stdout), ByteSource::Pipe(Stream::Stderr)];

/// Three bytes for the place, one for the source, and a checksum.
pub(super) fn encode_switch(place: u32, source: ByteSource) -> [u8; SWITCH_BYTES] {
    let mut switch = [0; SWITCH_BYTES];
    switch[..4].copy_from_slice(&place.to_le_bytes());
    switch[3] = match source {
        ByteSource::Terminal => 0,
        ByteSource::Pipe(stream) => 1 + stream.index() as u8,
    };
    let sum = crc32fast::hash(&switch[..4]);
    switch[4..].copy_from_slice(&sum.to_le_bytes());
    switch
}

fn decode_switch(switch: &[u8; SWITCH_BYTES]) -> Option<(u32, ByteSource)> {
    let place = u32::from_le_bytes([switch[0], switch[1], switch[2], 0]);
    let source = *SOURCES.get(usize::from(switch[3]))?;
    (encode_switch(place, source) == *switch).then_some((place, source))
}

/// The switches of one segment, as far as they have been read.
#[derive(Default)]
pub(super) struct Switches {
    /// In order. The source is none where a damaged switch has made it unknown.
    known: Vec<(u32, Option<ByteSource>)>,
}

impl Switches {
    /// Reads the switches that are new since the last call.
    pub(super) fn update(&mut self, path: &Path) -> io::Result<()> {
        let mut file = match File::open(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
            result => result?,
        };
        file.seek(SeekFrom::Start((self.known.len() * SWITCH_BYTES) as u64))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        for switch in bytes.as_chunks().0 {
            let previous = self.known.last().map_or(0, |(place, _)| *place);
            self.known.push(match decode_switch(switch) {
                Some((place, source)) if place >= previous => (place, Some(source)),
                _ => (previous, None),
            });
        }
        Ok(())
    }

    /// The source of the byte at `place`, and the place of the next switch if there is one.
    pub(super) fn span_at(&self, place: u32) -> (Option<ByteSource>, Option<u32>) {
        let next = self.known.partition_point(|(start, _)| *start <= place);
        let source = match next.checked_sub(1) {
            Some(current) => self.known[current].1,
            None => Some(ByteSource::Terminal),
        };
        (source, self.known.get(next).map(|(start, _)| *start))
    }

    /// Whether there is a switch to a pipe at `place`, even one that no byte has followed.
    pub(super) fn has_pipe_at(&self, place: u32) -> bool {
        let first = self.known.partition_point(|(start, _)| *start < place);
        let mut here = self.known[first..].iter().take_while(|(start, _)| *start == place);
        here.any(|(_, source)| matches!(source, Some(ByteSource::Pipe(_))))
    }
}
