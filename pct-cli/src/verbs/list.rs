//! `pct list`.

use std::io::{self, IsTerminal};

use anyhow::Result;
use pct_pty::{Error, Selector, Status};

use super::{Context, parallel};
use crate::exit::Exit;
use crate::render::print;
use crate::render::sessions::{SessionJson, family_order, table};

/// A server that is stopped takes seconds to give up on, so sessions are asked side by side.
const BATCH_SIZE: usize = 16;

#[derive(clap::Args)]
#[command(after_help = "AGE is that of the running command, or the time since the session was last used. VIEW counts \
attached terminals. Running jobs are indented under their session.

Examples:
  pct list
  pct list --json")]
pub struct Args {}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let mut statuses = live(context)?;
        statuses.sort_by_cached_key(family_order);
        if context.flags.json {
            let with_ports = |status| SessionJson::of(status).with_ports(ports(status, context));
            print::sorted_json(&parallel::map(statuses.iter().collect(), BATCH_SIZE, with_ports))?;
        } else if !statuses.is_empty() {
            print::text(&table(&statuses, false))?;
        } else if io::stdout().is_terminal() {
            print::note("no session is alive; `pct run COMMAND` or `pct attach` starts one");
        }
        Ok(Exit::SUCCESS)
    }
}

/// There are none if the session has just ended, or if its server is of a release that does not tell.
fn ports(status: &Status, context: &Context) -> Vec<u16> {
    let client = context.sessions.open(&Selector::here().name(status.session.clone()));
    client.and_then(|client| client.ports()).unwrap_or_default()
}

/// The live sessions. One that does not answer is reported, and left out.
pub fn live(context: &Context) -> Result<Vec<Status>, Error> {
    let mut live = Vec::new();
    for answer in parallel::map(context.sessions.list()?, BATCH_SIZE, |client| client.status()) {
        match answer {
            Ok(status) if status.server_pid.is_some() => live.push(status),
            Ok(_) => {}
            Err(error) => print::note(error),
        }
    }
    Ok(live)
}
