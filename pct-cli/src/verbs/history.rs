//! `pct history`.

use anyhow::Result;
use pct_core::output::printable;
use pct_pty::{Origin, Summary};

use crate::context::Context;
use crate::exit::Exit;
use crate::print;

/// A longer command is cut in the table; JSON has all of it.
const SHOWN_CHARACTERS: usize = 200;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pct history --tail 10")]
pub struct Args {
    /// Only the last N commands
    #[arg(long, value_name = "N")]
    tail: Option<usize>,
    /// Do not mask secrets
    #[arg(long)]
    no_redact: bool,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let history = context.open()?.history(!self.no_redact)?;
        if history.damaged > 0 {
            print::note(format!(
                "damaged lines in the session's records: {}; the other commands are intact",
                history.damaged
            ));
        }
        let commands = &history.commands[self.tail.map_or(0, |tail| history.commands.len().saturating_sub(tail))..];
        if context.common.json {
            print::json(&commands)?;
        } else {
            print::text(&commands.iter().map(row).collect::<String>())?;
        }
        Ok(Exit::SUCCESS)
    }
}

fn row(command: &Summary) -> String {
    let result = command.exit_code.map_or_else(|| command.state.to_string(), |code| format!("exit {code}"));
    let text: String = command.command.chars().take(SHOWN_CHARACTERS).collect();
    let cut = if text.len() < command.command.len() { "..." } else { "" };
    let who = if command.origin == Origin::Person { "(typed) " } else { "" };
    format!(
        "{:>4}  {result:<8} {:>7}  {who}{}{cut}\n",
        command.id,
        print::duration(command.duration_ms),
        printable(&text)
    )
}
