//! What a run is to do.

use std::path::Path;
use std::time::Duration;

use pct_core::limits;
use pct_core::output::printable;
use pct_core::redact::{Secrets, redact};
use pct_pty::config::Config;
use pct_pty::{Dialect, Error, SessionName};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::profile::Profile;
use crate::git::guard::Allow;
use crate::recent::fact;
use crate::results::seconds;

// The options that `auto` and `route` share.
#[derive(clap::Args)]
pub struct RunFlags {
    /// codex, claude, gemini, opencode, aider, or one from the config [default: the config's, else codex]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// Shell text that must exit 0 for an attempt to count as a success
    #[arg(long, value_name = "COMMAND")]
    verify: Option<String>,
    /// The most attempts in all
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    max_retries: u32,
    /// Stop a run that has taken this long; 0 is no limit
    #[arg(long, value_name = "SECONDS", default_value = "7200", value_parser = seconds, allow_negative_numbers = true)]
    timeout: Duration,
    /// Print what would run, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    allow: Allow,
}

/// What is the same for every project of one call.
#[derive(Clone, Serialize, Deserialize)]
pub struct Method {
    pub agent: Profile,
    pub verify: Option<String>,
    pub max_attempts: u32,
    pub timeout: Option<Duration>,
    pub allow: Allow,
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
    pub method: Method,
}

impl RunFlags {
    /// With `usual_agent` unless the caller has named another.
    pub fn method(&self, usual_agent: &str, config: &Config) -> Result<Method, Error> {
        if let Some(verify) = &self.verify {
            limits::check_command(verify)?;
            if verify.trim().is_empty() {
                return Err(Error::usage(
                    "--verify is empty, so it would pass anything",
                    "give a command, or leave it out",
                ));
            }
        }
        Ok(Method {
            agent: Profile::named(self.agent.as_deref().unwrap_or(usual_agent), config)?,
            verify: self.verify.clone(),
            max_attempts: self.max_retries,
            timeout: Some(self.timeout).filter(|timeout| !timeout.is_zero()),
            allow: self.allow.under(config.git_guard),
            state_file: config.state_file,
        })
    }
}

impl Plan {
    pub fn project(&self) -> &str {
        Path::new(&self.dir).file_name().and_then(|name| name.to_str()).unwrap_or(&self.dir)
    }

    /// What a dry run prints as JSON.
    pub fn to_json(&self) -> Value {
        json!({
            "dryRun": true, "project": self.project(), "projectDir": self.dir, "session": self.session,
            "command": self.first_command(), "verify": self.method.verify.as_deref().map(masked),
            "maxAttempts": self.method.max_attempts, "commit": self.commit, "push": self.push,
        })
    }

    /// What a dry run prints as text.
    pub fn describe(&self) -> String {
        let afterwards = match (self.commit, self.push) {
            (_, true) => "commit and push",
            (true, false) => "commit",
            (false, false) => "leave the changes uncommitted",
        };
        let facts = [
            fact("agent", &self.first_command()),
            fact("verify", &self.method.verify.as_deref().map_or("nothing".into(), masked)),
            fact("attempts", &format!("up to {}", self.method.max_attempts)),
            fact("on success", afterwards),
        ];
        format!("would run in {}:\n{}", printable(self.session.as_str()), facts.concat())
    }

    fn first_command(&self) -> String {
        Dialect::Bash.join(&self.method.agent.words(&masked(&self.instruction), &self.dir))
    }
}

/// `text` without the secrets that it shows itself or that the caller's environment holds.
pub fn masked(text: &str) -> String {
    let mut secrets = Secrets::default();
    secrets.learn_command(text);
    for (name, value) in std::env::vars_os() {
        secrets.learn_variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
    redact(text, &secrets).into_owned()
}
