//! A caller's bytes on their way into a command's standard input. They are never stored.

use std::sync::Arc;

use bytes::{Buf, Bytes};

use super::{BUSY_PIPE, LARGE_PIPE};
use crate::sys::PipeEnd;

pub(in crate::engine) struct InputPipe {
    end: Arc<PipeEnd>,
    /// What the pipe has had no room for yet. It is the rest of one request at most.
    backlog: Bytes,
    is_enlarged: bool,
    /// Whether the pipe has no reader any more.
    is_broken: bool,
}

impl InputPipe {
    pub(super) fn new(end: PipeEnd) -> Self {
        Self { end: Arc::new(end), backlog: Bytes::new(), is_enlarged: false, is_broken: false }
    }

    /// Writes what there is room for, and keeps the rest. There must be no backlog.
    pub(in crate::engine) fn send(&mut self, bytes: Bytes) {
        if bytes.len() >= BUSY_PIPE && !self.is_enlarged {
            self.end.enlarge(LARGE_PIPE);
            self.is_enlarged = true;
        }
        self.backlog = bytes;
        self.flush();
    }

    pub(in crate::engine) fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    /// Writes as much of the backlog as the pipe takes. Returns whether that has done away with it.
    pub(super) fn flush(&mut self) -> bool {
        if !self.has_backlog() {
            return false;
        }
        match self.end.write(&self.backlog) {
            Some(written) => self.backlog.advance(written),
            None => {
                self.backlog.clear();
                self.is_broken = true;
            }
        }
        !self.has_backlog()
    }

    pub(super) fn is_broken(&self) -> bool {
        self.is_broken
    }

    /// The pipe, if bytes wait for room in it.
    pub(super) fn waiting_end(&self) -> Option<Arc<PipeEnd>> {
        self.has_backlog().then(|| Arc::clone(&self.end))
    }
}
