//! `pct start`.

use std::path::PathBuf;

use anyhow::Result;
use pct_pty::{Client, Error, Options, Size};
use serde_json::json;

use crate::context::Context;
use crate::exit::Exit;
use crate::print;

// The options of the verbs that start a missing session.
#[derive(clap::Args)]
pub struct ShellFlags {
    /// The shell for a new session [default: $SHELL]
    #[arg(long, value_name = "PATH")]
    shell: Option<PathBuf>,
    /// The terminal's size for a new session [default: 120x40]
    #[arg(long, value_name = "COLUMNSxROWS")]
    size: Option<Size>,
    #[command(flatten)]
    startup: StartupFlag,
}

#[derive(clap::Args)]
pub struct StartupFlag {
    /// Start a new session's shell without start-up files such as ~/.bashrc
    #[arg(long)]
    no_startup_files: bool,
}

impl StartupFlag {
    pub fn apply(&self, options: Options) -> Options {
        options.startup_files(!self.no_startup_files)
    }
}

impl ShellFlags {
    pub fn start(&self, context: &Context<'_>) -> Result<Client, Error> {
        context.start(|options| {
            let options = self.startup.apply(options).size(self.size.unwrap_or_default());
            self.shell.iter().fold(options, Options::shell)
        })
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pct start --shell zsh --size 200x50")]
pub struct Args {
    #[command(flatten)]
    shell: ShellFlags,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let client = self.shell.start(context)?;
        let status = client.status()?;
        if context.common.json {
            print::json(&json!({
                "session": status.session, "created": client.is_new(), "projectDir": status.project_dir,
                "cwd": status.cwd, "shell": status.shell, "serverPid": status.server_pid,
            }))?;
        } else {
            let what = if client.is_new() { "started" } else { "is already running" };
            print::line(pct_core::output::printable(&format!(
                "{} {what}, with {} in {}",
                status.session, status.shell, status.cwd
            )))?;
        }
        Ok(Exit::SUCCESS)
    }
}
