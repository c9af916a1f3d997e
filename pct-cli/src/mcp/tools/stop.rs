//! The tool that ends a command, a job, a shell's background processes or a whole session.

use pct_pty::{CommandId, Error, ErrorCode, JobName, SessionName, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SideEffects, Tool, ToolResult, optional_text};
use crate::mcp::address::Address;
use crate::mcp::call::{ToolCall, WaitArguments};
use crate::mcp::report::{CommandReport, Purpose};
use crate::mcp::sessions::{McpSession, idle_error};
use crate::mcp::{compact, reply};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopCommand {
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    job: Option<JobName>,
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    session: Option<SessionName>,
    /// End what was started with & instead
    background: Option<bool>,
    /// Also end the session, with its jobs
    close: Option<bool>,
}

#[derive(Serialize)]
struct ClosedJson<'a> {
    session: &'a SessionName,
    closed: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BackgroundJson<'a> {
    session: &'a SessionName,
    ended_processes: usize,
}

impl Tool for StopCommand {
    const NAME: &str = "stop_command";
    const TITLE: &str = "Stop a command";
    const DESCRIPTION: &str = "End a job or the running command, and keep the shell. Use this in place of kill.";
    const SIDE_EFFECTS: SideEffects =
        SideEffects::Changes { is_destructive: true, is_idempotent: false, is_open_world: false };

    fn run(self, call: &ToolCall) -> ToolResult {
        let address = Address { session: self.session, job: self.job };
        let close = self.close.unwrap_or(false);
        // Closing ends the background processes too.
        if self.background.unwrap_or(false) && !close {
            return stop_background(call, &address);
        }
        let session = call.only_busy_session(&address)?;
        let status = &session.status;
        if close {
            call.gate().authorize_close(&call.caller, status, &dependents(call, status)?)?;
        } else if status.running().is_some() {
            call.gate().authorize_stop(&call.caller, status, false)?;
        } else {
            return Err(idle_error(status).into());
        }
        let stopped = match status.running() {
            Some(running) => Some(stop(call, &session, running.id, &address)?),
            None => None,
        };
        let mut notes = Vec::new();
        if close {
            session.client.kill()?;
            call.client.default_session.lock().take_if(|default| *default.name() == status.session);
            notes.push(format!("the session {} has ended", status.session));
        }
        Ok(match stopped {
            Some(report) => call.reply(CommandReport { notes, ..report }),
            None => reply::success(notes.concat(), &ClosedJson { session: &status.session, closed: true }),
        })
    }
}

/// The jobs and copies that end with the session.
fn dependents(call: &ToolCall, parent: &Status) -> Result<Vec<Status>, Error> {
    let mut sessions = call.live_sessions()?;
    sessions.retain(|session| session.is_dependent() && session.status.parent.as_ref() == Some(&parent.session));
    Ok(sessions.into_iter().map(|session| session.status).collect())
}

fn stop(call: &ToolCall, session: &McpSession, id: CommandId, address: &Address) -> Result<CommandReport, Error> {
    // It may have ended by itself just now.
    if let Err(error) = session.client.stop(id)
        && error.code != ErrorCode::Idle
    {
        return Err(error);
    }
    let max_output = call.is_compact().then_some(compact::STOP_BUDGET);
    let wait = call.wait(&WaitArguments { max_output, ..WaitArguments::default() })?.move_mark(false);
    call.await_report(session.client.follow(id, &wait)?, address, call.budget(max_output), Purpose::Stop)
}

fn stop_background(call: &ToolCall, address: &Address) -> ToolResult {
    let session = call.open(address)?;
    let earlier_defaults = if address.is_empty() { call.ancestors(&session) } else { Vec::new() };
    let mut ended_processes = 0;
    for McpSession { client, status } in [&session].into_iter().chain(&earlier_defaults) {
        call.gate().authorize_stop_background(&call.caller, status)?;
        ended_processes += client.stop_background()?;
    }
    let text = match ended_processes {
        0 => "Nothing was running in the background.".into(),
        1 => "Ended 1 background process.".into(),
        count => format!("Ended {count} background processes."),
    };
    Ok(reply::success(text, &BackgroundJson { session: &session.status.session, ended_processes }))
}
