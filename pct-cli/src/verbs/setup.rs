//! `pct setup`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use pct_pty::Error;
use serde_json::json;

use crate::context::{Context, own_program};
use crate::exit::Exit;
use crate::print;
use crate::setup::{self, Client, Entry};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct setup claude-desktop\n  pct setup claude-code --write -- --mode ask")]
pub struct Args {
    /// The program that is to use pct
    client: Client,
    /// Merge the entry into the client's config and install the skills, in place of printing it
    #[arg(long)]
    write: bool,
    /// The client's config file, if it is not at its usual place
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Flags for `pct mcp`. They replace those of an entry that exists
    #[arg(last = true, value_name = "MCP FLAGS")]
    flags: Vec<String>,
}

/// Finds a mistake in the flags now, and not when the client starts the server.
#[derive(Parser)]
#[command(name = "pct mcp", no_binary_name = true)]
struct ServerFlags {
    #[command(flatten)]
    _own: super::mcp::Args,
    #[command(flatten)]
    _common: crate::cli::Common,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        ServerFlags::try_parse_from(&self.flags).map_err(|error| {
            let cause = error.to_string().lines().next().unwrap_or_default().replace("error: ", "");
            Error::usage(format!("in the flags for the server: {cause}"), "see `pct mcp --help`")
        })?;
        let home = std::env::home_dir().unwrap_or_default();
        let file = self.file.unwrap_or_else(|| self.client.config_file(&home));
        let entry = Entry {
            program: setup::lasting_path(own_program()).to_string_lossy().into(),
            flags: self.flags,
            pct_home: std::env::var_os("PCT_HOME")
                .filter(|dir| !dir.is_empty())
                .map(|_| context.sessions.places().state_dir().to_string_lossy().into()),
        };
        let snippet = self.client.merge("", &entry).map_err(anyhow::Error::msg)?;
        let (skills, is_changed) = match self.write {
            true => {
                let is_changed = setup::write_entry(self.client, &file, &entry)?;
                (setup::install_skills(self.client, &home)?, is_changed)
            }
            false => (Vec::new(), false),
        };
        let shown = file.display();
        if context.common.json {
            let skills: Vec<_> = skills.iter().map(|path| path.to_string_lossy()).collect();
            print::json(
                &json!({ "file": shown.to_string(), "entry": snippet, "changed": is_changed, "skills": skills }),
            )?;
        } else if self.write {
            print::line(format!("{} {shown}", if is_changed { "updated" } else { "pct is already in" }))?;
            skills.iter().try_for_each(|path| print::line(format!("installed {}", path.display())))?;
            print::line("restart the client to load it")?;
        } else {
            print::text(&snippet)?;
            print::note(format!("merge this into {shown}, or add --write to have that done"));
        }
        Ok(Exit::SUCCESS)
    }
}
