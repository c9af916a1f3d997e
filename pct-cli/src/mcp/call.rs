//! One call of a tool: who makes it, and how it waits.

use std::sync::Arc;
use std::time::Duration;

use pct_pty::config::Config;
use pct_pty::gate::{Caller, Gate, Mask, Question, Refusal, Rules};
use pct_pty::{Client, Error, Follow, Outcome, Wait};

use super::Service;
use super::client_state::ClientState;
use super::progress::ProgressReporter;
use super::reply;

/// Most clients give up on a call after a minute.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(50);

pub struct ToolCall {
    pub service: Arc<Service>,
    pub client: Arc<ClientState>,
    pub caller: Caller,
    pub progress: ProgressReporter,
}

/// Why a tool gave no result.
pub enum ToolError {
    Refused(Error),
    /// It did nothing, and is to be called again with a person's answer.
    Ask(Question),
}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<Refusal> for ToolError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Ask(question) => Self::Ask(question),
            other => Self::Refused(reply::word_refusal(other)),
        }
    }
}

impl ToolCall {
    pub fn gate(&self) -> &Gate {
        &self.service.gate
    }

    pub fn mask(&self) -> &Mask {
        self.gate().mask()
    }

    pub fn rules(&self) -> Result<Rules, Error> {
        self.gate().rules(&self.caller)
    }

    pub fn max_output(&self) -> usize {
        match self.gate().config() {
            Ok(config) => config.max_output_size,
            // Output stays readable, and commands can be stopped, while the config has a mistake in it.
            Err(_) => Config::default().max_output_size,
        }
    }

    /// The wait for a tool's `timeout` and `until` arguments.
    pub fn wait(&self, timeout: Option<f64>, until: Option<&str>) -> Result<Wait, Error> {
        let timeout = match timeout {
            Some(seconds) => Duration::try_from_secs_f64(seconds)
                .map_err(|_| Error::usage("timeout is not a number of seconds", "give 0 or more"))?,
            None => DEFAULT_TIMEOUT,
        };
        let mut wait = Wait::new().timeout(timeout).max_output(self.max_output()).cancel(&self.progress.cancel);
        if let Some(pattern) = until {
            wait = wait.until(pattern);
        }
        wait.check()?;
        Ok(wait)
    }

    /// Waits for the outcome, and reports the command's last line as progress meanwhile.
    pub fn await_outcome(&self, client: &Client, follow: Follow) -> Result<Outcome, Error> {
        self.progress.watch(client, follow.summary().id);
        follow.outcome()
    }
}
