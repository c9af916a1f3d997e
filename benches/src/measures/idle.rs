//! What a server costs while nothing happens.

use std::time::Duration;

use anyhow::Result;

use super::{Scale, growth};
use crate::contenders::{self, Contender, Pct};
use crate::fixture::Fixture;
use crate::report::{BenchReport, Goal, count_cell, number_cell};
use crate::sys::MeasuredProcess;
use crate::workload::Workload;

/// Time for the last prompt to be drawn.
const SETTLE: Duration = Duration::from_millis(500);

/// A server that is watched for a while.
struct IdleServer {
    name: String,
    process: MeasuredProcess,
    switches_before: Option<f64>,
    wake_ups: Option<f64>,
}

impl IdleServer {
    fn new(contender: &dyn Contender, suffix: &str) -> Self {
        let name = format!("{}{suffix}", contender.name());
        Self { name, process: contender.server(), switches_before: None, wake_ups: None }
    }

    fn cells(&self) -> Vec<String> {
        let private = number_cell(self.process.private_mb());
        let resident = number_cell(self.process.resident_mb());
        vec![self.name.clone(), private, resident, count_cell(self.wake_ups)]
    }
}

pub fn measure(fixture: &Fixture, scale: &Scale, report: &mut BenchReport) -> Result<()> {
    let flood = fixture.cat_command(&Workload::Log.generate(scale.workload_bytes).printed)?;
    let mut sessions = vec![(Pct::start(fixture)?, Pct::start(fixture)?)];
    sessions.extend(Pct::start_baseline(fixture)?.zip(Pct::start_baseline(fixture)?));
    let piped = Pct::start(fixture)?;
    let peers = contenders::peers(fixture)?;

    let mut servers = Vec::new();
    for (fresh, flooded) in &mut sessions {
        flooded.capture(&flood)?;
        servers.push(IdleServer::new(fresh, ""));
        servers.push(IdleServer::new(flooded, ", after a flood"));
    }
    piped.capture_with(&["run", "--pipe", &flood])?;
    servers.insert(2, IdleServer::new(&piped, ", after a flood through pipes"));
    let pct_count = servers.len();
    servers.extend(peers.iter().map(|peer| IdleServer::new(peer.as_ref(), "")));
    count_wake_ups(&mut servers, scale.idle);

    let head = ["", "Private MB", "Resident MB", &format!("Wake-ups in {:?}", scale.idle)];
    let rows: Vec<_> = servers.iter().map(IdleServer::cells).collect();
    report.table("An idle server", &head, &rows);

    let (own, baseline) = servers[..pct_count].split_at(3);
    for server in own {
        let what = format!("Private memory of an idle {}", server.name);
        report.goal(&what, Goal::AtMost(1.0), " MB", server.process.private_mb());
    }
    report.goal("Idle server's wake-ups", Goal::AtMost(0.0), "", own.iter().map(|server| server.wake_ups).sum());
    for (own, baseline) in own.iter().zip(baseline) {
        let what = format!("Idle {}, private MB", own.name);
        report.beside_baseline(&what, own.process.private_mb(), baseline.process.private_mb());
        let what = format!("Idle {}, resident MB", own.name);
        report.beside_baseline(&what, own.process.resident_mb(), baseline.process.resident_mb());
    }
    Ok(())
}

/// Watches all of the servers over the same stretch of time.
fn count_wake_ups(servers: &mut [IdleServer], duration: Duration) {
    std::thread::sleep(SETTLE);
    for server in &mut *servers {
        server.switches_before = server.process.voluntary_switches();
    }
    std::thread::sleep(duration);
    for server in servers {
        // A thread that ends takes its count along, and the difference then means nothing.
        let switches = growth(server.switches_before, server.process.voluntary_switches());
        server.wake_ups = switches.filter(|&switches| switches >= 0.0);
    }
}
