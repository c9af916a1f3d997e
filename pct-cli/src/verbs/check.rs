//! `pct check`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use pct_core::output::printable;
use pct_pty::config::Mode;
use pct_pty::permissions::{self, Decision, Policy};
use serde_json::json;

use crate::command_text::CommandArg;
use crate::context::Context;
use crate::exit::Exit;
use crate::print;

#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 for allow, and 1 for ask or deny.\n\nExample:\n  pct check --mode ask 'git log | head'",
    mut_arg("words", |words| words.required(false).required_unless_present("list"))
)]
pub struct Args {
    /// Judge in this mode, not the config's: allowlist, ask or allow_all
    #[arg(long, value_name = "MODE")]
    mode: Option<Mode>,
    /// Read this file in place of pct's config
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Judge paths from this directory, not the current one
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Print the allow list and the blocks instead
    #[arg(long, conflicts_with = "words")]
    list: bool,
    #[command(flatten)]
    command: CommandArg,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let policy = self.policy(context)?;
        if self.list {
            return list(&policy, context.common.json);
        }
        let dir = std::path::absolute(self.cwd.as_deref().unwrap_or(Path::new(".")))?;
        let verdict = policy.judge(&self.command.read()?.in_bash(), &dir);
        if context.common.json {
            print::json(&verdict)?;
        } else {
            print::line(printable(&format!("{}: {}", verdict.decision, verdict.reason)))?;
            if let Err(refused) = policy.check_directory(&dir, &dir) {
                print::note(format!("`pct mcp` runs nothing there: {refused}"));
            }
        }
        Ok(if verdict.decision == Decision::Allow { Exit::SUCCESS } else { Exit::FAILURE })
    }

    fn policy(&self, context: &Context<'_>) -> Result<Policy, pct_pty::Error> {
        let usual = context.config_file();
        let file = self.config.as_ref().map_or_else(|| usual.clone(), |path| usual.clone().named(path));
        let mut config = file.load()?;
        config.permission_mode = self.mode.unwrap_or(config.permission_mode);
        let own = [usual.path(), context.sessions.places().state_dir()];
        Ok(permissions::policy(&config, &file, &own, &std::env::home_dir().unwrap_or_default()))
    }
}

fn list(policy: &Policy, as_json: bool) -> Result<Exit> {
    let (allowed, blocked) = (policy.allowed(), policy.blocked());
    if as_json {
        print::json(&json!({ "mode": policy.mode(), "allowed": allowed, "blocked": blocked }))?;
        return Ok(Exit::SUCCESS);
    }
    for (decision, entries) in [("allow", allowed), ("block", blocked)] {
        for entry in entries {
            print::line(printable(format!("{decision}  {:24}  {}", entry.pattern, entry.description).trim_end()))?;
        }
    }
    Ok(Exit::SUCCESS)
}
