//! The tools that act on a running command: typing into it, and stopping it.

use pct_pty::config::Mode;
use pct_pty::permissions::{Basis, Decision, Typing, Verdict};
use pct_pty::{Error, ErrorCode, Input, Key, Origin, SessionName, Summary};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Reply, optional, parse};
use crate::mcp::reply;
use crate::mcp::shells::Shell;

/// Why a command was let run, as far as that decides what may be typed into it.
///
/// It is kept as the command's phase, so that it holds for later connections too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyboard {
    Approved,
    AllowAll,
    Listed,
    Pager,
    Configured,
}

impl Keyboard {
    const ALL: [Self; 5] = [Self::Approved, Self::AllowAll, Self::Listed, Self::Pager, Self::Configured];

    /// For a command that is about to run.
    pub fn of(verdict: &Verdict) -> Self {
        match (verdict.basis, verdict.typing) {
            (Basis::AllowList, Typing::Anything) => Self::Listed,
            (Basis::AllowList, Typing::Paging) => Self::Pager,
            (Basis::AllowList, _) => Self::Configured,
            (Basis::Mode, _) if verdict.decision == Decision::Allow => Self::AllowAll,
            _ => Self::Approved,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Approved => "mcp:approved",
            Self::AllowAll => "mcp:allow_all",
            Self::Listed => "mcp:listed",
            Self::Pager => "mcp:pager",
            Self::Configured => "mcp:configured",
        }
    }

    /// None for a command that did not come through the guard.
    fn recorded_for(command: &Summary) -> Option<Self> {
        let phase = command.phase.as_deref().filter(|_| command.origin == Origin::Program)?;
        Self::ALL.into_iter().find(|keyboard| keyboard.label() == phase)
    }

    fn typing(self, mode: Mode) -> Typing {
        match self {
            _ if mode == Mode::AllowAll => Typing::Anything,
            Self::Approved | Self::Listed => Typing::Anything,
            Self::Pager => Typing::Paging,
            Self::AllowAll | Self::Configured => Typing::Nothing,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SendInput {
    text: Option<String>,
    keys: Option<Vec<String>>,
    enter: Option<bool>,
    #[serde(default, deserialize_with = "optional")]
    session: Option<SessionName>,
    timeout: Option<f64>,
    #[serde(default, deserialize_with = "optional")]
    until: Option<String>,
}

pub fn send_input(call: &Call, arguments: &Value) -> Reply {
    /// A command that is never quiet is watched for this many seconds.
    const RESTLESS: f64 = 15.0;
    let SendInput { text, keys, enter, session, timeout, until } = parse(arguments)?;
    let keys: Result<Vec<Key>, _> = keys.iter().flatten().map(|name| name.parse()).collect();
    let keys = keys.map_err(|cause| Error::usage(cause.to_string(), "put anything but single keys in text"))?;
    if text.is_none() && keys.is_empty() {
        return Err(Error::usage("there is nothing to send", "give text, keys or both").into());
    }
    let wait = call.wait(timeout.or(until.is_none().then_some(RESTLESS)), until.as_deref())?;
    let Shell { client, status } = target(call, session.as_ref())?;
    let running = status.running().ok_or_else(|| idle(&status.session))?;
    let typing = keyboard_of(running)?.typing(call.rules()?.policy.mode());
    let which = json!({ "session": running.session, "id": running.id });
    let is_line = enter.unwrap_or(keys.is_empty());
    let typed = text.as_ref().map(|text| if is_line { format!("{text}\r") } else { text.clone() });
    if !(typed.iter().all(|typed| typing.permits_text(typed)) && keys.iter().all(|key| typing.permits_key(key))) {
        let (message, hint) = match typing {
            Typing::Paging => {
                ("a pager takes only keys that move or quit, and a short /search", "send q, and read with cat or grep")
            }
            _ => ("this command is allowed to run, but not to be typed into", "stop_command ends it"),
        };
        call.audit("refused", [which, json!({ "reason": message })]);
        return Err(Error::new(ErrorCode::Denied, message, hint).into());
    }
    let input = match text {
        Some(text) if is_line => Input::line(text),
        Some(text) => Input::new().text(text),
        None => Input::new(),
    };
    let follow = client.stream_input(&keys.into_iter().fold(input, Input::key).only_into(running.id), &wait)?;
    // What was typed may be a password.
    call.audit("input", [which]);
    Ok(reply::outcome(call.finish(&client, follow)?, &[], &call.guard.mask))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stop {
    #[serde(default, deserialize_with = "optional")]
    session: Option<SessionName>,
    close: Option<bool>,
}

pub fn stop_command(call: &Call, arguments: &Value) -> Reply {
    let Stop { session, close } = parse(arguments)?;
    let Shell { client, status } = target(call, session.as_ref())?;
    let running = status.running().map(|running| keyboard_of(running).map(|_| running.id)).transpose()?;
    let close = close.unwrap_or(false);
    if running.is_none() && !close {
        return Err(idle(&status.session).into());
    }
    call.audit("stop", [json!({ "session": status.session, "id": running, "close": close })]);
    let stopped = match running.map(|id| client.stop(id).map(drop)) {
        // It may have ended by itself just now.
        Some(Err(error)) if error.code != ErrorCode::Idle => return Err(error.into()),
        Some(_) => Some(client.wait(running, &call.wait(None, None)?)?),
        None => None,
    };
    let closed = format!("the session {} has ended", status.session);
    if close {
        client.kill()?;
        call.connection.default.lock().take_if(|default| default.name() == client.name());
    }
    Ok(match stopped {
        Some(outcome) => reply::output(outcome, close.then_some(closed).as_slice(), &call.guard.mask),
        None => reply::success(closed, json!({ "session": status.session, "closed": true })),
    })
}

/// The named session, else the one with this connection's only running command, else the default.
fn target(call: &Call, name: Option<&SessionName>) -> Result<Shell, Error> {
    let mut busy = if name.is_none() { call.busy() } else { Vec::new() };
    if busy.len() > 1 {
        let names: Vec<_> = busy.iter().map(|shell| shell.client.name().as_str()).collect();
        return Err(Error::usage(format!("commands are running in {}", names.join(", ")), "give one as session"));
    }
    busy.pop().map_or_else(|| call.open(name), Ok)
}

/// A person's `ssh` or `sudo -i` in the same session is not the model's to drive.
fn keyboard_of(command: &Summary) -> Result<Keyboard, Error> {
    Keyboard::recorded_for(command).ok_or_else(|| {
        let message = format!("command {} of {} was not started through MCP", command.id, command.session);
        Error::new(ErrorCode::Denied, message, "leave it to the user; execute_command runs beside it")
    })
}

fn idle(session: &SessionName) -> Error {
    Error::new(ErrorCode::Idle, format!("no command is running in {session}"), "execute_command starts one")
}
