//! Sessions as JSON, as lines of text, and as a table.

use std::io::{self, IsTerminal};
use std::time::SystemTime;

use pct_core::output::printable;
use pct_pty::{Console, JobName, SessionName, State, Status, Timestamp};
use serde::Serialize;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::text::{field, truncated};

const MAX_COMMAND_CHARACTERS: usize = 200;
/// Where no width is known, this keeps a long command from flooding the reader.
const DEFAULT_TABLE_WIDTH: usize = 200;
/// Names are shortened before commands get less than this.
const MIN_COMMAND_WIDTH: usize = 12;
const MIN_NAME_WIDTH: usize = 8;
/// The width of the columns between the name and the command.
const FIXED_WIDTH: usize = " running  AGE VIEW ".len();
const NAME_HEADING: &str = "SESSION";

/// A session in the JSON of `pct list` and of the tool `list_sessions`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionJson<'a> {
    project: &'a str,
    session: &'a SessionName,
    attached: bool,
    /// That of the running command, or `idle`.
    state: String,
    cwd: &'a str,
    project_dir: &'a str,
    command: Option<&'a str>,
    viewers: usize,
    started_at_ms: Timestamp,
    active_at_ms: Timestamp,
    parent: Option<&'a SessionName>,
    job: Option<&'a JobName>,
    ports: Vec<u16>,
}

impl<'a> SessionJson<'a> {
    pub fn of(status: &'a Status) -> Self {
        let running = status.running();
        Self {
            project: status.project(),
            session: &status.session,
            attached: status.viewers > 0,
            state: running.map_or("idle".into(), |running| running.state.to_string()),
            cwd: &status.cwd,
            project_dir: &status.project_dir,
            command: running.map(|running| running.command.as_str()),
            viewers: status.viewers,
            started_at_ms: status.started_at,
            active_at_ms: status.active_at,
            parent: status.parent.as_ref(),
            job: status.job.as_ref(),
            ports: Vec::new(),
        }
    }

    pub fn with_ports(self, ports: Vec<u16>) -> Self {
        Self { ports, ..self }
    }
}

/// One session and its last command, with a line for each field.
pub fn describe(status: &Status) -> String {
    let ended = if status.server_pid.is_none() { " (ended)" } else { "" };
    let mut text = field("project", &status.project_dir);
    text += &field("session", &format!("{}{ended}", status.session));
    let Some(latest) = &status.latest else {
        return text + &field("last command", "none");
    };
    text += &field("last command", &truncated(&latest.command, MAX_COMMAND_CHARACTERS, "…"));
    if let Some(phase) = &latest.phase {
        text += &field("phase", phase);
    }
    let exit_code = match latest.exit_code {
        Some(code) => code.to_string(),
        None => format!("none ({})", latest.state),
    };
    text + &field("exit code", &exit_code)
}

/// What sorts a job or a copy right after its session.
pub fn family_order(status: &Status) -> (SessionName, Option<SessionName>) {
    match &status.parent {
        Some(parent) if status.job.is_some() || status.is_copy => (parent.clone(), Some(status.session.clone())),
        _ => (status.session.clone(), None),
    }
}

/// A table that fits the terminal.
pub fn table(statuses: &[Status], is_numbered: bool) -> String {
    let number_width = if is_numbered { statuses.len().to_string().len() + 1 } else { 0 };
    let room = table_width().saturating_sub(number_width + FIXED_WIDTH);
    let names = names_within(statuses, room, !is_numbered);
    let name_width = widest(&names).min(room.saturating_sub(MIN_COMMAND_WIDTH).max(MIN_NAME_WIDTH));
    let widths = ColumnWidths { number: number_width, name: name_width, command: room.saturating_sub(name_width) };

    let heading =
        TableRow { number: "", name: NAME_HEADING, state: "STATE", age: "AGE", viewers: "VIEW", command: "COMMAND" };
    let mut table = heading.render(&widths);
    for (index, (status, name)) in statuses.iter().zip(&names).enumerate() {
        let running = status.running();
        let state = match running {
            Some(running) if running.state == State::WaitingInput => "asking",
            Some(_) => "running",
            None => "idle",
        };
        let number = if is_numbered { (index + 1).to_string() } else { String::new() };
        let age = age(running.map_or(status.active_at, |running| running.started_at));
        let viewers = status.viewers.to_string();
        let command = printable(running.map_or("", |running| running.command.trim()));
        table +=
            &TableRow { number: &number, name, state, age: &age, viewers: &viewers, command: &command }.render(&widths);
    }
    table
}

struct ColumnWidths {
    number: usize,
    name: usize,
    command: usize,
}

struct TableRow<'a> {
    number: &'a str,
    name: &'a str,
    state: &'a str,
    age: &'a str,
    viewers: &'a str,
    command: &'a str,
}

impl TableRow<'_> {
    fn render(&self, widths: &ColumnWidths) -> String {
        let Self { number, state, age, viewers, .. } = self;
        let number_width = widths.number;
        let name = fit(self.name, widths.name);
        // `format!` pads by characters, and a wide character takes two cells.
        let padding = " ".repeat(widths.name.saturating_sub(name.width()));
        let command = fit(self.command, widths.command);
        let line = format!("{number:number_width$}{name}{padding} {state:7} {age:>4} {viewers:>4} {command}");
        format!("{}\n", line.trim_end())
    }
}

/// The sessions' names. Where room is short, those of their projects, which `attach` and `switch` take too. A job has
/// its own name, indented under its session.
fn names_within(statuses: &[Status], room: usize, is_in_family_order: bool) -> Vec<String> {
    let has_parent_here = |status: &Status| statuses.iter().any(|other| Some(&other.session) == status.parent.as_ref());
    let name = |status: &Status| match &status.job {
        Some(job) if is_in_family_order && has_parent_here(status) => format!("  {job}"),
        _ => printable(status.session.as_str()).into(),
    };
    let names: Vec<String> = statuses.iter().map(name).collect();
    if widest(&names) + 2 * MIN_COMMAND_WIDTH <= room {
        return names;
    }
    names.iter().map(|name| name.strip_suffix("-code-session").unwrap_or(name).into()).collect()
}

fn widest(names: &[String]) -> usize {
    names.iter().map(|name| name.width()).fold(NAME_HEADING.len(), usize::max)
}

pub(super) fn table_width() -> usize {
    if io::stdout().is_terminal()
        && let Some(size) = Console::size()
    {
        return size.columns().into();
    }
    let columns = std::env::var("COLUMNS").unwrap_or_default();
    columns.parse().unwrap_or(DEFAULT_TABLE_WIDTH)
}

/// `text` in at most `width` cells.
pub(super) fn fit(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut kept = String::new();
    let mut used = 0;
    for character in text.chars() {
        // A variation selector widens the emoji before it.
        used += character.width().unwrap_or(0) + usize::from(character == '\u{fe0f}');
        if used >= width {
            break;
        }
        kept.push(character);
    }
    if width > 0 {
        kept.push('…');
    }
    kept
}

/// The time since `moment`, in at most four characters.
pub(super) fn age(moment: Timestamp) -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let seconds = now.saturating_sub(moment.0 / 1000);
    match seconds {
        ..60 => format!("{seconds}s"),
        60..3600 => format!("{}m", seconds / 60),
        3600..86_400 => format!("{}h", seconds / 3600),
        _ => format!("{}d", (seconds / 86_400).min(999)),
    }
}
