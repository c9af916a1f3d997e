//! Capture throughput. Everyone takes turns at each workload, so that a slow minute of the machine hits all alike.

use anyhow::{Result, ensure};

use super::{Plan, growth};
use crate::chart::{self, Bar, Panel};
use crate::contenders::{self, Contender, Pct, TMUX, read_and_discard};
use crate::lab::Lab;
use crate::report::{Goal, Report, cell};
use crate::samples::{Samples, geometric_mean, megabytes_a_second};
use crate::sys::{self, Process};
use crate::workload::{Sample, Workload};

/// The limit and pct are done several times sooner than a peer, so their times are noisier and they go more often.
const TURNS: usize = 3;

struct Row {
    name: String,
    /// By workload. Missing once a capture was incomplete.
    speeds: [Option<Samples>; Workload::ALL.len()],
    /// Over the headline's workloads.
    megabytes: f64,
    server_ms: Option<f64>,
    caller_ms: Option<f64>,
}

struct Input {
    index: usize,
    sample: Sample,
    command: String,
}

struct Results {
    limit: Row,
    pct: Row,
    unredacted: Row,
    peers: Vec<Row>,
}

pub fn measure(lab: &Lab, plan: &Plan, report: &mut Report) -> Result<()> {
    let (pct, mut peers) = (Pct::start(lab)?, contenders::peers(lab)?);
    let mut results = Results {
        limit: Row::new("PTY limit"),
        pct: Row::new("pct"),
        unredacted: Row::new("pct --no-redact"),
        peers: peers.iter().map(|peer| Row::new(peer.name())).collect(),
    };
    for (index, workload) in Workload::ALL.into_iter().enumerate() {
        eprintln!("capturing {}", workload.name());
        let sample = workload.generate(plan.workload_bytes);
        let (on_terminal, input) =
            (sample.on_terminal().len(), Input { index, command: lab.cat(&sample.printed)?, sample });
        for _ in 0..plan.rounds {
            for _ in 0..TURNS {
                results.limit.record(&input, None, || read_and_discard(lab, &input.command, on_terminal).map(Some))?;
                for (row, flags) in [(&mut results.pct, &[][..]), (&mut results.unredacted, &["--no-redact"])] {
                    row.record(&input, Some(pct.server()), || {
                        let capture = pct.capture_with(&[&["run"], flags, &[&input.command]].concat())?;
                        ensure!(capture.bytes == input.sample.text.as_bytes(), "pct's {} differs", workload.name());
                        Ok(Some(capture.time))
                    })?;
                }
            }
            for (row, peer) in results.peers.iter_mut().zip(&mut peers) {
                row.record(&input, Some(peer.server()), || {
                    let capture = peer.capture(&input.command)?;
                    Ok(input.sample.is_within(&capture.bytes).then_some(capture.time))
                })?;
            }
        }
    }
    results.tabulate(plan, report);
    results.judge(report);
    report.chart = Some(results.chart());
    Ok(())
}

impl Row {
    fn new(name: &str) -> Self {
        let speeds = std::array::from_fn(|_| Some(Samples::default()));
        Self { name: name.into(), speeds, megabytes: 0.0, server_ms: Some(0.0), caller_ms: Some(0.0) }
    }

    /// `capture` gives its time if it was complete.
    fn record(
        &mut self,
        input: &Input,
        server: Option<Process>,
        capture: impl FnOnce() -> Result<Option<std::time::Duration>>,
    ) -> Result<()> {
        let cpu = || (server.and_then(Process::cpu_ms), Process(std::process::id()).children_cpu_ms());
        let (before, time, after) = (cpu(), capture()?, cpu());
        let bytes = input.sample.printed.len();
        match (time, &mut self.speeds[input.index]) {
            (Some(time), Some(speeds)) => speeds.push(megabytes_a_second(bytes, time)),
            (_, speeds) => *speeds = None,
        }
        if input.index < Workload::HEADLINE {
            let add = |sum: Option<f64>, before, after| Some(sum? + growth(before, after)?);
            self.megabytes += bytes as f64 / 1e6;
            self.server_ms = add(self.server_ms, before.0, after.0);
            self.caller_ms = add(self.caller_ms, before.1, after.1).filter(|_| server.is_some());
        }
        Ok(())
    }

    fn median(&self, index: usize) -> Option<f64> {
        self.speeds[index].as_ref().map(Samples::median)
    }

    fn headline(&self) -> Option<f64> {
        let medians: Option<Vec<f64>> = (0..Workload::HEADLINE).map(|index| self.median(index)).collect();
        Some(geometric_mean(medians?.into_iter()))
    }

    fn a_megabyte(&self, milliseconds: Option<f64>) -> Option<f64> {
        Some(milliseconds? / self.megabytes)
    }
}

impl Results {
    fn tabulate(&self, plan: &Plan, report: &mut Report) {
        let rows = || [&self.limit, &self.pct, &self.unredacted].into_iter().chain(&self.peers);
        let speeds = rows().map(|row| {
            let speeds =
                row.speeds.iter().map(|speeds| speeds.as_ref().map_or("lost output".into(), Samples::to_string));
            [row.name.clone(), cell(row.headline())].into_iter().chain(speeds).collect()
        });
        let head = [&["", "Mean of the first four"][..], &Workload::ALL.map(Workload::name)].concat();
        let title = format!("Capture of {} MB, in MB/s", plan.workload_bytes as f64 / 1e6);
        report.table(&title, &head, &Vec::from_iter(speeds));
        let cpu = |row: &Row| {
            vec![row.name.clone(), cell(row.a_megabyte(row.server_ms)), cell(row.a_megabyte(row.caller_ms))]
        };
        let title = "Processor time over the first four workloads, in ms a MB";
        report.table(title, &["", "Server", "Caller"], &Vec::from_iter(rows().skip(1).map(cpu)));
    }

    fn judge(&self, report: &mut Report) {
        let ratio = |a: Option<f64>, b: Option<f64>| Some(a? / b?);
        let (ours, tmux) = (self.pct.headline(), || self.peers.iter().filter(|row| row.name.starts_with(TMUX)));
        let share = ratio(ours, self.limit.headline()).map(|share| share * 100.0);
        report.goal("Capture, of the PTY limit", Goal::AtLeast(90.0), "%", share);
        report.goal(
            "Capture, against tmux",
            Goal::AtLeast(4.0),
            "x",
            ratio(ours, tmux().filter_map(Row::headline).reduce(f64::max)),
        );
        let leads = self.peers.iter().flat_map(|peer| {
            (0..Workload::ALL.len()).filter_map(|index| ratio(self.pct.median(index), peer.median(index)))
        });
        report.goal("Smallest lead over a peer in any workload", Goal::AtLeast(1.0), "x", leads.reduce(f64::min));
        let cpu = |row: &Row| row.a_megabyte(row.server_ms);
        let (ours_ms, tmux_ms) = (cpu(&self.pct), tmux().filter_map(cpu).reduce(f64::min));
        report.goal("tmux's server CPU a megabyte, against pct's", Goal::AtLeast(8.0), "x", ratio(tmux_ms, ours_ms));
        let cost = ratio(ours, self.unredacted.headline()).map(|share| (1.0 - share) * 100.0);
        report.goal("Capture throughput lost to redaction", Goal::AtMost(10.0), "%", cost);
    }

    fn chart(&self) -> String {
        let peers = self.peers.iter().map(|row| (row, "#8c959f"));
        let rows: Vec<_> = [(&self.limit, "#d1d9e0"), (&self.pct, "#2f81f7")].into_iter().chain(peers).collect();
        let panel = |(index, workload): (usize, Workload)| {
            let bar =
                |&(row, colour): &(&Row, _)| Bar { label: row.name.clone(), colour, speeds: row.speeds[index].clone() };
            Panel { title: workload.name(), bars: rows.iter().map(bar).collect() }
        };
        let caption = format!("Medians and quartiles on {}. The PTY limit only reads and discards.", sys::machine());
        chart::draw(&caption, &Vec::from_iter(Workload::ALL.into_iter().enumerate().map(panel)))
    }
}
