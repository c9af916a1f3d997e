//! The tools that act on a running command: typing into it, and stopping it.

use pct_pty::{Client, CommandId, Error, ErrorCode, Input, Key, Outcome, SessionName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SideEffects, Tool, ToolResult, optional_text};
use crate::mcp::call::ToolCall;
use crate::mcp::reply;
use crate::mcp::sessions::McpSession;

/// How long a command that never falls quiet is watched after its input, unless the caller waits for a pattern.
const DEFAULT_INPUT_TIMEOUT_SECONDS: f64 = 15.0;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendInput {
    /// Text to type, before any keys
    text: Option<String>,
    /// Keys such as Enter, Up, Escape, Tab, C-c, q
    keys: Option<Vec<String>>,
    /// Press Enter after text (default: only if there are no keys)
    enter: Option<bool>,
    /// Needed when several commands are running
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    session: Option<SessionName>,
    /// Seconds to wait at most
    #[schemars(range(min = 0))]
    timeout: Option<f64>,
    /// Regex; return once the output matches
    #[serde(default, deserialize_with = "optional_text")]
    until: Option<String>,
}

impl Tool for SendInput {
    const NAME: &str = "send_input";
    const TITLE: &str = "Type into a command";
    const DESCRIPTION: &str = "Type into the running command, and return what it printed next. It cannot start \
        commands. Never send passwords: the user can type them with pct attach.";
    const SIDE_EFFECTS: SideEffects =
        SideEffects::Changes { is_destructive: true, is_idempotent: false, is_open_world: true };

    fn run(self, call: &ToolCall) -> ToolResult {
        let keys = parse_keys(&self.keys.unwrap_or_default())?;
        if self.text.is_none() && keys.is_empty() {
            return Err(Error::usage("there is nothing to send", "give text, keys or both").into());
        }
        let default_timeout = self.until.is_none().then_some(DEFAULT_INPUT_TIMEOUT_SECONDS);
        let wait = call.wait(self.timeout.or(default_timeout), self.until.as_deref())?;
        let McpSession { client, status } = target_session(call, self.session.as_ref())?;
        let running = status.running().ok_or_else(|| idle_error(&status.session))?;

        let is_line = self.enter.unwrap_or(keys.is_empty());
        let (mut input, typed_text) = match self.text {
            Some(text) if is_line => (Input::line(&text), Some(text + "\r")),
            Some(text) => (Input::new().text(&text), Some(text)),
            None => (Input::new(), None),
        };
        call.gate().authorize_input(&call.caller, running, typed_text.as_deref(), &keys)?;
        for key in keys {
            input = input.key(key);
        }
        let follow = client.stream_input(&input.only_into(running.id), &wait)?;
        call.gate().record_input(&call.caller, running);
        Ok(reply::outcome(call.await_outcome(&client, follow)?, Vec::new(), call.mask()))
    }
}

fn parse_keys(names: &[String]) -> Result<Vec<Key>, Error> {
    let keys: Result<Vec<Key>, _> = names.iter().map(|name| name.parse()).collect();
    keys.map_err(|cause| Error::usage(cause.to_string(), "put anything but single keys in text"))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopCommand {
    /// Needed when several commands are running
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    session: Option<SessionName>,
    /// Also end the session and its background jobs
    close: Option<bool>,
}

#[derive(Serialize)]
struct ClosedJson<'a> {
    session: &'a SessionName,
    closed: bool,
}

impl Tool for StopCommand {
    const NAME: &str = "stop_command";
    const TITLE: &str = "Stop a command";
    const DESCRIPTION: &str = "End the running command (interrupt, then terminate, then kill) and keep the shell.";
    const SIDE_EFFECTS: SideEffects =
        SideEffects::Changes { is_destructive: true, is_idempotent: false, is_open_world: false };

    fn run(self, call: &ToolCall) -> ToolResult {
        let McpSession { client, status } = target_session(call, self.session.as_ref())?;
        let close = self.close.unwrap_or(false);
        if status.running().is_none() && !close {
            return Err(idle_error(&status.session).into());
        }
        call.gate().authorize_stop(&call.caller, &status, close)?;
        let stopped = match status.running() {
            Some(running) => Some(stop(call, &client, running.id)?),
            None => None,
        };
        let mut notes = Vec::new();
        if close {
            client.kill()?;
            call.client.default_session.lock().take_if(|default| default.name() == client.name());
            notes.push(format!("the session {} has ended", status.session));
        }
        Ok(match stopped {
            Some(outcome) => reply::output(outcome, notes, call.mask()),
            None => reply::success(notes.concat(), &ClosedJson { session: &status.session, closed: true }),
        })
    }
}

fn stop(call: &ToolCall, client: &Client, id: CommandId) -> Result<Outcome, Error> {
    // It may have ended by itself just now.
    if let Err(error) = client.stop(id)
        && error.code != ErrorCode::Idle
    {
        return Err(error);
    }
    client.wait(id, &call.wait(None, None)?)
}

/// The named session, else the one with this client's only running command, else the default.
fn target_session(call: &ToolCall, name: Option<&SessionName>) -> Result<McpSession, Error> {
    if name.is_some() {
        return call.open_session(name);
    }
    let mut busy = call.busy_sessions();
    if busy.len() > 1 {
        let names: Vec<_> = busy.iter().map(|session| session.client.name().as_str()).collect();
        return Err(Error::usage(format!("commands are running in {}", names.join(", ")), "give one as session"));
    }
    match busy.pop() {
        Some(session) => Ok(session),
        None => call.open_session(None),
    }
}

fn idle_error(session: &SessionName) -> Error {
    Error::new(ErrorCode::Idle, format!("no command is running in {session}"), "execute_command starts one")
}
