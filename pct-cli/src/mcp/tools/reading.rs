//! The tools that only look.

use pct_pty::{CommandId, Cursor, Error, Log, SessionName};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, NoArguments, Reply, optional, parse};
use crate::mcp::reply;
use crate::mcp::shells::Shell;
use crate::verbs::{list, log};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WaitFor {
    #[serde(default, deserialize_with = "optional")]
    session: Option<SessionName>,
    id: Option<CommandId>,
    timeout: Option<f64>,
    #[serde(default, deserialize_with = "optional")]
    until: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    since: Option<Cursor>,
}

pub fn wait_for(call: &Call, arguments: &Value) -> Reply {
    let WaitFor { session, id, timeout, until, since } = parse(arguments)?;
    let wait = call.wait(timeout, until.as_deref())?.since(since);
    let client = match (id, since) {
        (None, None) => active(call, session.as_ref())?.client,
        _ => unmistakable(call, session.as_ref())?.client,
    };
    Ok(reply::outcome(call.finish(&client, client.follow(id, &wait)?)?, &[], &call.guard.mask))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReadOutput {
    #[serde(default, deserialize_with = "optional")]
    session: Option<SessionName>,
    id: Option<CommandId>,
    head: Option<u64>,
    tail: Option<u64>,
    #[serde(default, deserialize_with = "optional")]
    lines: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    grep: Option<String>,
    #[serde(default, deserialize_with = "optional")]
    since: Option<Cursor>,
    all: Option<bool>,
}

pub fn read_output(call: &Call, arguments: &Value) -> Reply {
    let ReadOutput { session, id, head, tail, lines, grep, since, all } = parse(arguments)?;
    let lines = lines.as_deref().map(log::line_range).transpose()?;
    let log = Log::new().id(id).whole_session(all.unwrap_or(false)).since(since).head(head).tail(tail);
    let log = grep.into_iter().fold(lines.into_iter().fold(log, Log::lines), Log::grep);
    let shell = match (id, since) {
        (None, None) => call.open(session.as_ref())?,
        _ => unmistakable(call, session.as_ref())?,
    };
    let outcome = shell.client.log(&log.max_output(call.max_output()).cancel(&call.progress.cancel))?;
    Ok(reply::output(outcome, &[], &call.guard.mask))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ViewScreen {
    #[serde(default, deserialize_with = "optional")]
    session: Option<SessionName>,
}

pub fn view_screen(call: &Call, arguments: &Value) -> Reply {
    let ViewScreen { session } = parse(arguments)?;
    let client = active(call, session.as_ref())?.client;
    let text = call.guard.mask.over(&client.screen()?.text());
    // The cells and their colours would cost a model many times the text.
    Ok(reply::success(&text, json!({ "session": client.name(), "text": text })))
}

pub fn list_sessions(call: &Call, arguments: &Value) -> Reply {
    const LONGEST_COMMAND: usize = 100;
    let NoArguments {} = parse(arguments)?;
    let (mut all, default) = (call.all()?, call.open(None).ok().map(|shell| shell.status.session));
    all.iter_mut().flat_map(|shell| &mut shell.status.latest).for_each(|last| call.guard.mask.apply(&mut last.command));
    let line = |Shell { status, .. }: &Shell| {
        let mark = if default.as_ref() == Some(&status.session) { " (default)" } else { "" };
        let doing = status.running().map_or("idle".into(), |running| {
            let command: String = running.command.chars().take(LONGEST_COMMAND).collect();
            format!("{} id={} {command:?}", running.state, running.id)
        });
        format!("{}{mark} in {}: {doing}", status.session, status.cwd)
    };
    let text = match &all[..] {
        [] => "There are no sessions; execute_command starts one.".into(),
        _ => all.iter().map(line).collect::<Vec<_>>().join("\n"),
    };
    let sessions: Vec<_> = all.iter().map(|shell| list::entry(&shell.status)).collect();
    Ok(reply::success(text, json!({ "sessions": sessions, "default": default })))
}

/// The named session, else the one with this connection's only running command, else the default.
fn active(call: &Call, name: Option<&SessionName>) -> Result<Shell, Error> {
    let mut busy = if name.is_none() { call.busy() } else { Vec::new() };
    busy.pop().filter(|_| busy.is_empty()).map_or_else(|| call.open(name), Ok)
}

/// Ids and cursors count within one session, so a guess could give another command's result.
fn unmistakable(call: &Call, name: Option<&SessionName>) -> Result<Shell, Error> {
    let used = call.connection.used.lock().clone();
    if name.is_none() && used.len() > 1 {
        let hint = "add the session of the result that it came from";
        return Err(Error::usage("id and since belong to one session, and several were used", hint));
    }
    call.open(name.or(used.first()))
}
