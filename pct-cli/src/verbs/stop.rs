//! `pct stop`.

use anyhow::Result;
use pct_pty::{CommandId, Error, ErrorCode, Wait};

use crate::agent::RunFiles;
use crate::context::Context;
use crate::exit::Exit;
use crate::print;
use crate::results::OutputFlags;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pct stop --id 7")]
pub struct Args {
    /// Only if this is the running command
    #[arg(long)]
    id: Option<CommandId>,
    #[command(flatten)]
    output: OutputFlags,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let client = context.open()?;
        let is_current = self.id.is_none() || client.status()?.running().map(|running| running.id) == self.id;
        let has_run = is_current && RunFiles::of(&client).ask_to_stop();
        let id = match client.stop(self.id) {
            Err(error) if has_run && error.code == ErrorCode::Idle => {
                let message = "no command is running, and the agent's run will start no other";
                return Err(Error::new(error.code, message, "`pct status` shows how it ended").into());
            }
            other => other?,
        };
        let follow =
            client.follow(id, &Wait::new().max_output(self.output.max_output()).redact(!self.output.no_redact))?;
        if context.common.json {
            print::json(&follow.outcome()?)?;
        } else {
            let code = follow.summary().exit_code.map(|code| format!(" with code {code}"));
            print::line(format!("command {id} ended{}", code.unwrap_or_default()))?;
        }
        Ok(Exit::SUCCESS)
    }
}
