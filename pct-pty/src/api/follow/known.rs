//! What a wait knows of its command.

use std::time::Instant;

use pct_core::command::{Offset, Position, Record};
use pct_core::wire::Progress;

use super::Source;

/// What the session has told of the command.
pub(super) struct Known {
    pub record: Record,
    /// Where the wanted output starts, once it has.
    pub start: Option<Position>,
    /// How far the journal may be read.
    pub limit: Offset,
    /// When that last grew.
    pub output_at: Instant,
    pub prompt: Option<String>,
    pub secrets: Vec<String>,
    /// What had happened beside the command when the wait ended, if it still ran.
    pub notes: Vec<String>,
    pub output_missing: bool,
}

impl Known {
    pub(super) fn update(&mut self, progress: Progress, source: Source, now: Instant) {
        let limit = progress.ending.as_ref().map_or(progress.available, |ending| ending.end.offset);
        if limit > self.limit {
            self.output_at = now;
        }
        self.limit = limit;
        self.start = progress.start;
        self.prompt = progress.prompt;
        self.output_missing |= progress.output_missing;
        if let Some(secrets) = progress.secrets {
            self.secrets = secrets;
        }
        if source == Source::Command {
            self.record.start = progress.start;
            self.record.ending = progress.ending;
        }
    }
}
