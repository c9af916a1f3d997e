//! Why a guarded command was allowed to run.

use pct_core::command::{Origin, Submission};

/// Why a command that passed through a permission gate was allowed to run. That decides what may be typed into it.
///
/// It is stored with the command, so it also holds for callers that connect later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grant {
    /// A person approved it.
    Approved,
    /// The `allow_all` mode let it through.
    AllowAll,
    /// It is on the default allow list, and no input can make it do more than read.
    Listed,
    /// It is on the default allow list, and may start a pager.
    Pager,
    /// It is on an allow list, and pct does not know what input can make it do.
    Configured,
}

impl Grant {
    const ALL: [Self; 5] = [Self::Approved, Self::AllowAll, Self::Listed, Self::Pager, Self::Configured];

    /// The phase that stands for it in records and on the wire. Servers and clients of every release read that.
    pub(super) fn phase(self) -> &'static str {
        match self {
            Self::Approved => "mcp:approved",
            Self::AllowAll => "mcp:allow_all",
            Self::Listed => "mcp:listed",
            Self::Pager => "mcp:pager",
            Self::Configured => "mcp:configured",
        }
    }

    /// The grant of a stored command, if it has one.
    pub(super) fn of(submission: &Submission) -> Option<Self> {
        if submission.origin != Origin::Program {
            return None;
        }
        let phase = submission.phase.as_deref()?;
        Self::ALL.into_iter().find(|grant| grant.phase() == phase)
    }
}
