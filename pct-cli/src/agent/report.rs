//! How far a run has got, and how it ended.

use std::fmt;

use pct_core::output::printable;
use pct_pty::{CommandId, Error, SessionName};
use serde::{Deserialize, Serialize};

use crate::print;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Queued,
    Agent,
    Verify,
    Commit,
    Push,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Running,
    Succeeded,
    /// The attempts are used up, or a step failed that is not tried again.
    Failed,
    /// An attempt changed no file and failed as the one before it.
    Stuck,
    TimedOut,
    Stopped,
    /// pct refused or failed; see the report's `error`.
    Error,
    /// Its driver or its session died.
    Lost,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub project: String,
    pub session: Option<SessionName>,
    pub agent: String,
    pub success: bool,
    pub outcome: Outcome,
    /// Whether a `--verify` command passed.
    pub verified: bool,
    pub attempts: u32,
    pub max_attempts: u32,
    /// The current or else the last step, with its command's id, text and code.
    pub phase: Phase,
    pub id: Option<CommandId>,
    pub last_command: Option<String>,
    pub final_exit_code: Option<i32>,
    /// A question that this step has asked.
    pub prompt: Option<String>,
    /// The first error lines of a step that failed.
    pub error_lines: Vec<String>,
    pub commit: Option<String>,
    pub pushed: bool,
    pub left_out: Vec<String>,
    pub notes: Vec<String>,
    pub duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl Report {
    /// The report of a task that never started.
    pub fn refused(project: &str, error: Error) -> Self {
        Self { project: project.into(), outcome: Outcome::Error, error: Some(error), ..Self::default() }
    }

    pub fn headline(&self) -> String {
        let (phase, attempt) = (self.phase, format!("attempt {} of {}", self.attempts, self.max_attempts));
        let code = self.final_exit_code.map(|code| format!(" with code {code}")).unwrap_or_default();
        match self.outcome {
            Outcome::Running if phase == Phase::Queued => "queued".into(),
            Outcome::Running if self.prompt.is_some() => format!("{phase}, {attempt}; it has asked for input"),
            Outcome::Running => format!("{phase}, {attempt}"),
            Outcome::Succeeded if self.verified => format!("succeeded and was verified, in {attempt}"),
            Outcome::Succeeded => format!("{} ended with code 0 in {attempt}; nothing was verified", self.agent),
            Outcome::Failed => format!("failed at {phase}{code}, in {attempt}"),
            Outcome::Stuck => format!("failed at {phase}{code}; {attempt} changed no file and failed the same way"),
            Outcome::TimedOut => format!("timed out at {phase}, in {attempt}"),
            Outcome::Stopped if phase == Phase::Queued => "was stopped before it began".into(),
            Outcome::Lost if phase == Phase::Queued => "was lost before it began".into(),
            Outcome::Stopped => format!("was stopped at {phase}, in {attempt}"),
            Outcome::Lost => format!("was lost at {phase}, in {attempt}"),
            Outcome::Error => format!("failed: {}", self.error.as_ref().map(Error::to_string).unwrap_or_default()),
        }
    }

    /// The closing report, as text.
    pub fn describe(&self) -> String {
        let time = if self.attempts > 0 { format!(" ({})", print::duration(self.duration_ms)) } else { String::new() };
        let mut details: Vec<_> = self.error_lines.iter().map(|line| format!("| {line}")).collect();
        details.extend(self.commit.iter().map(|commit| format!("committed {commit:.12}")));
        details.extend(self.pushed.then(|| "pushed".into()));
        details.extend(self.left_out.iter().map(|path| format!("not committed, as it holds earlier work: {path}")));
        details.extend_from_slice(&self.notes);
        if let (false, Some(session), Some(id)) = (self.success, &self.session, self.id) {
            let call = pct_pty::Dialect::Bash.join(&["pct", "log", "-s", session.as_str(), &id.to_string()]);
            details.push(format!("`{call}` shows the last step's output"));
        }
        let details: String = details.iter().map(|line| format!("  {}\n", printable(line))).collect();
        format!("{}\n{details}", printable(&format!("{}: {}{time}", self.project, self.headline())))
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Queued => "queued",
            Self::Agent => "agent",
            Self::Verify => "verify",
            Self::Commit => "commit",
            Self::Push => "push",
        })
    }
}
