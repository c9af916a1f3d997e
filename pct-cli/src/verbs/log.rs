//! `pct log`.

use std::ops::RangeInclusive;

use anyhow::Result;
use pct_pty::{CommandId, Cursor, Error, Log};

use crate::cli::parse;
use crate::context::Context;
use crate::exit::Exit;
use crate::raw;
use crate::results::{OutputFlags, point_out_losses};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct log --tail 20\n  pct log 7 --grep 'error|warning'\n  pct log --all --follow")]
pub struct Args {
    /// The command [default: the latest]
    id: Option<CommandId>,
    /// All that the session showed: prompts, commands and background jobs too
    #[arg(long, conflicts_with = "id")]
    all: bool,
    /// Only the first N lines
    #[arg(long, value_name = "N")]
    head: Option<u64>,
    /// Only the last N lines
    #[arg(long, value_name = "N")]
    tail: Option<u64>,
    /// Only the lines from A to B, counted from 1; either may be left out
    #[arg(long, value_name = "A:B", value_parser = line_range)]
    lines: Option<RangeInclusive<u64>>,
    /// Only the lines that match this regular expression
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    grep: Option<String>,
    /// Only the output after this cursor, from an earlier JSON result
    #[arg(long, value_name = "CURSOR", value_parser = parse::<Cursor>)]
    since: Option<Cursor>,
    /// Go on until the command ends
    #[arg(short, long)]
    follow: bool,
    /// The bytes as they were written, with their colours and movements; secrets are still masked
    #[arg(long, conflicts_with_all = ["head", "tail", "lines", "grep", "max_output"])]
    raw: bool,
    #[command(flatten)]
    output: OutputFlags,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let log = Log::new().id(self.id).whole_session(self.all).since(self.since).head(self.head).tail(self.tail);
        let log = log.follow(self.follow).max_output(self.output.max_output()).redact(!self.output.no_redact);
        let log = self.grep.into_iter().fold(self.lines.into_iter().fold(log, Log::lines), Log::grep);
        if !self.raw {
            self.output.deliver(context.open()?.stream_log(&log)?, context)?;
        } else if context.common.json {
            return Err(Error::usage("raw bytes cannot be given in JSON", "leave out --json or --raw").into());
        } else {
            point_out_losses(&raw::print(context.open()?.stream_log(&log)?)?, context);
        }
        Ok(Exit::SUCCESS)
    }
}

pub fn line_range(text: &str) -> Result<RangeInclusive<u64>, Error> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    let number = |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
    match (number(first, 1), number(last, u64::MAX)) {
        (Some(first @ 1..), Some(last)) if first <= last => Ok(first..=last),
        _ => Err(Error::usage(
            format!("{text:?} is not a range of lines"),
            "write A:B with 1 <= A <= B, such as 100:150",
        )),
    }
}
