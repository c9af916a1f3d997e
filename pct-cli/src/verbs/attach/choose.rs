//! Finding the live session that a person means.

use std::cmp::Reverse;
use std::io;

use anyhow::Result;
use pct_pty::{Client, Error, ErrorCode, Selector, Status};

use crate::render::error::WordedError;
use crate::render::print;
use crate::render::sessions::table;
use crate::verbs::{Context, list};

/// The session with this name, else that of the project with this name.
pub fn by_name(name: &str, context: &Context) -> Result<Client> {
    // The name may be valid only for a session or only for a project, so an error means trying the next way.
    if let Ok(session) = name.parse()
        && let Ok(Some(client)) = context.sessions.find_live(&Selector::here().name(session))
    {
        return Ok(client);
    }
    if let Ok(Some(client)) = context.sessions.find_live(&Selector::here().project(name)) {
        return Ok(client);
    }
    let mut live = list::live(context)?;
    live.retain(|status| status.project() == name);
    let (code, message) = match live.as_slice() {
        [only] => return Ok(open(only, context)?),
        [] => (ErrorCode::NoSession, format!("no live session or project is called {name}")),
        several => (ErrorCode::Usage, format!("{} sessions belong to a project called {name}", several.len())),
    };
    let hint = format!("`{} list` shows the sessions' names", context.flags.invocation());
    Err(WordedError::new(code, message, hint).into())
}

/// Asks which of the live sessions to join. It gives `None` if there are none, or if the person wants a new one.
pub fn offer(context: &Context, may_start: bool) -> Result<Option<Client>> {
    let mut live = list::live(context)?;
    live.retain(|status| open(status, context).is_ok_and(|client| !client.is_own_session()));
    if live.is_empty() {
        return Ok(None);
    }
    live.sort_by_key(|status| Reverse(status.active_at));
    print::text(&format!("No session here. These are alive:\n{}", table(&live, true)))?;
    let new_choice = if may_start { ", n for a new one" } else { "" };
    loop {
        print::text(&format!("Number{new_choice}, q to quit [1]: "))?;
        let mut answer = String::new();
        let is_closed = io::stdin().read_line(&mut answer)? == 0;
        let answer = answer.trim();
        if is_closed || answer == "q" {
            let hint = format!("`{} list` shows them", context.flags.invocation());
            return Err(WordedError::new(ErrorCode::Cancelled, "no session was chosen", hint).into());
        }
        if may_start && answer == "n" {
            return Ok(None);
        }
        let number = if answer.is_empty() { Ok(1) } else { answer.parse::<usize>() };
        if let Ok(number @ 1..) = number
            && let Some(status) = live.get(number - 1)
        {
            return Ok(Some(open(status, context)?));
        }
    }
}

fn open(status: &Status, context: &Context) -> Result<Client, Error> {
    context.sessions.open(&Selector::here().name(status.session.clone()))
}
