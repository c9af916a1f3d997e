//! `execute_command` over MCP. Both servers are in the mode that allows everything but what is blocked.

use anyhow::{Result, ensure};

use super::Plan;
use crate::contenders::McpServer;
use crate::lab::{Cleanup, Lab};
use crate::report::{Goal, Report};
use crate::samples::{Samples, timed};

const PEER: &str = "host-terminal-mcp";

pub fn measure(lab: &Lab, plan: &Plan, report: &mut Report) -> Result<()> {
    let _cleanup = Cleanup::new(lab.command(&lab.pct).args(["kill", "--all"]))?;
    let mode = ["--mode", "allow_all"];
    let mut servers = vec![("pct", McpServer::start(lab.command(&lab.pct).arg("mcp").args(mode))?, Samples::default())];
    if let Some(program) = lab.peer(PEER) {
        lab.note_package(PEER);
        servers.push((PEER, McpServer::start(lab.command(program).args(mode))?, Samples::default()));
    }
    for (name, server, _) in &mut servers {
        let answer = server.execute("expr 1234 + 4321")?;
        ensure!(answer.contains("5555"), "{name} runs nothing: {answer}");
    }
    for _ in 0..plan.rounds {
        for (_, server, times) in &mut servers {
            plan.repeat(|| timed(|| server.execute("true")).map(|(time, _)| times.push_milliseconds(time)))?;
        }
    }
    let rows = servers.iter().map(|(name, _, times)| vec![name.to_string(), times.to_string()]);
    report.table("`execute_command` of `true`, in ms", &["", "Time"], &Vec::from_iter(rows));
    let lead = servers.get(1).map(|peer| peer.2.median() / servers[0].2.median());
    report.goal("host-terminal-mcp's `execute_command`, against pct's", Goal::AtLeast(4.0), "x", lead);
    Ok(())
}
