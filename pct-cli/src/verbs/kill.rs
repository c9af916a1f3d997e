//! `pct kill`.

use anyhow::Result;
use pct_pty::Client;
use serde_json::json;

use crate::context::Context;
use crate::exit::Exit;
use crate::print;

/// Sessions end side by side, since each may give its processes a second.
const AT_ONCE: usize = 32;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct kill\n  pct kill --all")]
pub struct Args {
    /// Every session
    #[arg(long)]
    all: bool,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let clients = if self.all { context.sessions.all()? } else { vec![context.open()?] };
        // Ending its own session ends this process too, so that one comes last.
        let (own, mut others): (Vec<_>, Vec<_>) = clients.into_iter().partition(Client::is_own_session);
        let mut results = Vec::new();
        while !others.is_empty() {
            std::thread::scope(|scope| {
                let batch: Vec<_> = others
                    .drain(..others.len().min(AT_ONCE))
                    .map(|client| scope.spawn(move || kill(&client)))
                    .collect();
                results.extend(batch.into_iter().filter_map(|thread| thread.join().ok()));
            });
        }
        results.extend(own.iter().map(kill));
        let ended: Vec<String> = results.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
        if context.common.json {
            print::json(&json!({ "killed": ended }))?;
        } else {
            ended.iter().try_for_each(|name| print::line(format!("{name} has ended")))?;
        }
        Ok(Exit::SUCCESS)
    }
}

/// The session's name, unless it had been ended before.
fn kill(client: &Client) -> Result<Option<String>, pct_pty::Error> {
    Ok(client.kill()?.then(|| client.name().to_string()))
}
