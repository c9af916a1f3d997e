//! `pct start`.

use anyhow::Result;
use pct_core::output::printable;
use pct_pty::SessionName;
use serde::Serialize;

use super::Context;
use super::flags::ShellFlags;
use crate::exit::Exit;
use crate::render::print;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pct start --shell zsh --size 200x50")]
pub struct Args {
    #[command(flatten)]
    shell: ShellFlags,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StartJson {
    session: SessionName,
    created: bool,
    project_dir: String,
    cwd: String,
    shell: String,
    server_pid: Option<u32>,
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let client = self.shell.start(context)?;
        let status = client.status()?;
        if context.flags.json {
            print::sorted_json(&StartJson {
                session: status.session,
                created: client.is_new(),
                project_dir: status.project_dir,
                cwd: status.cwd,
                shell: status.shell,
                server_pid: status.server_pid,
            })?;
        } else {
            let state = if client.is_new() { "started" } else { "is already running" };
            let line = format!("{} {state}, with {} in {}", status.session, status.shell, status.cwd);
            print::line(printable(&line))?;
        }
        Ok(Exit::SUCCESS)
    }
}
