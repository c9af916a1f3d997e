//! `pct setup`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use pct_pty::ErrorCode;
use serde::Serialize;

use super::Context;
use super::flags::GlobalFlags;
use crate::exit::Exit;
use crate::program;
use crate::render::error::WordedError;
use crate::render::print;
use crate::setup::{self, McpClient, ServerEntry};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct setup claude-desktop\n  pct setup claude-code --write -- --mode ask")]
pub struct Args {
    /// The program that is to use pct
    client: McpClient,
    /// Merge the entry into the client's config and install the skills, in place of printing it
    #[arg(long)]
    write: bool,
    /// The client's config file, if it is not at its usual place
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Flags for `pct mcp`. They replace those of an entry that exists. --compact is added, unless they have --no-compact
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
    _global: GlobalFlags,
}

#[derive(Serialize)]
struct SetupJson {
    file: String,
    /// A config that has nothing but pct's entry.
    entry: String,
    changed: bool,
    skills: Vec<String>,
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        self.check_server_flags(context)?;
        let home = context.home();
        let file = self.file.clone().unwrap_or_else(|| self.client.config_file(&home));
        let entry = self.entry(context);
        let mut result = SetupJson {
            file: file.display().to_string(),
            entry: self.client.merge("", &entry).map_err(anyhow::Error::msg)?,
            changed: false,
            skills: Vec::new(),
        };
        if self.write {
            result.changed = setup::write_entry(self.client, &file, &entry)?;
            let skills = setup::install_skills(self.client, &home)?;
            result.skills = skills.iter().map(|path| path.display().to_string()).collect();
        }

        if context.flags.json {
            print::sorted_json(&result)?;
        } else if self.write {
            let change = if result.changed { "updated" } else { "pct is already in" };
            print::line(format!("{change} {}", result.file))?;
            for skill in &result.skills {
                print::line(format!("installed {skill}"))?;
            }
            print::line("restart the client to load it")?;
        } else {
            print::text(&result.entry)?;
            print::note(format!("merge this into {}, or add --write to have that done", result.file));
        }
        Ok(Exit::SUCCESS)
    }

    fn check_server_flags(&self, context: &Context) -> Result<(), WordedError> {
        let Err(error) = ServerFlags::try_parse_from(&self.flags) else { return Ok(()) };
        let cause = error.to_string().lines().next().unwrap_or_default().replace("error: ", "");
        let hint = format!("see `{} mcp --help`", context.flags.invocation());
        Err(WordedError::new(ErrorCode::Usage, format!("in the flags for the server: {cause}"), hint))
    }

    fn entry(&self, context: &Context) -> ServerEntry {
        let has_pct_home = std::env::var_os("PCT_HOME").is_some_and(|dir| !dir.is_empty());
        ServerEntry {
            program: program::lasting_path().to_string_lossy().into(),
            flags: self.flags.clone(),
            pct_home: has_pct_home.then(|| context.sessions.places().state_dir().to_string_lossy().into()),
        }
    }
}
