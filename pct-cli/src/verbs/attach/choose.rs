//! Finding the live session that a person means.

use std::cmp::Reverse;
use std::io;

use anyhow::Result;
use pct_pty::{Client, Error, ErrorCode, Selector, Status};

use crate::context::Context;
use crate::print;
use crate::verbs::list;

/// The session with this name, else that of the project with this name.
pub fn by_name(name: &str, context: &Context<'_>) -> Result<Client, Error> {
    let named = name.parse().ok().map(|name| Selector::here().name(name));
    for selector in named.into_iter().chain([Selector::here().project(name)]) {
        if let Ok(Some(client)) = context.sessions.find_live(&selector) {
            return Ok(client);
        }
    }
    let mut live = list::live(context)?;
    live.retain(|status| status.project() == name);
    let hint = "`pct list` shows the sessions' names";
    match live.len() {
        0 => Err(Error::new(ErrorCode::NoSession, format!("no live session or project is called {name}"), hint)),
        1 => open(&live[0], context),
        count => Err(Error::usage(format!("{count} sessions belong to a project called {name}"), hint)),
    }
}

/// Asks which of the live sessions to join, the last active first. None means a new one, or that there is none.
pub fn offer(context: &Context<'_>, may_start: bool) -> Result<Option<Client>> {
    let mut live = list::live(context)?;
    live.retain(|status| open(status, context).is_ok_and(|client| !client.is_own_session()));
    if live.is_empty() {
        return Ok(None);
    }
    live.sort_by_key(|status| Reverse(status.active_at));
    print::text(&format!("No session here. These are alive:\n{}", list::table(&live, true)))?;
    let new = if may_start { ", n for a new one" } else { "" };
    loop {
        print::text(&format!("Number{new}, q to quit [1]: "))?;
        let mut answer = String::new();
        let is_closed = io::stdin().read_line(&mut answer)? == 0;
        let index = match answer.trim() {
            quit if is_closed || quit == "q" => {
                return Err(Error::new(ErrorCode::Cancelled, "no session was chosen", "`pct list` shows them").into());
            }
            "n" if may_start => return Ok(None),
            "" => Some(0),
            word => word.parse::<usize>().ok().and_then(|number| number.checked_sub(1)),
        };
        if let Some(status) = index.and_then(|index| live.get(index)) {
            return Ok(Some(open(status, context)?));
        }
    }
}

fn open(status: &Status, context: &Context<'_>) -> Result<Client, Error> {
    context.sessions.open(&Selector::here().name(status.session.clone()))
}
