//! Many sessions at once.

use std::fs::{self, File};
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use super::Plan;
use crate::contenders::Pct;
use crate::lab::{Lab, run};
use crate::report::{Goal, Report};
use crate::samples::{Samples, figure, megabytes_a_second, timed};
use crate::workload::Workload;

const FLOODERS: usize = 8;

pub fn measure(lab: &Lab, plan: &Plan, report: &mut Report) -> Result<()> {
    let (mut sessions, mut rows, mut costs) = (Vec::new(), Vec::new(), Vec::new());
    for wanted in [8, 4, 2, 1].map(|part| plan.sessions / part) {
        while sessions.len() < wanted {
            sessions.push(Pct::start(lab)?);
        }
        let mut times = Samples::default();
        plan.repeat(|| {
            let (time, list) = timed(|| run(lab.command(&lab.pct).args(["list", "--json"])))?;
            ensure!(serde_json::from_str::<Vec<Value>>(&list)?.len() == wanted, "`list` does not show {wanted}");
            times.push_milliseconds(time);
            Ok(())
        })?;
        let cost = times.median() / wanted as f64;
        rows.push(vec![wanted.to_string(), times.to_string(), figure(cost)]);
        costs.push(cost);
    }
    report.table("`pct list`", &["Sessions", "ms", "ms a session"], &rows);
    let what = format!("`list`'s cost a session with {}, against {}", plan.sessions, plan.sessions / 4);
    report.goal(&what, Goal::AtMost(1.25), "x", Some(costs[3] / costs[1]));
    sessions.truncate(FLOODERS);
    flood(lab, plan, &sessions, report)
}

fn flood(lab: &Lab, plan: &Plan, sessions: &[Pct<'_>], report: &mut Report) -> Result<()> {
    let sample = Workload::Log.generate(plan.workload_bytes);
    let (cat, bytes) = (lab.cat(&sample.printed)?, sample.printed.len());
    let [mut together, mut slowest, mut fastest, mut shares] = <[Samples; 4]>::default();
    for _ in 0..plan.rounds {
        let files: Vec<_> = sessions.iter().map(|_| lab.home().join(lab.fresh("flood"))).collect();
        let mut commands: Vec<Command> = sessions.iter().map(|session| session.command(&["run", &cat])).collect();
        for (command, file) in commands.iter_mut().zip(&files) {
            command.stdout(File::create(file)?);
        }
        let (time, speeds) = timed(|| {
            std::thread::scope(|scope| {
                let callers: Vec<_> =
                    commands.iter_mut().map(|command| scope.spawn(|| timed(|| run(command)))).collect();
                let times =
                    callers.into_iter().map(|caller| caller.join().map_err(|_| anyhow!("a caller panicked"))?);
                times.map(|time| Ok(megabytes_a_second(bytes, time?.0))).collect::<Result<Vec<f64>>>()
            })
        })?;
        for file in files {
            ensure!(fs::read(&file)? == sample.text.as_bytes(), "a flooding session's output differs");
            fs::remove_file(file)?;
        }
        let (least, most) =
            speeds.iter().fold((f64::MAX, 0.0), |(least, most), speed| (speed.min(least), speed.max(most)));
        together.push(megabytes_a_second(bytes * sessions.len(), time));
        slowest.push(least);
        fastest.push(most);
        shares.push(least / most * 100.0);
    }
    let row = [together, slowest, fastest].map(|speeds| speeds.to_string()).to_vec();
    report.table(
        &format!("{FLOODERS} sessions that flood at once, in MB/s"),
        &["Together", "Slowest", "Fastest"],
        &[row],
    );
    report.goal("Slowest flooding session, of the fastest", Goal::AtLeast(50.0), "%", Some(shares.median()));
    Ok(())
}
