//! `pct stop`.

use anyhow::Result;
use pct_pty::{Client, CommandId, ErrorCode, SessionName, Wait};
use serde::Serialize;

use super::Context;
use super::flags::OutputFlags;
use crate::agent::RunFiles;
use crate::exit::Exit;
use crate::render::error::WordedError;
use crate::render::print;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct stop --id 7\n  pct stop --job web\n  pct stop --background")]
pub struct Args {
    /// Only if this is the running command
    #[arg(long)]
    id: Option<CommandId>,
    /// Give only the output after the read mark: what `run`, `wait`, `type` and `key` have not returned
    #[arg(long)]
    new: bool,
    /// End what earlier commands have left running with &, and not the running command
    #[arg(long, conflicts_with_all = ["id", "new"])]
    background: bool,
    #[command(flatten)]
    output: OutputFlags,
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let client = context.open()?;
        if self.background {
            return stop_background(&client, context);
        }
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
        let wait = wait.only_new(self.new).move_mark(false).job_notes(context.flags.json || self.new);
        let follow = client.follow(id, &wait)?;
        if context.flags.json {
            print::json(&follow.outcome()?)?;
            return Ok(Exit::SUCCESS);
        }
        let summary = if self.new { self.output.print(follow, context)? } else { follow.summary() };
        let what = context.name_of(&summary);
        let ending = match summary.exit_code {
            Some(code) => format!("{what} ended with code {code}"),
            None => format!("{what} ended"),
        };
        if self.new {
            print::note(ending);
        } else {
            print::line(ending)?;
        }
        Ok(Exit::SUCCESS)
    }
}

#[derive(Serialize)]
struct BackgroundJson<'a> {
    session: &'a SessionName,
    /// How many processes were ended.
    stopped: usize,
}

fn stop_background(client: &Client, context: &Context) -> Result<Exit> {
    let stopped = client.stop_background()?;
    if context.flags.json {
        print::json(&BackgroundJson { session: client.name(), stopped })?;
    } else {
        let noun = if stopped == 1 { "process" } else { "processes" };
        print::line(format!("{stopped} background {noun} ended"))?;
    }
    Ok(Exit::SUCCESS)
}
