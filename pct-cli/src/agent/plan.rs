//! What a run is to do.

use std::path::Path;
use std::time::Duration;

use pct_core::output::printable;
use pct_pty::gate::Mask;
use pct_pty::{Client, Dialect, Error, ErrorCode, SessionName};
use serde::{Deserialize, Serialize};

use super::profile::Profile;
use crate::git::guard::AllowedPushes;
use crate::render::text::field;

/// What is the same for every project of one call.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunSettings {
    pub agent: Profile,
    pub verify: Option<String>,
    pub max_attempts: u32,
    pub timeout: Option<Duration>,
    pub allow: AllowedPushes,
    pub state_file: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub session: SessionName,
    pub dir: String,
    pub instruction: String,
    pub commit: bool,
    pub push: bool,
    /// The commit's message, if it is not to be made from the instruction.
    pub message: Option<String>,
    pub settings: RunSettings,
}

/// What a dry run prints as JSON.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanJson<'a> {
    dry_run: bool,
    project: &'a str,
    project_dir: &'a str,
    session: &'a SessionName,
    command: String,
    verify: Option<String>,
    max_attempts: u32,
    commit: bool,
    push: bool,
}

impl Plan {
    pub fn project(&self) -> &str {
        Path::new(&self.dir).file_name().and_then(|name| name.to_str()).unwrap_or(&self.dir)
    }

    /// Takes over the name and the project of the session that was in fact reached.
    pub fn assign_to(&mut self, client: &Client) -> Result<(), Error> {
        let status = client.status()?;
        if client.is_own_session() && status.running().is_some() {
            let message = format!("this call itself keeps {} busy, so no agent can run there", client.name());
            return Err(Error::new(ErrorCode::Busy, message, "call it from outside the session, or add -s NAME"));
        }
        self.session = status.session;
        self.dir = status.project_dir;
        Ok(())
    }

    pub fn to_json(&self) -> PlanJson<'_> {
        PlanJson {
            dry_run: true,
            project: self.project(),
            project_dir: &self.dir,
            session: &self.session,
            command: self.first_command(),
            verify: self.masked_check(),
            max_attempts: self.settings.max_attempts,
            commit: self.commit,
            push: self.push,
        }
    }

    /// What a dry run prints as text.
    pub fn describe(&self) -> String {
        let on_success = match (self.commit, self.push) {
            (_, true) => "commit and push",
            (true, false) => "commit",
            (false, false) => "leave the changes uncommitted",
        };
        let fields = [
            field("agent", &self.first_command()),
            field("verify", self.masked_check().as_deref().unwrap_or("nothing")),
            field("attempts", &format!("up to {}", self.settings.max_attempts)),
            field("on success", on_success),
        ];
        format!("would run in {}:\n{}", printable(self.session.as_str()), fields.concat())
    }

    fn first_command(&self) -> String {
        Dialect::Bash.join(&self.settings.agent.words(&masked(&self.instruction), &self.dir))
    }

    fn masked_check(&self) -> Option<String> {
        self.settings.verify.as_deref().map(masked)
    }
}

/// `text` without the secrets that it shows itself or that the caller's environment holds.
pub fn masked(text: &str) -> String {
    Mask::of_this_process().with_command(text).masked(text)
}
