//! `pct list`.

use anyhow::Result;
use pct_core::output::printable;
use pct_pty::Status;
use serde_json::{Value, json};

use crate::context::Context;
use crate::exit::Exit;
use crate::print;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pct list --json")]
pub struct Args {}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let statuses = context
            .sessions
            .list()?
            .into_iter()
            .filter_map(|client| client.status().inspect_err(|error| print::note(error)).ok());
        let live: Vec<Status> = statuses.filter(|status| status.server_pid.is_some()).collect();
        if context.common.json {
            print::json(&live.iter().map(entry).collect::<Vec<_>>())?;
        } else {
            for status in &live {
                print::line(printable(&format!("{}  {}  {}", status.session, state(status), status.cwd)))?;
            }
        }
        Ok(Exit::SUCCESS)
    }
}

/// A session in the JSON of `list`.
pub fn entry(status: &Status) -> Value {
    json!({
        "project": status.project(), "session": status.session, "attached": status.viewers > 0,
        "state": state(status), "cwd": status.cwd, "projectDir": status.project_dir,
        "command": status.running().map(|running| &running.command), "viewers": status.viewers,
    })
}

fn state(status: &Status) -> String {
    status.running().map_or("idle".into(), |running| running.state.to_string())
}
