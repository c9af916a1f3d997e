//! The tools that only look.

use pct_pty::{CommandId, Cursor, Error, Log, SessionName, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SideEffects, Tool, ToolResult, optional_text};
use crate::mcp::call::ToolCall;
use crate::mcp::reply;
use crate::mcp::sessions::McpSession;
use crate::render::sessions::SessionJson;
use crate::render::text::truncated;
use crate::values;

const MAX_LISTED_COMMAND_CHARACTERS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitFor {
    /// The session named in an earlier result
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    session: Option<SessionName>,
    /// Command id (default: the latest)
    #[schemars(with = "Option<u64>")]
    id: Option<CommandId>,
    /// Seconds to wait (default 50); never kills
    #[schemars(range(min = 0))]
    timeout: Option<f64>,
    /// Regex; return once the output matches
    #[serde(default, deserialize_with = "optional_text")]
    until: Option<String>,
    /// Cursor from an earlier result; only later output
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    since: Option<Cursor>,
}

impl Tool for WaitFor {
    const NAME: &str = "wait_for";
    const TITLE: &str = "Wait for a command";
    const DESCRIPTION: &str =
        "Wait until a running command ends, asks for input or prints a match. Use this in place of sleep or polling.";
    const SIDE_EFFECTS: SideEffects = SideEffects::ReadOnly;

    fn run(self, call: &ToolCall) -> ToolResult {
        let wait = call.wait(self.timeout, self.until.as_deref())?.since(self.since);
        let session = if self.id.is_some() || self.since.is_some() {
            unambiguous_session(call, self.session.as_ref())?
        } else {
            active_session(call, self.session.as_ref())?
        };
        let follow = session.client.follow(self.id, &wait)?;
        Ok(reply::outcome(call.await_outcome(&session.client, follow)?, Vec::new(), call.mask()))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadOutput {
    /// The session named in an earlier result
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    session: Option<SessionName>,
    /// Command id (default: the latest)
    #[schemars(with = "Option<u64>")]
    id: Option<CommandId>,
    /// First N lines
    head: Option<u64>,
    /// Last N lines
    tail: Option<u64>,
    /// Range A:B, from 1
    #[serde(default, deserialize_with = "optional_text")]
    lines: Option<String>,
    /// Regex; only matching lines
    #[serde(default, deserialize_with = "optional_text")]
    grep: Option<String>,
    /// Cursor from an earlier result; only later output
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    since: Option<Cursor>,
    /// The whole session, with background jobs' output
    all: Option<bool>,
}

impl Tool for ReadOutput {
    const NAME: &str = "read_output";
    const TITLE: &str = "Read stored output";
    const DESCRIPTION: &str = "Read or search a command's full stored output, without running it again.";
    const SIDE_EFFECTS: SideEffects = SideEffects::ReadOnly;

    fn run(self, call: &ToolCall) -> ToolResult {
        let mut log = Log::new()
            .id(self.id)
            .whole_session(self.all.unwrap_or(false))
            .since(self.since)
            .head(self.head)
            .tail(self.tail)
            .max_output(call.max_output())
            .cancel(&call.progress.cancel);
        if let Some(lines) = &self.lines {
            log = log.lines(values::line_range(lines)?);
        }
        if let Some(pattern) = self.grep {
            log = log.grep(pattern);
        }
        let session = if self.id.is_some() || self.since.is_some() {
            unambiguous_session(call, self.session.as_ref())?
        } else {
            call.open_session(self.session.as_ref())?
        };
        Ok(reply::output(session.client.log(&log)?, Vec::new(), call.mask()))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ViewScreen {
    /// The session named in an earlier result
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    session: Option<SessionName>,
}

/// The cells and their colours are left out, because they would cost a model many times as much as the text.
#[derive(Serialize)]
struct ScreenTextJson<'a> {
    session: &'a SessionName,
    text: &'a str,
}

impl Tool for ViewScreen {
    const NAME: &str = "view_screen";
    const TITLE: &str = "View the screen";
    const DESCRIPTION: &str = "Show the terminal's screen as text. For editors, menus and other full-screen programs.";
    const SIDE_EFFECTS: SideEffects = SideEffects::ReadOnly;

    fn run(self, call: &ToolCall) -> ToolResult {
        let client = active_session(call, self.session.as_ref())?.client;
        let text = call.mask().masked(&client.screen()?.text());
        Ok(reply::success(&text, &ScreenTextJson { session: client.name(), text: &text }))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListSessions {}

#[derive(Serialize)]
struct SessionListJson<'a> {
    sessions: Vec<SessionJson<'a>>,
    default: Option<SessionName>,
}

impl Tool for ListSessions {
    const NAME: &str = "list_sessions";
    const TITLE: &str = "List sessions";
    const DESCRIPTION: &str = "List the shells, with their directories and running commands.";
    const SIDE_EFFECTS: SideEffects = SideEffects::ReadOnly;

    fn run(self, call: &ToolCall) -> ToolResult {
        let mut statuses: Vec<Status> = call.live_sessions()?.into_iter().map(|session| session.status).collect();
        for status in &mut statuses {
            if let Some(latest) = &mut status.latest {
                call.mask().apply(&mut latest.command);
            }
        }
        let default = call.open_session(None).ok().map(|session| session.status.session);
        let lines: Vec<_> = statuses.iter().map(|status| describe_session(status, default.as_ref())).collect();
        let text = if lines.is_empty() {
            "There are no sessions; execute_command starts one.".into()
        } else {
            lines.join("\n")
        };
        let sessions = statuses.iter().map(SessionJson::of).collect();
        Ok(reply::success(text, &SessionListJson { sessions, default }))
    }
}

fn describe_session(status: &Status, default: Option<&SessionName>) -> String {
    let mark = if default == Some(&status.session) { " (default)" } else { "" };
    let activity = match status.running() {
        Some(running) => {
            let command = truncated(&running.command, MAX_LISTED_COMMAND_CHARACTERS, "");
            format!("{} id={} {command:?}", running.state, running.id)
        }
        None => "idle".into(),
    };
    format!("{}{mark} in {}: {activity}", status.session, status.cwd)
}

/// The named session, else the one with this client's only running command, else the default.
fn active_session(call: &ToolCall, name: Option<&SessionName>) -> Result<McpSession, Error> {
    if name.is_none() {
        let mut busy = call.busy_sessions();
        if busy.len() == 1 {
            return Ok(busy.remove(0));
        }
    }
    call.open_session(name)
}

/// The named session, else the only one that this client has used. Ids and cursors count within one session, so a
/// guess could give another command's result.
fn unambiguous_session(call: &ToolCall, name: Option<&SessionName>) -> Result<McpSession, Error> {
    let used = call.client.used_sessions.lock().clone();
    if name.is_none() && used.len() > 1 {
        let hint = "add the session of the result that it came from";
        return Err(Error::usage("id and since belong to one session, and several were used", hint));
    }
    call.open_session(name.or(used.first()))
}
