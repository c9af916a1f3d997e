//! Jobs as a table.

use pct_core::output::printable;
use pct_pty::{Job, State};
use unicode_width::UnicodeWidthStr;

use super::sessions::{age, fit, table_width};
use super::text::port_list;

const HEADINGS: [&str; 5] = ["JOB", "STATE", "AGE", "PORTS", "COMMAND"];

/// A table that fits the terminal.
pub fn table(jobs: &[Job]) -> String {
    let mut rows = vec![HEADINGS.map(str::to_owned)];
    for job in jobs {
        let command = printable(job.command.trim()).into_owned();
        rows.push([job.name.to_string(), state(job), age(job.started_at), port_list(&job.ports), command]);
    }
    let mut table = String::new();
    for [cells @ .., command] in &rows {
        let mut line = String::new();
        for (column, cell) in cells.iter().enumerate() {
            let width = rows.iter().map(|row| row[column].width()).max().unwrap_or_default();
            line += cell;
            line += &" ".repeat(width - cell.width() + 1);
        }
        line += &fit(command, table_width().saturating_sub(line.width()));
        table += line.trim_end();
        table.push('\n');
    }
    table
}

fn state(job: &Job) -> String {
    match (job.exit_code, job.state) {
        (Some(code), _) => format!("exit {code}"),
        (None, State::WaitingInput) => "asking".into(),
        (None, state) => state.to_string(),
    }
}
