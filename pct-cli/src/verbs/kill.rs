//! `pct kill`.

use anyhow::Result;
use pct_pty::{Client, Error, SessionName};
use serde::Serialize;

use super::{Context, parallel};
use crate::exit::Exit;
use crate::render::print;

/// Sessions end side by side, since each may give its processes a second.
const BATCH_SIZE: usize = 32;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct kill\n  pct kill --job web\n  pct kill --all")]
pub struct Args {
    /// Every session
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct KillJson {
    killed: Vec<SessionName>,
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        if self.all && context.flags.job.is_some() {
            return Err(Error::usage("--all ends every session, not one job", "leave out --all or --job").into());
        }
        let clients = if self.all { context.sessions.all()? } else { vec![context.open()?] };
        // Ending its own session ends this process too, so that one comes last.
        let (own, others): (Vec<_>, Vec<_>) = clients.into_iter().partition(Client::holds_this_process);
        let mut results = parallel::map(others, BATCH_SIZE, kill);
        results.extend(own.into_iter().map(kill));

        let mut killed = Vec::new();
        for result in results {
            killed.extend(result?);
        }
        if context.flags.json {
            print::json(&KillJson { killed })?;
        } else {
            for name in killed {
                print::line(format!("{name} has ended"))?;
            }
        }
        Ok(Exit::SUCCESS)
    }
}

/// The session's name, unless it had been ended before.
fn kill(client: Client) -> Result<Option<SessionName>, Error> {
    let was_open = client.kill()?;
    Ok(was_open.then(|| client.name().clone()))
}
