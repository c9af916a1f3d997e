//! `pct check`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use pct_core::output::printable;
use pct_pty::config::Mode;
use pct_pty::gate::Caller;
use pct_pty::permissions::{Decision, Listed, Policy};
use serde::Serialize;

use super::Context;
use super::flags::CommandArg;
use crate::exit::Exit;
use crate::render::print;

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

#[derive(Serialize)]
struct PolicyJson {
    mode: Mode,
    allowed: Vec<Listed>,
    blocked: Vec<Listed>,
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let gate = context.gate(self.config.as_deref()).mode(self.mode);
        let policy = gate.rules(&Caller::new("check"))?.policy;
        if self.list {
            return print_lists(&policy, context.flags.json);
        }
        let dir = std::path::absolute(self.cwd.as_deref().unwrap_or(Path::new(".")))?;
        let verdict = policy.judge(&self.command.read()?.in_bash(), &dir);
        if context.flags.json {
            print::json(&verdict)?;
        } else {
            print::line(printable(&format!("{}: {}", verdict.decision, verdict.reason)))?;
            if let Err(refused) = policy.check_directory(&dir, &dir) {
                print::note(format!("`pct mcp` runs nothing there: {refused}"));
            }
        }
        Ok(Exit::success_if(verdict.decision == Decision::Allow))
    }
}

fn print_lists(policy: &Policy, as_json: bool) -> Result<Exit> {
    let lists = PolicyJson { mode: policy.mode(), allowed: policy.allowed(), blocked: policy.blocked() };
    if as_json {
        print::sorted_json(&lists)?;
        return Ok(Exit::SUCCESS);
    }
    for (decision, entries) in [("allow", lists.allowed), ("block", lists.blocked)] {
        for entry in entries {
            let line = format!("{decision}  {:24}  {}", entry.pattern, entry.description);
            print::line(printable(line.trim_end()))?;
        }
    }
    Ok(Exit::SUCCESS)
}
