//! The journal: every byte that the terminal has shown or a command has piped, in segments of a fixed size.
//!
//! An offset alone names a file and a place in it, so reading needs no index and old output goes a file at a time.
//! Each segment starts with a table of checkpoints, from which the text can be read without what came before.

mod reader;
mod sources;
mod writer;

pub(crate) use reader::{JournalReader, Stretch, View};
pub(crate) use sources::ByteSource;
pub(crate) use writer::JournalWriter;

use pct_core::command::{Offset, Position};

/// The bytes of output in a segment.
const SEGMENT: u64 = 1 << 20;
/// Slot `n` holds the newest checkpoint that was known just after the journal passed `n` strides.
const STRIDE: u64 = 64 << 10;
const SLOTS: u64 = SEGMENT / STRIDE;
const SLOT_BYTES: usize = 32;
const TABLE: u64 = SLOTS * SLOT_BYTES as u64;

const SEGMENTS_FOLDER: &str = "output";
const SWITCHES_FOLDER: &str = "streams";

/// An offset's place among the bytes of its segment.
fn place_in_segment(offset: Offset) -> u32 {
    (offset.0 % SEGMENT) as u32
}

/// The segment that holds a slot, and the slot's place in that file.
fn locate_slot(slot: u64) -> (u64, u64) {
    (slot / SLOTS, slot % SLOTS * SLOT_BYTES as u64)
}

/// The segment that holds an offset, and the offset's place in that file.
fn locate(offset: Offset) -> (u64, u64) {
    (offset.0 / SEGMENT, TABLE + offset.0 % SEGMENT)
}

fn encode_slot(checkpoint: Position) -> [u8; SLOT_BYTES] {
    let mut slot = [0; SLOT_BYTES];
    slot[..8].copy_from_slice(&checkpoint.offset.0.to_le_bytes());
    slot[8..16].copy_from_slice(&checkpoint.line.to_le_bytes());
    let sum = crc32fast::hash(&slot[..16]);
    slot[16..20].copy_from_slice(&sum.to_le_bytes());
    slot
}

fn decode_slot(slot: &[u8; SLOT_BYTES]) -> Option<Position> {
    let words = slot.as_chunks::<8>().0;
    let checkpoint = Position { offset: Offset(u64::from_le_bytes(words[0])), line: u64::from_le_bytes(words[1]) };
    (encode_slot(checkpoint)[..20] == slot[..20]).then_some(checkpoint)
}
