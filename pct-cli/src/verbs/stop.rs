//! `pct stop`.

use anyhow::Result;
use pct_pty::{CommandId, ErrorCode, Wait};

use super::Context;
use super::flags::OutputFlags;
use crate::agent::RunFiles;
use crate::exit::Exit;
use crate::render::error::WordedError;
use crate::render::print;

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
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let client = context.open()?;
        let means_running_command =
            self.id.is_none() || client.status()?.running().map(|running| running.id) == self.id;
        let has_stopped_agent = means_running_command && RunFiles::of(&client).ask_to_stop();
        let id = match client.stop(self.id) {
            Err(error) if has_stopped_agent && error.code == ErrorCode::Idle => {
                let message = "no command is running, and the agent's run will start no other";
                let hint = format!("`{} status` shows how it ended", context.flags.invocation());
                return Err(WordedError::new(error.code, message, hint).into());
            }
            result => result?,
        };
        let wait = Wait::new().max_output(self.output.max_output()).redact(!self.output.no_redact);
        let follow = client.follow(id, &wait)?;
        if context.flags.json {
            print::json(&follow.outcome()?)?;
        } else if let Some(code) = follow.summary().exit_code {
            print::line(format!("command {id} ended with code {code}"))?;
        } else {
            print::line(format!("command {id} ended"))?;
        }
        Ok(Exit::SUCCESS)
    }
}
