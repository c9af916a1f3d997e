//! The stored streams of a command that had pipes, for its result.

use pct_core::streams::{Stream, StreamExcerpt};

use super::{Follow, LEAD_IN, Source};
use crate::store::{JournalReader, View};

impl Follow {
    /// Whether this reads the output of a command whose streams were pipes, and has started to.
    pub(in crate::api) fn has_pipes(&mut self) -> bool {
        match (self.selection.source, self.known.start) {
            (Source::Command, Some(start)) => self.journal.has_pipes(start.offset, self.known.limit),
            _ => false,
        }
    }

    /// As much of `stream` as belongs to the text that has been read.
    pub(super) fn stored_stream(&self, stream: Stream) -> String {
        let mut excerpt = StreamExcerpt::new(self.wait.max_output, self.secrets());
        let (Some(start), Some(reading)) = (self.known.start, &self.reading) else { return String::new() };
        let mut journal = JournalReader::with_view(self.terminal.folder(), View::Exact(stream));
        let wanted = self.selection.since.unwrap_or_default().clamp(start.offset, reading.at.max(start.offset));
        let mut from = start.offset.max(wanted - LEAD_IN);
        while from < wanted {
            let stretch = journal.read(from, wanted);
            excerpt.skip(stretch.bytes);
            from = stretch.end;
        }
        while from < reading.at {
            let stretch = journal.read(from, reading.at);
            excerpt.push(stretch.bytes);
            from = stretch.end;
        }
        self.finish_stream(excerpt, stream)
    }

    pub(super) fn finish_stream(&self, excerpt: StreamExcerpt, stream: Stream) -> String {
        let call = format!("{} --stream {stream}", self.log_call_for_all());
        excerpt.finish(|_, _| call.clone()).text
    }
}
