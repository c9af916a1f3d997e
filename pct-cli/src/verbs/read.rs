//! `pct read`.

use anyhow::Result;
use pct_pty::{Client, CommandId, State};

use crate::context::Context;
use crate::exit::Exit;
use crate::print;
use crate::recent::Recent;

const LINES: u64 = 2000;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pct read | tail -n 1")]
pub struct Args {}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        show(&context.open()?, None, context)?;
        Ok(Exit::SUCCESS)
    }
}

/// Prints the last lines of a command, by default the latest. Returns the state that they showed.
pub fn show(client: &Client, id: Option<CommandId>, context: &Context<'_>) -> Result<Option<State>> {
    let recent = Recent::read(client, id, LINES)?;
    if context.common.json {
        print::json(&recent)?;
    } else {
        print::text(&recent.whole_lines())?;
        recent.state.last_exit_code.iter().try_for_each(|code| print::line(format!("__PCT_EXIT_CODE__{code}")))?;
        recent.explain(context);
    }
    Ok(recent.command_state)
}
