//! `pct history`.

use anyhow::Result;
use pct_core::output::printable;
use pct_pty::{Origin, Summary};

use super::Context;
use crate::exit::Exit;
use crate::render::{print, text};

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
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let history = context.open()?.history(!self.no_redact)?;
        if history.damaged > 0 {
            let count = history.damaged;
            print::note(format!("damaged lines in the session's records: {count}; the other commands are intact"));
        }
        let skipped = self.tail.map_or(0, |tail| history.commands.len().saturating_sub(tail));
        let commands = &history.commands[skipped..];
        if context.flags.json {
            print::json(&commands)?;
        } else {
            print::text(&commands.iter().map(row).collect::<String>())?;
        }
        Ok(Exit::SUCCESS)
    }
}

fn row(command: &Summary) -> String {
    let result = match command.exit_code {
        Some(code) => format!("exit {code}"),
        None => command.state.to_string(),
    };
    let time = text::duration(command.duration_ms);
    let origin = if command.origin == Origin::Person { "(typed) " } else { "" };
    let text = text::truncated(&command.command, SHOWN_CHARACTERS, "...");
    format!("{:>4}  {result:<8} {time:>7}  {origin}{}\n", command.id, printable(&text))
}
