//! `pct list`.

use std::io::{self, IsTerminal};
use std::time::SystemTime;

use anyhow::Result;
use pct_core::output::printable;
use pct_pty::{Console, Error, State, Status};
use serde_json::{Value, json};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::context::Context;
use crate::exit::Exit;
use crate::print;

/// Where no width is known, this keeps a long command from flooding the reader.
const WIDEST: usize = 200;
/// Names are shortened before commands get less than this.
const MIN_COMMAND: usize = 12;
const MIN_NAME: usize = 8;
/// A server that is stopped takes seconds to give up on, so sessions are asked side by side.
const AT_ONCE: usize = 16;

#[derive(clap::Args)]
#[command(after_help = "AGE is that of the running command, or the time since the session was last used. VIEW counts \
attached terminals.

Examples:
  pct list
  pct list --json")]
pub struct Args {}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let statuses = live(context)?;
        if context.common.json {
            print::json(&statuses.iter().map(entry).collect::<Vec<_>>())?;
        } else if !statuses.is_empty() {
            print::text(&table(&statuses, false))?;
        } else if io::stdout().is_terminal() {
            print::note("no session is alive; `pct run COMMAND` or `pct attach` starts one");
        }
        Ok(Exit::SUCCESS)
    }
}

/// The live sessions. One that does not answer is reported, and left out.
pub fn live(context: &Context<'_>) -> Result<Vec<Status>, Error> {
    let (mut live, mut clients) = (Vec::new(), context.sessions.list()?.into_iter().peekable());
    while clients.peek().is_some() {
        std::thread::scope(|scope| {
            let asked: Vec<_> = clients.by_ref().take(AT_ONCE).map(|it| scope.spawn(move || it.status())).collect();
            let answers = asked.into_iter().filter_map(|thread| thread.join().ok());
            live.extend(answers.filter_map(|answer| answer.inspect_err(|error| print::note(error)).ok()));
        });
    }
    live.retain(|status| status.server_pid.is_some());
    Ok(live)
}

/// A session in the JSON of `list`.
pub fn entry(status: &Status) -> Value {
    json!({
        "project": status.project(), "session": status.session, "attached": status.viewers > 0,
        "state": status.running().map_or("idle".into(), |running| running.state.to_string()),
        "cwd": status.cwd, "projectDir": status.project_dir,
        "command": status.running().map(|running| &running.command), "viewers": status.viewers,
        "startedAtMs": status.started_at, "activeAtMs": status.active_at,
    })
}

/// A table that fits the terminal.
pub fn table(statuses: &[Status], is_numbered: bool) -> String {
    let digits = if is_numbered { statuses.len().to_string().len() + 1 } else { 0 };
    let room = width().saturating_sub(digits + " running  AGE VIEW ".len());
    let widest = |names: &[String]| names.iter().map(|name| name.width()).fold("SESSION".len(), usize::max);
    let mut names: Vec<String> = statuses.iter().map(|status| printable(status.session.as_str()).into()).collect();
    if widest(&names) + 2 * MIN_COMMAND > room {
        // `attach` and `switch` take a project's name too.
        names = names.iter().map(|name| name.strip_suffix("-code-session").unwrap_or(name).into()).collect();
    }
    let name_width = widest(&names).min(room.saturating_sub(MIN_COMMAND).max(MIN_NAME));
    let row = |number: &str, name: &str, [state, age, viewers]: [&str; 3], command: &str| {
        let name = fit(name, name_width);
        let padding = " ".repeat(name_width - name.width());
        let command = fit(command, room.saturating_sub(name_width));
        let row = format!("{number:digits$}{name}{padding} {state:7} {age:>4} {viewers:>4} {command}");
        format!("{}\n", row.trim_end())
    };
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let mut table = row("", "SESSION", ["STATE", "AGE", "VIEW"], "COMMAND");
    for (index, (status, name)) in statuses.iter().zip(&names).enumerate() {
        let (state, since, command) = match status.running() {
            Some(running) if running.state == State::WaitingInput => ("asking", running.started_at, &*running.command),
            Some(running) => ("running", running.started_at, &*running.command),
            None => ("idle", status.active_at, ""),
        };
        let number = if is_numbered { (index + 1).to_string() } else { String::new() };
        let (age, viewers) = (age(now.saturating_sub(since.0 / 1000)), status.viewers.to_string());
        table += &row(&number, name, [state, &age, &viewers], &printable(command.trim()));
    }
    table
}

fn width() -> usize {
    let terminal = Console::size().filter(|_| io::stdout().is_terminal()).map(|size| size.columns().into());
    terminal.or_else(|| std::env::var("COLUMNS").ok()?.parse().ok()).unwrap_or(WIDEST)
}

/// `text` in at most `width` cells.
fn fit(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 0;
    let fits = |character: &char| {
        // A variation selector widens the emoji before it.
        used += character.width().unwrap_or(0) + usize::from(*character == '\u{fe0f}');
        used < width
    };
    text.chars().take_while(fits).chain((width > 0).then_some('…')).collect()
}

fn age(seconds: u64) -> String {
    match seconds {
        ..60 => format!("{seconds}s"),
        60..3600 => format!("{}m", seconds / 60),
        3600..86_400 => format!("{}h", seconds / 3600),
        _ => format!("{}d", (seconds / 86_400).min(999)),
    }
}
