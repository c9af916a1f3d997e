//! The options of the verbs that print a command's output.

use anyhow::Result;
use pct_pty::{Event, Follow, State, Summary};

use crate::render::print;
use crate::verbs::Context;

/// The limit for JSON. Plain output has none, because it is printed as it comes.
const DEFAULT_MAX_OUTPUT: usize = 30_000;

#[derive(Debug, Default, clap::Args)]
pub struct OutputFlags {
    /// Keep at most N characters: the head, the error lines and the tail [default: all; with --json 30000; 0: all]
    #[arg(long, value_name = "N")]
    max_output: Option<usize>,
    /// Do not mask secrets
    #[arg(long)]
    pub no_redact: bool,
}

impl OutputFlags {
    pub fn max_output(&self) -> usize {
        self.max_output.unwrap_or(DEFAULT_MAX_OUTPUT)
    }

    /// Whether the caller has set a limit, so that the output can only be printed once it is complete.
    pub fn wants_excerpt(&self) -> bool {
        self.max_output.is_some_and(|limit| limit > 0)
    }

    /// Prints the result: as JSON, as an excerpt, or else as it comes.
    pub fn print(&self, follow: Follow, context: &Context) -> Result<Summary> {
        if context.flags.json {
            let outcome = follow.outcome()?;
            print::json(&outcome)?;
            return Ok(outcome.summary);
        }
        let summary = if self.wants_excerpt() { print_excerpt(follow)? } else { print_stream(follow)? };
        note_losses(&summary, context);
        Ok(summary)
    }
}

fn print_excerpt(follow: Follow) -> Result<Summary> {
    let outcome = follow.outcome()?;
    print::text(&outcome.output)?;
    Ok(outcome.summary)
}

fn print_stream(follow: Follow) -> Result<Summary> {
    let mut summary = follow.summary();
    for event in follow {
        match event? {
            Event::Output(text) => print::text(&text)?,
            Event::Finished(last) => summary = *last,
            _ => {}
        }
    }
    Ok(summary)
}

/// Says on standard error what JSON has in `outputMissing`, `note` and `notes`.
pub fn note_losses(summary: &Summary, context: &Context) {
    if summary.output_missing {
        let pct = context.flags.invocation();
        let causes = "too old to keep, a full disk, or a damaged file";
        print::note(format!("some output is missing ({causes}); `{pct} screen` shows the newest"));
    }
    if summary.state == State::Lost {
        print::note(format!("command {} is lost: {}", summary.id, summary.note.as_deref().unwrap_or_default()));
    }
    for note in &summary.notes {
        print::note(note);
    }
}
