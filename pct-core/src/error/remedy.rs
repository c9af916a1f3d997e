//! The next step after an error, as a value that each front end words for itself.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

/// What to try after an [`Error`](super::Error), where the way to do it depends on the front end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Remedy {
    /// A command is running: wait for it, stop it, queue behind it, or run beside it or inside it.
    WaitStopOrFork,
    /// A person is typing: look at their line, queue behind it, or run beside it.
    LookQueueOrFork,
    /// Other commands are waiting: queue behind them, or run beside them.
    QueueOrFork,
    /// The running command is not at a shell's prompt: look at it, answer it, or run beside it.
    LookAnswerOrFork,
    /// The shell is not ready to start the command: look at the screen, or interrupt it.
    LookOrStop,
    /// The command does not take its input: try again, or stop it.
    RetryOrStop,
    /// The command cannot be stopped: end its whole session.
    KillSession,
    /// The session is in use: end it without regard to that.
    KillAnyway,
    /// The command has ended: read its result.
    ReadResult {
        /// The command's id.
        id: u64,
    },
    /// No command is running: start one, or read the output of the last.
    RunOrReadLast,
    /// There is no nested shell to run a command in: open one.
    OpenNestedShell,
    /// The session does not exist: list those that do, or start it.
    ListOrStartSession,
    /// The session has ended: start it again.
    StartAgain,
    /// The session has ended: start it again, or read its stored output.
    StartAgainOrReadLog,
    /// The command does not exist: list those that do.
    ListCommands,
    /// The session has run no command: run one.
    RunFirstCommand,
    /// The server ended during the call: see in the history whether it had accepted the command.
    CheckEndedServer,
    /// The server does not answer: see in the history whether it has accepted the command.
    CheckSilentServer,
    /// The server gave an answer that makes no sense: end the session.
    KillFaultyServer,
    /// The server is of another version: end the session when its work is done, and start it again.
    ReplaceServer,
    /// Sockets may be forbidden: use the MCP tools, whose server runs outside the sandbox.
    UseMcp,
    /// An agent's run found its session busy: wait for the command, stop it, or use another session.
    WaitStopOrChooseSession,
    /// An agent is already at work in the session: see how far it is, or stop it.
    CheckOrStopAgent,
    /// The disk is full: free some space.
    FreeSpace,
    /// The running command asks for input: answer it, stop it, or run beside it.
    AnswerOrStop,
    /// The job does not exist: list those that do.
    ListJobs,
    /// The job runs another command: stop it, or choose another name.
    StopOrRestartJob,
    /// The job is not running: run it again, or read its output.
    RestartJob,
    /// The session has as many jobs as it may: end one.
    EndAJob,
}

impl Remedy {
    /// The remedy for a user of the command line, whose calls begin with `pct`, such as `"pct -s build"`.
    pub fn command_line_hint(self, pct: &str) -> String {
        let queue_or_fork = format!("`{pct} run --queue` waits for its turn, and `{pct} run --fork` runs beside it");
        match self {
            Self::WaitStopOrFork => format!(
                "`{pct} wait` waits for it, `{pct} stop` ends it, {queue_or_fork}; \
                 if it has opened a shell, `{pct} run --inside` runs there"
            ),
            Self::LookQueueOrFork => format!("`{pct} screen` shows their line, {queue_or_fork}"),
            Self::QueueOrFork => queue_or_fork,
            Self::LookAnswerOrFork => format!(
                "`{pct} screen` shows what it does; `{pct} type TEXT` answers it, and `{pct} run --fork` runs beside it"
            ),
            Self::LookOrStop => format!("`{pct} screen` shows why, and `{pct} stop` interrupts it"),
            Self::RetryOrStop => format!("try again, or end the command with `{pct} stop`"),
            Self::KillSession => format!("`{pct} kill` ends the whole session"),
            Self::KillAnyway => format!("`{pct} kill` ends it anyway"),
            Self::ReadResult { id } => format!("`{pct} wait {id}` shows how it ended"),
            Self::RunOrReadLast => format!("`{pct} run COMMAND` starts one, and `{pct} log` shows the last"),
            Self::OpenNestedShell => format!("open one first, as with `{pct} run 'ssh HOST'`, or drop --inside"),
            Self::ListOrStartSession => format!("`{pct} list` shows the live ones, and `{pct} run COMMAND` starts one"),
            Self::StartAgain => format!("`{pct} start` starts it again"),
            Self::StartAgainOrReadLog => {
                format!("`{pct} start` starts it again, and `{pct} log` still shows its output")
            }
            Self::ListCommands => format!("`{pct} history` lists the commands"),
            Self::RunFirstCommand => format!("run one with `{pct} run COMMAND`"),
            Self::CheckEndedServer => format!("`{pct} history` shows what it had accepted"),
            Self::CheckSilentServer => format!("`{pct} history` shows what it has accepted"),
            Self::KillFaultyServer => format!("end it with `{pct} kill`"),
            Self::ReplaceServer => {
                format!("end the session with `{pct} kill` when its work is done, and start it again")
            }
            Self::UseMcp => {
                format!("if a sandbox forbids sockets, use pct's MCP tools instead (`{pct} setup` adds them)")
            }
            Self::WaitStopOrChooseSession => {
                format!("`{pct} wait` waits for it, `{pct} stop` ends it, and `-s NAME` gives the run another session")
            }
            Self::CheckOrStopAgent => format!("`{pct} status` shows how far it is, and `{pct} stop` ends it"),
            Self::FreeSpace => format!("free some space, for example with `{pct} gc`"),
            Self::AnswerOrStop => format!(
                "`{pct} type TEXT` or `{pct} key KEY` answers it, `{pct} stop` ends it, and `{pct} run --parallel` runs \
                 beside it; if that is a shell's prompt, `{pct} run --inside` runs there"
            ),
            Self::ListJobs => format!("`{pct} jobs` lists the jobs, and `{pct} run --job NAME COMMAND` starts one"),
            Self::StopOrRestartJob => {
                format!("`{pct} stop` ends it, `{pct} restart` runs it again, and another name starts another job")
            }
            Self::RestartJob => format!("`{pct} restart` runs it again, and `{pct} log` shows its output"),
            Self::EndAJob => format!("`{pct} jobs` lists them, and `{pct} kill --job NAME` ends one"),
        }
    }
}

/// Reads a remedy. One that a later version added becomes `None`, so that its error can still be shown.
pub(super) fn deserialize_if_known<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Remedy>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Received {
        Known(Remedy),
        Unknown(IgnoredAny),
    }

    match Received::deserialize(deserializer)? {
        Received::Known(remedy) => Ok(Some(remedy)),
        Received::Unknown(_) => Ok(None),
    }
}
