//! Whether anything leaks over very many commands.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::{Plan, growth};
use crate::contenders::{Contender, Pct};
use crate::lab::Lab;
use crate::report::{Goal, Report, cell, count};
use crate::samples::figure;
use crate::sys::Process;

const STEPS: usize = 5;
/// A new connection is made this often, as each call of the `pct` command makes one.
const COMMANDS_A_CONNECTION: usize = 10;
/// Time for the server to notice that its caller has gone.
const SETTLE: Duration = Duration::from_millis(200);

pub fn measure(lab: &Lab, plan: &Plan, report: &mut Report) -> Result<()> {
    let pct = Pct::start(lab)?;
    let server = pct.server();
    let shell = Process(pct.client()?.status()?.shell_pid.context("the session has no shell")?);
    let (step, mut rows, mut readings) = (plan.soak_commands / STEPS, Vec::new(), Vec::new());
    for done in (1..=STEPS).map(|steps| steps * step) {
        let (began, mut client) = (Instant::now(), pct.client()?);
        for number in done - step..done {
            if number % COMMANDS_A_CONNECTION == 0 {
                client = pct.client()?;
            }
            let (command, output, code) = command(number);
            let result = client.run(command)?;
            ensure!(result.output == output && result.exit_code == Some(code), "a wrong result: {result:?}");
        }
        let each = began.elapsed().as_secs_f64() * 1e3 / step as f64;
        drop(client);
        std::thread::sleep(SETTLE);
        let (memory, descriptors) = (server.private_mb(), server.descriptors());
        let of_server = [done.to_string(), figure(each), cell(memory), count(descriptors), count(server.threads())];
        rows.push([&of_server[..], &[cell(shell.private_mb()), count(shell.descriptors())]].concat());
        readings.push((memory, descriptors));
    }
    let head =
        ["Commands", "ms each", "Server's private MB", "Descriptors", "Threads", "Shell's private MB", "Descriptors"];
    report.table("Soak", &head, &rows);
    let (first, last, span) = (readings[0], readings[STEPS - 1], format!("from {step} to {} commands", step * STEPS));
    report.goal(&format!("Server's memory growth {span}"), Goal::AtMost(0.25), " MB", growth(first.0, last.0));
    report.goal(&format!("Descriptors gained {span}"), Goal::AtMost(0.0), "", growth(first.1, last.1));
    Ok(())
}

/// A command, its output and its code. Each has its own text, so that nothing can be kept just once.
fn command(number: usize) -> (String, String, i32) {
    match number % 100 {
        0 => (format!("expr {number} + 1"), format!("{}\n", number + 1), 0),
        1..10 => (format!("export STEP={number}; cd ."), String::new(), 0),
        10..30 => (format!("echo 'error {number}' >&2; false"), format!("error {number}\n"), 1),
        30..50 => (format!(r"printf '0%%\r\033[32m{number} done\033[m'"), format!("{number} done"), 0),
        _ => (format!("echo {number}"), format!("{number}\n"), 0),
    }
}
