//! `pct summary`.

use std::collections::VecDeque;

use anyhow::Result;
use pct_pty::{Client, CommandId, Error, Event, Log};
use serde::Serialize;

use crate::context::Context;
use crate::exit::Exit;
use crate::print;
use crate::recent::{Recent, describe};

/// Of more error lines, the first and the last half of this number are kept.
const MAX_ERROR_LINES: usize = 200;
const MAX_LINE_BYTES: usize = 1000;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  pct summary --lines 20")]
pub struct Args {
    /// How many of the last lines to print
    #[arg(long, value_name = "N", default_value_t = 120)]
    lines: u64,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Errors {
    error_lines: VecDeque<String>,
    omitted_error_lines: u64,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    recent: Recent,
    #[serde(flatten)]
    errors: Errors,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let client = context.open()?;
        let recent = Recent::read(&client, None, self.lines)?;
        let errors = recent.id.map(|id| Errors::of(&client, id)).transpose()?.unwrap_or_default();
        if context.common.json {
            print::json(&Report { recent, errors })?;
            return Ok(Exit::SUCCESS);
        }
        print::text(&format!("{}\n--- last lines ---\n{}", describe(&recent.status), recent.whole_lines()))?;
        print::line(match (errors.error_lines.len(), errors.omitted_error_lines) {
            (0, _) => "\n--- no error lines ---".into(),
            (_, 0) => "\n--- error lines ---".into(),
            (_, omitted) => format!("\n--- error lines, less {omitted} from their middle ---"),
        })?;
        errors.error_lines.iter().try_for_each(print::line)?;
        recent.explain(context);
        Ok(Exit::SUCCESS)
    }
}

impl Errors {
    /// From all of a command's output, since the cause of a failure is often far from its end.
    fn of(client: &Client, id: CommandId) -> Result<Self, Error> {
        let mut errors = Self::default();
        for event in client.stream_log(&Log::new().id(id).grep("(?i)error|fail|fatal|panic|exception"))? {
            let Event::Output(text) = event? else { continue };
            for line in text.lines() {
                let kept = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
                errors.error_lines.push_back(if kept == line { line.into() } else { format!("{kept}…") });
                if errors.error_lines.len() > MAX_ERROR_LINES {
                    errors.error_lines.remove(MAX_ERROR_LINES / 2);
                    errors.omitted_error_lines += 1;
                }
            }
        }
        Ok(errors)
    }
}
