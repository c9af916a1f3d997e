//! Live progress on a terminal: a line for each project, redrawn in place.

use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use pct_core::output::printable;

use super::driver::RunDriver;
use super::report::{RunOutcome, RunPhase, RunReport};
use crate::render::{print, text};

/// More lines might not fit on the screen, and the cursor cannot go back above its top.
const MAX_LINES: usize = 12;
const REDRAW_INTERVAL: Duration = Duration::from_secs(1);
const ERASE_BELOW: &str = "\x1b[J";
/// A wrapped line would make the count of lines wrong.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

/// Shows the driver's updates on standard error until it ends. What was shown is then erased.
pub fn show(driver: &mut RunDriver) {
    let mut updated_at = vec![Instant::now(); driver.reports.len()];
    let mut lines_on_screen = 0;
    loop {
        let lines = lines(&driver.reports, &updated_at);
        redraw(lines_on_screen, &lines);
        lines_on_screen = lines.len();
        match driver.updates.recv_timeout(REDRAW_INTERVAL) {
            Ok(update) => {
                driver.reports[update.index] = update.report;
                updated_at[update.index] = Instant::now();
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    redraw(lines_on_screen, &[]);
}

/// If there are too many runs, those that are at work come first.
fn lines(reports: &[RunReport], updated_at: &[Instant]) -> Vec<String> {
    let mut rows: Vec<_> = reports.iter().zip(updated_at).collect();
    if rows.len() > MAX_LINES {
        rows.sort_by_key(|(report, _)| !is_at_work(report));
        rows.truncate(MAX_LINES);
    }
    rows.into_iter().map(|(report, updated_at)| line(report, updated_at.elapsed())).collect()
}

fn is_at_work(report: &RunReport) -> bool {
    report.outcome == RunOutcome::Running && report.phase != RunPhase::Queued
}

fn line(report: &RunReport, since_update: Duration) -> String {
    let mut elapsed_ms = report.duration_ms;
    if is_at_work(report) {
        elapsed_ms += since_update.as_secs() * 1000;
    }
    let time = if report.attempts > 0 { text::duration(elapsed_ms) } else { String::new() };
    format!("{time:>7}  {}\n", printable(&format!("{}: {}", report.project, report.headline())))
}

fn redraw(lines_on_screen: usize, lines: &[String]) {
    let cursor_up = if lines_on_screen > 0 { format!("\r\x1b[{lines_on_screen}A") } else { String::new() };
    print::to_stderr(format!("{cursor_up}{ERASE_BELOW}{WRAP_OFF}{}{WRAP_ON}", lines.concat()).as_bytes());
}
