//! Whether a session gets slower or bigger with all that it has seen.

use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use super::Plan;
use super::round_trip::through;
use crate::contenders::{Contender, Pct};
use crate::lab::{Lab, run};
use crate::report::{Goal, Report, cell};
use crate::samples::{Samples, figure, megabytes_a_second, timed};
use crate::workload::Workload;

/// The lines that a call asks for.
const WANTED: usize = 100;
/// The fresh session has printed only this much.
const FRESH_BYTES: usize = 50_000;

/// A session whose first command after `true` printed `lines` some number of times.
struct Subject<'a> {
    pct: Pct<'a>,
    lines: Vec<&'a str>,
    repeats: usize,
}

pub fn measure(lab: &Lab, plan: &Plan, report: &mut Report) -> Result<()> {
    let [small, large] = [FRESH_BYTES, plan.workload_bytes].map(|bytes| Workload::Log.generate(bytes).text);
    let fresh = Subject { pct: Pct::start(lab)?, lines: small.split_inclusive('\n').collect(), repeats: 1 };
    run(&mut fresh.pct.command(&["run", &lab.cat(&small)?]))?;
    let repeats = plan.aged_bytes.div_ceil(large.len());
    let aged = Subject { pct: Pct::start(lab)?, lines: large.split_inclusive('\n').collect(), repeats };

    let (server, bytes) = (aged.pct.server(), large.len() * repeats);
    let mut flood = aged.pct.command(&["run", &format!("for _ in {{1..{repeats}}}; do {}; done", lab.cat(&large)?)]);
    let mut caller = flood.stdout(Stdio::piped()).spawn()?;
    let mut output = caller.stdout.take().context("no standard output")?;
    let (time, delivered) = timed(|| Ok(std::io::copy(&mut output, &mut std::io::sink())?))?;
    ensure!(caller.wait()?.success() && delivered == bytes as u64, "pct gave {delivered} of {bytes} bytes");
    let client = aged.pct.client()?;
    (0..plan.aged_commands).try_for_each(|_| through(&client).map(drop))?;

    let mut times: [[Samples; 3]; 2] = Default::default();
    for _ in 0..plan.rounds {
        for (subject, times) in [&fresh, &aged].into_iter().zip(&mut times) {
            plan.repeat(|| subject.call(times))?;
        }
    }
    let calls =
        [format!("`log --tail {WANTED}`, ms"), format!("`log --lines` of {WANTED}, ms"), "`run true`, ms".into()];
    let pairs = || times[0].iter().zip(&times[1]);
    let mut rows: Vec<_> = calls
        .into_iter()
        .zip(pairs())
        .map(|(call, (fresh, aged))| vec![call, fresh.to_string(), aged.to_string()])
        .collect();
    rows.push(vec!["Server's peak resident MB".into(), cell(fresh.pct.server().peak_mb()), cell(server.peak_mb())]);
    let (megabytes, speed) = (bytes / 1_000_000, figure(megabytes_a_second(bytes, time)));
    let after = format!("After {megabytes} MB (at {speed} MB/s) and {} commands", plan.aged_commands);
    report.table("A session with a past", &["", "Fresh", &after], &rows);
    report.goal(&format!("Peak server memory over {megabytes} MB"), Goal::AtMost(16.0), " MB", server.peak_mb());
    let worst = pairs().map(|(fresh, aged)| aged.median() / fresh.median()).reduce(f64::max);
    report.goal("Worst call's time in that session, against a fresh one", Goal::AtMost(2.0), "x", worst);
    Ok(())
}

impl Subject<'_> {
    fn call(&self, times: &mut [Samples; 3]) -> Result<()> {
        let total = self.lines.len() * self.repeats;
        let text = |from: usize| (from..from + WANTED).map(|line| self.lines[line % self.lines.len()]).collect();
        // The distance to the checkpoint before a line varies, so the line does too.
        let middle = total / 4 + times[1].count() * 7919 % (total / 2);
        let (tail, lines) = (WANTED.to_string(), format!("{}:{}", middle + 1, middle + WANTED));
        let calls: [(&[&str], String); 3] = [
            (&["log", "2", "--tail", &tail], text(total - WANTED)),
            (&["log", "2", "--lines", &lines], text(middle)),
            (&["run", "true"], String::new()),
        ];
        for ((arguments, expected), times) in calls.into_iter().zip(times) {
            let mut command = self.pct.command(arguments);
            let (time, output) = timed(|| run(&mut command))?;
            ensure!(output == expected, "pct {arguments:?} gave other lines");
            times.push_milliseconds(time);
        }
        Ok(())
    }
}
