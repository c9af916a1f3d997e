//! Live progress on a terminal: a line for each project, redrawn in place.

use std::io::{self, Write};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use pct_core::output::printable;

use super::driver::Driver;
use super::report::{Outcome, Phase, Report};
use crate::print;

/// More lines might not fit on the screen, and the cursor cannot go back above its top.
const MAX_LINES: usize = 12;
const ERASE_BELOW: &str = "\x1b[J";
/// A wrapped line would put the count of lines out.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

/// Takes in the driver's news to its end, and shows it on standard error. What was shown is then erased.
pub fn show(driver: &mut Driver) {
    let mut heard_at = vec![Instant::now(); driver.reports.len()];
    let mut drawn = 0;
    loop {
        let mut rows: Vec<_> = driver.reports.iter().zip(&heard_at).collect();
        if rows.len() > MAX_LINES {
            rows.sort_by_key(|(report, _)| !is_at_work(report));
        }
        let lines: Vec<_> =
            rows.iter().take(MAX_LINES).map(|(report, heard_at)| line(report, heard_at.elapsed())).collect();
        draw(&lines, &mut drawn);
        match driver.news.recv_timeout(Duration::from_secs(1)) {
            Ok((at, report)) => (driver.reports[at], heard_at[at]) = (report, Instant::now()),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return draw(&[], &mut drawn),
        }
    }
}

fn is_at_work(report: &Report) -> bool {
    report.outcome == Outcome::Running && report.phase != Phase::Queued
}

fn line(report: &Report, since_news: Duration) -> String {
    let elapsed = report.duration_ms + if is_at_work(report) { since_news.as_secs() * 1000 } else { 0 };
    let time = if report.attempts > 0 { print::duration(elapsed) } else { String::new() };
    format!("{time:>7}  {}\n", printable(&format!("{}: {}", report.project, report.headline())))
}

fn draw(lines: &[String], drawn: &mut usize) {
    let up = if *drawn > 0 { format!("\r\x1b[{drawn}A") } else { String::new() };
    let _ = io::stderr().write_all(format!("{up}{ERASE_BELOW}{WRAP_OFF}{}{WRAP_ON}", lines.concat()).as_bytes());
    *drawn = lines.len();
}
