//! A command's output that its caller has not fetched yet.

use pct_core::command::CommandId;

use crate::message::Chunk;

/// The pipes are not read while this much waits. One read of each may go past it.
const MAX_BYTES: usize = 512 << 10;
/// Nor are they while this many reads wait, however small those were.
const MAX_CHUNKS: usize = 1024;

pub(in crate::engine) struct Outbox {
    pub id: CommandId,
    /// Whether the command is to be stopped if its caller abandons it.
    pub stops_with_caller: bool,
    chunks: Vec<Chunk>,
    bytes: usize,
}

impl Outbox {
    pub(super) fn new(id: CommandId, stops_with_caller: bool) -> Self {
        Self { id, stops_with_caller, chunks: Vec::new(), bytes: 0 }
    }

    pub(in crate::engine) fn has_room(&self) -> bool {
        self.bytes < MAX_BYTES && self.chunks.len() < MAX_CHUNKS
    }

    pub(in crate::engine) fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    pub(super) fn push(&mut self, chunk: Chunk) {
        self.bytes += chunk.payload.len();
        self.chunks.push(chunk);
    }

    pub(in crate::engine) fn take(&mut self) -> Vec<Chunk> {
        self.bytes = 0;
        std::mem::take(&mut self.chunks)
    }
}
