//! `pct log`.

use std::ops::RangeInclusive;

use anyhow::Result;
use pct_pty::{CommandId, Cursor, Error, Log, Stream};

use super::Context;
use super::flags::{OutputFlags, note_losses};
use crate::exit::Exit;
use crate::render::raw;
use crate::values::{line_range, parse};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pct log --tail 20
  pct log 7 --grep 'error|warning' -C 2
  pct log --job web --new
  pct log --all --follow")]
pub struct Args {
    /// The command [default: the latest]
    id: Option<CommandId>,
    /// All that the session showed: prompts, commands and background jobs too
    #[arg(long, conflicts_with = "id")]
    all: bool,
    /// Only stdout or stderr of a command that ran with --pipe; unless lines are chosen, byte for byte
    #[arg(long, value_name = "STREAM", value_parser = parse::<Stream>, conflicts_with = "all")]
    stream: Option<Stream>,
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
    /// With --grep, also N lines before and after each match
    #[arg(short = 'C', long, value_name = "N", requires = "grep")]
    context: Option<u64>,
    /// Only the output after the read mark: what `run`, `wait`, `type` and `key` have not returned
    #[arg(long, conflicts_with_all = ["all", "since"])]
    new: bool,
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
    pub fn execute(self, context: &Context) -> Result<Exit> {
        if self.raw && context.flags.json {
            return Err(Error::usage("raw bytes cannot be given in JSON", "leave out --json or --raw").into());
        }
        let follow = context.open()?.stream_log(&self.request())?;
        if self.raw || (self.wants_exact_stream() && !context.flags.json) {
            let summary = raw::print(follow)?;
            note_losses(&summary, context);
        } else {
            self.output.print(follow, context)?;
        }
        Ok(Exit::SUCCESS)
    }

    fn wants_exact_stream(&self) -> bool {
        let chooses_lines = self.head.is_some() || self.tail.is_some() || self.lines.is_some() || self.grep.is_some();
        self.stream.is_some() && !chooses_lines && !self.output.wants_excerpt()
    }

    fn request(&self) -> Log {
        let mut log = Log::new()
            .id(self.id)
            .whole_session(self.all)
            .stream(self.stream)
            .since(self.since)
            .only_new(self.new)
            .job_notes(true)
            .context(self.context.unwrap_or_default())
            .head(self.head)
            .tail(self.tail)
            .follow(self.follow)
            .max_output(self.output.max_output())
            .redact(!self.output.no_redact);
        if let Some(lines) = &self.lines {
            log = log.lines(lines.clone());
        }
        if let Some(pattern) = &self.grep {
            log = log.grep(pattern);
        }
        log
    }
}
