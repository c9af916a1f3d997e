//! A session's state with the last lines of its command, as `send`, `read` and `summary` report them.

use pct_core::output::printable;
use pct_pty::{Client, CommandId, Error, Log, ProjectState, State, Status};
use serde::Serialize;

use crate::context::Context;
use crate::print;

/// Keeps a few huge lines from filling the caller's memory.
const MAX_CHARACTERS: usize = 1 << 20;
const SHOWN_COMMAND: usize = 200;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Recent {
    #[serde(flatten)]
    pub state: ProjectState,
    pub id: Option<CommandId>,
    #[serde(rename = "state")]
    pub command_state: Option<State>,
    recent_output: String,
    output_missing: bool,
    notes: Vec<String>,
    #[serde(skip)]
    pub status: Status,
}

impl Recent {
    pub fn read(client: &Client, id: Option<CommandId>, lines: u64) -> Result<Self, Error> {
        let mut status = client.status()?;
        let mut recent_output = String::new();
        if let Some(id) = id.or(status.latest.as_ref().map(|latest| latest.id)) {
            let outcome = client.log(&Log::new().id(id).tail(lines).max_output(MAX_CHARACTERS))?;
            // The state must be that of the moment of the output, or an exit code could follow only a part of it.
            (status.latest, recent_output) = (Some(outcome.summary), outcome.output);
        }
        let latest = status.latest.as_ref();
        Ok(Self {
            state: status.project_state(),
            id: latest.map(|latest| latest.id),
            command_state: latest.map(|latest| latest.state),
            output_missing: latest.is_some_and(|latest| latest.output_missing),
            notes: latest.map(|latest| latest.notes.clone()).unwrap_or_default(),
            recent_output,
            status,
        })
    }

    pub fn whole_lines(&self) -> String {
        let is_open = !self.recent_output.is_empty() && !self.recent_output.ends_with('\n');
        format!("{}{}", self.recent_output, if is_open { "\n" } else { "" })
    }

    /// Says on standard error why there is no exit code.
    pub fn explain(&self, context: &Context<'_>) {
        let Some(latest) = &self.status.latest else { return };
        if self.output_missing {
            print::note("some output is missing (too old to keep, a full disk, or a damaged file)");
        }
        latest.notes.iter().for_each(print::note);
        let fact = match latest.state {
            State::Running => context.common.aim("is still running; `pct wait` waits for it"),
            State::WaitingInput => context.common.aim("waits for input; answer with `pct type TEXT` or `pct key KEY`"),
            State::Lost => format!("is lost: {}", latest.note.as_deref().unwrap_or_default()),
            _ => return,
        };
        print::note(format!("command {} {fact}", latest.id));
    }
}

/// The state in plain text, a fact a line.
pub fn describe(status: &Status) -> String {
    let ended = if status.server_pid.is_none() { " (ended)" } else { "" };
    let mut facts = vec![("project", status.project_dir.clone()), ("session", format!("{}{ended}", status.session))];
    match &status.latest {
        Some(latest) => {
            let cut =
                latest.command.char_indices().nth(SHOWN_COMMAND).map(|(at, _)| format!("{}…", &latest.command[..at]));
            facts.push(("last command", cut.unwrap_or_else(|| latest.command.clone())));
            facts.extend(latest.phase.clone().map(|phase| ("phase", phase)));
            facts.push((
                "exit code",
                latest.exit_code.map_or(format!("none ({})", latest.state), |code| code.to_string()),
            ));
        }
        None => facts.push(("last command", "none".into())),
    }
    facts.iter().map(|(name, value)| fact(name, value)).collect()
}

pub fn fact(name: &str, value: &str) -> String {
    format!("{:<14}{}\n", format!("{name}:"), printable(value))
}
