//! The options that `auto` and `route` share, and an agent's instruction.

use std::time::Duration;

use pct_core::limits;
use pct_pty::Error;
use pct_pty::config::Config;

use super::read_stdin;
use crate::agent::plan::RunSettings;
use crate::agent::profile::Profile;
use crate::git::guard::AllowedPushes;
use crate::values::seconds;

/// Linux takes 128 KiB in one argument, and a retry adds the error lines.
const MAX_INSTRUCTION_BYTES: usize = 96 << 10;

#[derive(clap::Args)]
pub struct AgentFlags {
    /// codex, claude, gemini, opencode, aider, or one from the config [default: the config's, else codex]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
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
    allow: AllowedPushes,
}

impl AgentFlags {
    /// With `default_agent` unless the caller has named another.
    pub fn settings(&self, default_agent: &str, config: &Config) -> Result<RunSettings, Error> {
        if let Some(verify) = &self.verify {
            limits::check_command(verify)?;
            if verify.trim().is_empty() {
                let message = "--verify is empty, so it would pass anything";
                return Err(Error::usage(message, "give a command, or leave it out"));
            }
        }
        Ok(RunSettings {
            agent: Profile::named(self.agent.as_deref().unwrap_or(default_agent), config)?,
            verify: self.verify.clone(),
            max_attempts: self.max_retries,
            timeout: if self.timeout.is_zero() { None } else { Some(self.timeout) },
            allow: self.allow.unless_unguarded(config.git_guard),
            state_file: config.state_file,
        })
    }
}

/// An instruction from its argument, which is `-` for standard input.
pub fn read_instruction(argument: &str) -> Result<String, Error> {
    const IF_TOO_LONG: &str = "put the details in a file, and name that";
    let text = match argument {
        "-" => read_stdin("the instruction", MAX_INSTRUCTION_BYTES, IF_TOO_LONG)?.trim_end().to_owned(),
        text => text.to_owned(),
    };
    limits::check("the instruction", text.len(), MAX_INSTRUCTION_BYTES, IF_TOO_LONG)?;
    if text.trim().is_empty() || text.contains('\0') {
        let message = "the instruction is empty or holds a NUL byte";
        return Err(Error::usage(message, "say in text what the agent is to do"));
    }
    Ok(text)
}
