//! Bringing back a live session's files after they were deleted, or could not be written.

use std::time::Duration;

use super::{Engine, Life, State};
use crate::store::Meta;

impl Engine {
    /// Makes the session's folder whole again. Returns whether the folder is this session's.
    pub(crate) fn repair(&self) -> bool {
        let mut state = self.state.lock();
        state.repair();
        if state.life == Life::Open && state.lock.is_intact() && Meta::read(&state.folder).is_none() {
            let _ = state.meta.write(&state.folder);
        }
        state.lock.is_intact()
    }
}

impl State {
    /// What cannot be repaired now is tried again at the next request.
    pub(super) fn repair(&mut self) {
        if self.life != Life::Open {
            return;
        }
        if !self.lock.is_intact() {
            let Ok(lock) = self.folder.claim(Duration::ZERO) else { return };
            self.lock = lock;
            let _ = self.meta.write(&self.folder);
        }
        if self.capture.journal.restore() {
            self.capture.masks.forget_sightings();
            self.capture.look_back(&self.folder);
        }
        self.ledger.restore();
        if !self.shell.are_channels_intact() {
            let _ = self.shell.reopen_channels();
        }
    }
}
