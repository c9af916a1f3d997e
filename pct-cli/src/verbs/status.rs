//! `pct status`.

use anyhow::Result;
use pct_core::output::printable;
use serde_json::json;

use crate::context::Context;
use crate::exit::Exit;
use crate::print;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pct status --json")]
pub struct Args {}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let status = context.open()?.status()?;
        let latest = status.latest.as_ref();
        if context.common.json {
            print::json(&json!({
                "projectDir": status.project_dir, "session": status.session,
                "lastCommand": latest.map(|latest| &latest.command), "lastExitCode": latest.and_then(|latest| latest.exit_code),
                "serverPid": status.server_pid, "shellPid": status.shell_pid,
            }))?;
        } else {
            print::line(format!("session: {}", status.session))?;
            latest.iter().try_for_each(|latest| {
                print::line(format!("last command: {} ({})", printable(&latest.command), latest.state))
            })?;
        }
        Ok(Exit::SUCCESS)
    }
}
