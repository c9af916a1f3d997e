//! `pct doctor`.

mod checks;

use anyhow::Result;
use pct_core::output::printable;
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::exit::Exit;
use crate::print;

#[derive(clap::Args)]
#[command(after_help = "Exits 1 if a check fails. A warning is about something that only some verbs need.

Example:
  pct doctor")]
pub struct Args {}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Health {
    Ok,
    Warn,
    Fail,
}

#[derive(Serialize)]
struct Check {
    name: String,
    status: Health,
    detail: String,
    fix: Option<String>,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let checks = checks::all(context);
        let is_ok = checks.iter().all(|check| check.status != Health::Fail);
        if context.common.json {
            print::json(&json!({ "ok": is_ok, "checks": checks }))?;
        } else {
            checks.iter().try_for_each(show)?;
        }
        Ok(if is_ok { Exit::SUCCESS } else { Exit::FAILURE })
    }
}

fn show(check: &Check) -> std::io::Result<()> {
    let status = match check.status {
        Health::Ok => "ok",
        Health::Warn => "warn",
        Health::Fail => "FAIL",
    };
    print::line(printable(&format!("{status:4}  {:7} {}", check.name, check.detail)))?;
    check.fix.iter().try_for_each(|fix| print::line(format!("      fix:    {}", printable(fix))))
}
