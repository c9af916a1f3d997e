//! What a wait does once it has read its last output.

use pct_core::Error;

use super::{Extent, Follow, Occasion};
use crate::store::advance_mark;

impl Follow {
    /// Gathers the ports and the notes of the result, and moves the read mark.
    pub(super) fn conclude(&mut self) -> Result<(), Error> {
        let id = self.known.record.id;
        let is_running = self.known.record.ending.is_none();
        if let Some(subscription) = &mut self.subscription {
            subscription.leave(false)?;
        }
        // A command may end as soon as the server that it has put in the background listens.
        if self.wait.port.is_some() || (self.selection.tells_ports && is_running) {
            self.ports.check(&self.terminal, id)?;
        }
        if is_running && self.selection.extent != Extent::Stored {
            self.known.notes = self.terminal.notes(id)?;
        }
        if !is_running && self.selection.occasion == Occasion::Input {
            self.terminal.note_end_is_known(id);
        }
        // Nothing below fails, so what is used up there also reaches the caller.
        if self.wait.job_notes {
            self.known.notes.extend(self.terminal.take_job_notes());
        }
        if self.wait.moves_mark {
            self.move_mark();
        }
        Ok(())
    }

    fn move_mark(&self) {
        let (Some(start), Some(reading)) = (self.known.start, &self.reading) else { return };
        let end = reading.at.min(self.known.limit);
        // Without a mark, the output is only repeated.
        if end > start.offset
            && let Err(cause) = advance_mark(self.terminal.folder(), self.known.record.id, end)
        {
            tracing::debug!("cannot store a read mark: {cause}");
        }
    }
}
