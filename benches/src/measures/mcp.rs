//! `execute_command` over MCP. Every server is in the mode that allows all but what is blocked.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::timed_calls::TimedCalls;
use super::{Scale, ratio};
use crate::contenders::McpServer;
use crate::fixture::{BASELINE, Cleanup, Fixture, PCT};
use crate::report::{BenchReport, Goal};
use crate::samples::time_of;

const PEER: &str = "host-terminal-mcp";

pub fn measure(fixture: &Fixture, scale: &Scale, report: &mut BenchReport) -> Result<()> {
    let mut cleanups = Vec::new();
    let mut calls = TimedCalls::default();
    for binary in std::iter::once(&fixture.pct).chain(&fixture.baseline) {
        cleanups.push(Cleanup::new(fixture.pct_command(binary).args(["kill", "--all"]))?);
        calls.add(binary.name, start(binary.name, fixture.pct_command(binary).arg("mcp"))?);
    }
    if let Some(program) = fixture.peer(PEER) {
        fixture.note_package(PEER);
        calls.add(PEER, start(PEER, &mut fixture.command(program))?);
    }
    calls.run(scale)?;

    report.table("`execute_command` of `true`, in ms", &["", "Time"], &calls.rows());
    let lead = ratio(calls.median(PEER), calls.median(PCT));
    report.goal("host-terminal-mcp's `execute_command`, against pct's", Goal::AtLeast(4.0), "x", lead);
    report.beside_baseline("`execute_command` of `true`, ms", calls.median(PCT), calls.median(BASELINE));
    Ok(())
}

/// Starts a server, checks that it really runs commands, and returns the call to be timed.
fn start(name: &str, command: &mut Command) -> Result<impl FnMut() -> Result<Duration> + use<>> {
    let mut server = McpServer::start(command.args(["--mode", "allow_all"]))?;
    let answer = server.execute("expr 1234 + 4321")?;
    ensure!(answer.contains("5555"), "{name} runs nothing: {answer}");
    Ok(move || time_of(|| server.execute("true")))
}
