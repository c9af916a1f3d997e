//! The tool that runs a command.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pct_core::limits;
use pct_pty::gate::Attempt;
use pct_pty::{Client, Error, SessionName, Summary, Wait};
use schemars::JsonSchema;
use serde::Deserialize;

use super::start::{Started, start};
use super::{SideEffects, Tool, ToolResult, optional_text};
use crate::mcp::call::ToolCall;
use crate::mcp::{Service, reply};
use crate::render::print;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExecuteCommand {
    /// Shell text; pipes and several lines are fine
    command: String,
    /// Directory for this command only
    #[serde(default, deserialize_with = "optional_text")]
    working_directory: Option<PathBuf>,
    /// A separate named shell, started if missing. If omitted and the default shell is busy, a copy of it is used
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    session: Option<SessionName>,
    /// Seconds to wait (default 50); never kills
    #[schemars(range(min = 0))]
    timeout: Option<f64>,
    /// Regex; return once the output matches, such as a server's ready line
    #[serde(default, deserialize_with = "optional_text")]
    until: Option<String>,
}

impl Tool for ExecuteCommand {
    const NAME: &str = "execute_command";
    const TITLE: &str = "Run a command";
    const DESCRIPTION: &str = "Run shell text on the user's machine. The shell keeps its directory, variables and \
        jobs between calls. Returns the output and exit code, or says that the command is still running (call \
        wait_for) or waits for input (call send_input). Long output is cut to its head, error lines and tail; \
        read_output has the rest.";
    const SIDE_EFFECTS: SideEffects =
        SideEffects::Changes { is_destructive: true, is_idempotent: false, is_open_world: true };

    fn run(self, call: &ToolCall) -> ToolResult {
        if self.command.trim().is_empty() {
            return Err(Error::usage("the command is empty", "give the shell text to run").into());
        }
        limits::check_command(&self.command)?;
        let rules = call.rules()?;
        let wait = call.wait(self.timeout, self.until.as_deref())?;

        let mut attempt = Attempt::new(self.command).directory(self.working_directory);
        let started = start(call, &rules.config, self.session.as_ref(), &wait, |session| {
            let permit = call.gate().authorize(&call.caller, &rules, &mut attempt, Path::new(&session.status.cwd))?;
            Ok((permit.run(), permit))
        })?;
        let Started { client, follow, authorization: permit, fork_note } = started;
        let summary = follow.summary();
        call.gate().record_start(&call.caller, &permit, Some(&summary));

        let outcome = call.await_outcome(&client, follow);
        match &outcome {
            Ok(outcome) if outcome.exit_code.is_some() => call.gate().record_exit(outcome),
            _ => record_exit_later(call.service.clone(), client, &summary),
        }
        let mut notes = permit.notes().to_vec();
        notes.extend(fork_note);
        Ok(reply::outcome(outcome?, notes, call.mask()))
    }
}

/// A session runs one command at a time, so there are no more of these threads than sessions.
fn record_exit_later(service: Arc<Service>, client: Client, running: &Summary) {
    let id = running.id;
    let wait = Wait::new().since(running.cursor).questions(false).redact(false).max_output(1);
    let watch = move || match client.wait(id, &wait) {
        Ok(outcome) => service.gate.record_exit(&outcome),
        Err(error) => print::note(format!("the audit log will miss an exit code: {error}")),
    };
    if let Err(cause) = std::thread::Builder::new().spawn(watch) {
        print::note(format!("the audit log will miss an exit code: {cause}"));
    }
}
