//! What a server costs while nothing happens.

use std::time::Duration;

use anyhow::Result;

use super::{Plan, growth};
use crate::contenders::{self, Contender, Pct};
use crate::lab::Lab;
use crate::report::{Goal, Report, cell, count};
use crate::sys::Process;
use crate::workload::Workload;

/// Time for the last prompt to be drawn.
const SETTLE: Duration = Duration::from_millis(500);

pub fn measure(lab: &Lab, plan: &Plan, report: &mut Report) -> Result<()> {
    let (fresh, mut used, peers) = (Pct::start(lab)?, Pct::start(lab)?, contenders::peers(lab)?);
    used.capture(&lab.cat(&Workload::Log.generate(plan.workload_bytes).printed)?)?;
    let mut servers = vec![("pct", fresh.server()), ("pct, after a flood", used.server())];
    servers.extend(peers.iter().map(|peer| (peer.name(), peer.server())));

    std::thread::sleep(SETTLE);
    let before: Vec<_> = servers.iter().map(|(_, server)| server.sleeps()).collect();
    std::thread::sleep(plan.idle);
    // The count of a thread that has ended is gone, which makes the sum useless.
    let since = |before, server: &Process| growth(before, server.sleeps()).filter(|&wakes| wakes >= 0.0);
    let wakes: Vec<_> = servers.iter().zip(before).map(|((_, server), before)| since(before, server)).collect();
    let rows = servers.iter().zip(&wakes).map(|((name, server), &wakes)| {
        vec![name.to_string(), cell(server.private_mb()), cell(server.resident_mb()), count(wakes)]
    });
    let head = ["", "Private MB", "Resident MB", &format!("Wake-ups in {:?}", plan.idle)];
    report.table("An idle server", &head, &Vec::from_iter(rows));
    report.goal("Idle server's private memory", Goal::AtMost(1.0), " MB", fresh.server().private_mb());
    report.goal("Idle server's wake-ups", Goal::AtMost(0.0), "", wakes[..2].iter().copied().sum());
    Ok(())
}
