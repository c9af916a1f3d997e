//! The tool that types into a running command.

use pct_pty::{Error, Input, JobName, Key, SessionName};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{SideEffects, Tool, ToolResult, optional_text};
use crate::mcp::address::Address;
use crate::mcp::call::{ToolCall, WaitArguments};
use crate::mcp::report::Purpose;
use crate::mcp::sessions::{McpSession, idle_error};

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
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    job: Option<JobName>,
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    session: Option<SessionName>,
    /// Seconds
    timeout: Option<f64>,
    /// Return once the output matches this regex
    #[serde(default, deserialize_with = "optional_text")]
    until: Option<String>,
}

impl Tool for SendInput {
    const NAME: &str = "send_input";
    const TITLE: &str = "Type into a command";
    const DESCRIPTION: &str = "Type into a job or the running command, and return what it printed next. It cannot start \
        commands. Never send passwords: the user can type them with pct attach.";
    const SIDE_EFFECTS: SideEffects =
        SideEffects::Changes { is_destructive: true, is_idempotent: false, is_open_world: true };

    fn run(self, call: &ToolCall) -> ToolResult {
        let keys = parse_keys(&self.keys.unwrap_or_default())?;
        if self.text.is_none() && keys.is_empty() {
            return Err(Error::usage("there is nothing to send", "give text, keys or both").into());
        }
        let default_timeout = self.until.is_none().then_some(DEFAULT_INPUT_TIMEOUT_SECONDS);
        let timeout = self.timeout.or(default_timeout);
        let wait = call.wait(&WaitArguments { timeout, until: self.until.as_deref(), ..WaitArguments::default() })?;
        let address = Address { session: self.session, job: self.job };
        let McpSession { client, status } = call.only_busy_session(&address)?;
        let running = status.running().ok_or_else(|| idle_error(&status))?;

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
        Ok(call.reply(call.await_report(follow, &address, call.budget(None), Purpose::Follow)?))
    }
}

fn parse_keys(names: &[String]) -> Result<Vec<Key>, Error> {
    let keys: Result<Vec<Key>, _> = names.iter().map(|name| name.parse()).collect();
    keys.map_err(|cause| Error::usage(cause.to_string(), "put anything but single keys in text"))
}
