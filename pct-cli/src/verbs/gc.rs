//! `pct gc`.

use std::time::Duration;

use anyhow::Result;
use pct_core::output::printable;
use pct_pty::config::Config;
use pct_pty::{Client, Error, Sessions};
use serde_json::json;

use crate::context::Context;
use crate::exit::Exit;
use crate::print;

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

#[derive(Default)]
struct Report {
    removed: Vec<String>,
    ended: Vec<String>,
    bytes: u64,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let is_chosen = context.common.session.is_some() || context.common.project.is_some();
        let clients = if is_chosen { vec![context.open()?] } else { context.sessions.all()? };
        let (mut report, mut exit) = (Report::default(), Exit::SUCCESS);
        for client in clients {
            if let Err(error) = self.collect(&client, &mut report) {
                print::note(error);
                exit = Exit::REFUSED;
            }
        }
        let Report { removed, ended, bytes } = report;
        if context.common.json {
            print::json(&json!({ "removed": removed, "ended": ended, "bytes": bytes, "dryRun": self.dry_run }))?;
            return Ok(exit);
        }
        let [remove, end, free] =
            if self.dry_run { ["would remove", "would end", "would free"] } else { ["removed", "ended", "freed"] };
        removed.iter().try_for_each(|name| print::line(format!("{remove} the logs of {}", printable(name))))?;
        ended.iter().try_for_each(|name| print::line(format!("{end} {}, whose logs stay", printable(name))))?;
        if !removed.is_empty() {
            print::line(format!("{free} {:.1} MiB", bytes as f64 / f64::from(1 << 20)))?;
        } else if ended.is_empty() {
            print::line("nothing to remove")?;
        }
        Ok(exit)
    }

    fn collect(&self, client: &Client, report: &mut Report) -> Result<(), Error> {
        if client.ended_for().is_some() {
            let bytes = client.stored_bytes();
            if self.dry_run || client.remove_if_ended(Duration::ZERO)? {
                report.removed.push(client.name().to_string());
                report.bytes += bytes;
            }
        } else if let Some(limit) = self.idle {
            let is_due = if self.dry_run { client.idle_for()? >= Some(limit) } else { client.end_if_idle(limit)? };
            report.ended.extend(is_due.then(|| client.name().to_string()));
        }
        Ok(())
    }
}

/// Removes the logs that have outlived `log_days`. It rides on another call, so a failure is left for `gc` to report.
pub fn expire_logs(sessions: &Sessions, config: &Config) {
    let age = Duration::from_secs(config.log_days.saturating_mul(86_400));
    sessions.all().into_iter().flatten().for_each(|client| _ = client.remove_if_ended(age));
}

/// A number of seconds, or numbers with units, as in `1h30m`.
fn duration(text: &str) -> Result<Duration, Error> {
    let part = |part: &str| {
        let unit = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let units = [("", 1), ("s", 1), ("m", 60), ("h", 3600), ("d", 86_400), ("w", 604_800)];
        let (_, seconds) = units.into_iter().find(|(name, _)| *name == unit)?;
        Some(part[..part.len() - unit.len()].parse::<f64>().ok()? * f64::from(seconds))
    };
    let seconds: Option<f64> = text.split_inclusive(char::is_alphabetic).map(part).sum();
    let duration = seconds.filter(|_| !text.is_empty()).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| Error::usage(format!("{text:?} is not a duration"), "write one such as 90s, 30m, 12h or 2d"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_has_units_or_is_seconds() {
        for (text, seconds) in [("90", 90), ("0s", 0), ("1.5m", 90), ("1h30m", 5400), ("2d", 172_800)] {
            assert_eq!(duration(text), Ok(Duration::from_secs(seconds)));
        }
        assert!(["", "h", "-1h", "5ms", "1y", "inf"].iter().all(|text| duration(text).is_err()));
    }
}
