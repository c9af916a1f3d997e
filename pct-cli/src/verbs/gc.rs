//! `pct gc`.

use std::time::Duration;

use anyhow::Result;
use pct_core::output::printable;
use pct_pty::{Client, Error};
use serde::Serialize;

use super::Context;
use crate::exit::Exit;
use crate::render::print;
use crate::values::duration;

const BYTES_PER_MIB: f64 = (1 << 20) as f64;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct gc\n  pct gc --idle 2d --dry-run")]
pub struct Args {
    /// Also end the sessions that have had no command, job or viewer for this long, such as 30m, 12h or 2d
    #[arg(long, value_name = "DURATION", value_parser = duration, allow_hyphen_values = true)]
    idle: Option<Duration>,
    /// Say what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
}

/// What was done, or with `--dry-run` would be.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Collected {
    /// The sessions whose logs were removed.
    removed: Vec<String>,
    /// The idle sessions that were ended.
    ended: Vec<String>,
    bytes: u64,
    dry_run: bool,
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let clients =
            if context.flags.has_chosen_session() { vec![context.open()?] } else { context.sessions.all()? };
        let mut collected = Collected { dry_run: self.dry_run, ..Collected::default() };
        let mut exit = Exit::SUCCESS;
        for client in clients {
            if let Err(error) = self.collect(&client, &mut collected) {
                print::note(error);
                exit = Exit::REFUSED;
            }
        }
        if context.flags.json {
            print::sorted_json(&collected)?;
        } else {
            print::text(&collected.describe())?;
        }
        Ok(exit)
    }

    fn collect(&self, client: &Client, collected: &mut Collected) -> Result<(), Error> {
        if client.ended_for().is_some() {
            let bytes = client.stored_bytes();
            if self.dry_run || client.remove_if_ended(Duration::ZERO)? {
                collected.removed.push(client.name().to_string());
                collected.bytes += bytes;
            }
        } else if let Some(limit) = self.idle {
            let is_idle = if self.dry_run {
                client.idle_for()?.is_some_and(|idle_time| idle_time >= limit)
            } else {
                client.end_if_idle(limit)?
            };
            if is_idle {
                collected.ended.push(client.name().to_string());
            }
        }
        Ok(())
    }
}

impl Collected {
    fn describe(&self) -> String {
        if self.removed.is_empty() && self.ended.is_empty() {
            return "nothing to remove\n".into();
        }
        let verb = |done, planned| if self.dry_run { planned } else { done };
        let mut text = String::new();
        for name in &self.removed {
            text += &format!("{} the logs of {}\n", verb("removed", "would remove"), printable(name));
        }
        for name in &self.ended {
            text += &format!("{} {}, whose logs stay\n", verb("ended", "would end"), printable(name));
        }
        if !self.removed.is_empty() {
            text += &format!("{} {:.1} MiB\n", verb("freed", "would free"), self.bytes as f64 / BYTES_PER_MIB);
        }
        text
    }
}
