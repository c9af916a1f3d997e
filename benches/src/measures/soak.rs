//! Whether anything leaks over very many commands.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Scale, growth};
use crate::contenders::{Contender, Pct};
use crate::fixture::Fixture;
use crate::report::{BenchReport, Goal, count_cell, number_cell};
use crate::samples::{format_number, time_of};
use crate::sys::MeasuredProcess;

const STEPS: usize = 5;
/// A new connection is made this often, as each call of the `pct` command makes one.
const COMMANDS_PER_CONNECTION: usize = 10;
/// Time for the server to notice that its caller has gone.
const SETTLE: Duration = Duration::from_millis(200);

/// What the server holds after a step.
struct ServerUsage {
    private_mb: Option<f64>,
    descriptors: Option<f64>,
}

pub fn measure(fixture: &Fixture, scale: &Scale, report: &mut BenchReport) -> Result<()> {
    let pct = Pct::start(fixture)?;
    let server = pct.server();
    let shell = MeasuredProcess(pct.client()?.status()?.shell_pid.context("the session has no shell")?);
    let per_step = scale.soak_commands / STEPS;
    let mut rows = Vec::new();
    let mut usages = Vec::new();
    for step in 1..=STEPS {
        let done = step * per_step;
        let time = time_of(|| run_commands(&pct, done - per_step..done))?;
        std::thread::sleep(SETTLE);
        let usage = ServerUsage { private_mb: server.private_mb(), descriptors: server.descriptors() };
        rows.push(vec![
            done.to_string(),
            format_number(time.as_secs_f64() * 1e3 / per_step as f64),
            number_cell(usage.private_mb),
            count_cell(usage.descriptors),
            count_cell(server.threads()),
            number_cell(shell.private_mb()),
            count_cell(shell.descriptors()),
        ]);
        usages.push(usage);
    }
    let head =
        ["Commands", "ms each", "Server's private MB", "Descriptors", "Threads", "Shell's private MB", "Descriptors"];
    report.table("Soak", &head, &rows);

    let first = &usages[0];
    let last = &usages[STEPS - 1];
    let span = format!("from {per_step} to {} commands", per_step * STEPS);
    let memory_growth = growth(first.private_mb, last.private_mb);
    report.goal(&format!("Server's memory growth {span}"), Goal::AtMost(0.25), " MB", memory_growth);
    let descriptors_gained = growth(first.descriptors, last.descriptors);
    report.goal(&format!("Descriptors gained {span}"), Goal::AtMost(0.0), "", descriptors_gained);
    Ok(())
}

/// Runs the commands with these numbers, and checks each result.
fn run_commands(pct: &Pct<'_>, numbers: Range<usize>) -> Result<()> {
    let mut client = pct.client()?;
    for number in numbers {
        if number % COMMANDS_PER_CONNECTION == 0 {
            client = pct.client()?;
        }
        let (command, output, code) = command(number);
        let result = client.run(command)?;
        ensure!(result.output == output && result.exit_code == Some(code), "a wrong result: {result:?}");
    }
    Ok(())
}

/// A command, its output and its code. Each has a different text, so that a leak cannot hide behind shared strings.
fn command(number: usize) -> (String, String, i32) {
    match number % 100 {
        0 => (format!("expr {number} + 1"), format!("{}\n", number + 1), 0),
        1..10 => (format!("export STEP={number}; cd ."), String::new(), 0),
        10..30 => (format!("echo 'error {number}' >&2; false"), format!("error {number}\n"), 1),
        30..50 => (format!(r"printf '0%%\r\033[32m{number} done\033[m'"), format!("{number} done"), 0),
        _ => (format!("echo {number}"), format!("{number}\n"), 0),
    }
}
