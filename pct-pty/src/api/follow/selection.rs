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
    pub occasion: Occasion,
    /// Whether the result has the command's ports, although the wait may be for none.
    pub tells_ports: bool,
}

impl Selection {
    /// All output of a command that the call has started.
    pub(in crate::api) fn of_new_command() -> Self {
        Self { occasion: Occasion::Start, ..Self::default() }
    }
}

/// What the call has done to the command before it reads.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::api) enum Occasion {
    /// Nothing.
    #[default]
    Wait,
    Start,
    Input,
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
    /// Until a job is quiet, and for a few seconds at most.
    JobStart,
}
