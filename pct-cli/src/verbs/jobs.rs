//! `pct jobs`.

use std::io::{self, IsTerminal};

use anyhow::Result;
use pct_pty::ErrorCode;

use super::Context;
use crate::exit::Exit;
use crate::render::{jobs, print};

#[derive(clap::Args)]
#[command(after_help = "A job that has ended stays in the list until it runs again or is killed.

Examples:
  pct jobs
  pct jobs --json")]
pub struct Args {}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let jobs = match context.sessions.open(&context.selector) {
            Ok(session) => session.jobs()?,
            Err(error) if error.code == ErrorCode::NoSession => Vec::new(),
            Err(error) => return Err(error.into()),
        };
        if context.flags.json {
            print::json(&jobs)?;
        } else if !jobs.is_empty() {
            print::text(&jobs::table(&jobs))?;
        } else if io::stdout().is_terminal() {
            print::note("the session has no job; `pct run --job NAME COMMAND` starts one");
        }
        Ok(Exit::SUCCESS)
    }
}
