//! What a wait or a log reads.

use pct_core::command::Offset;
use pct_core::streams::Stream;

use crate::api::filter::Filter;

/// Which part of the journal to read.
#[derive(Default)]
pub(in crate::api) struct Selection {
    pub source: Source,
    pub extent: Extent,
    pub since: Option<Offset>,
    pub filter: Option<Filter>,
    /// Only this stream of a command that had pipes.
    pub stream: Option<Stream>,
}

/// Whose output is read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::api) enum Source {
    #[default]
    Command,
    /// All that the session showed.
    Session,
}

/// How far to read, if the command's end, a question, a match or the timeout does not come first.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::api) enum Extent {
    #[default]
    Unlimited,
    /// To the end of what was stored at the start.
    Stored,
    /// Until the command is quiet after input.
    UntilQuiet,
}
