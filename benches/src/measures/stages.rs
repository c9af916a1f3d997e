//! The stages in memory, in the same run as everything else. `cargo bench --bench stages` has finer figures.

use std::hint::black_box;

use anyhow::Result;

use super::Plan;
use crate::lab::Lab;
use crate::report::{Goal, Report};
use crate::samples::{Samples, figure, megabytes_a_second, timed};
use crate::stage;
use crate::workload::Workload;

pub fn measure(_: &Lab, plan: &Plan, report: &mut Report) -> Result<()> {
    let mut rows = stage::ALL.map(|(name, _)| vec![name.to_owned()]);
    let mut lead = None;
    for workload in Workload::ALL {
        let input = workload.generate(plan.workload_bytes / 4).on_terminal();
        let mut speeds = stage::ALL.map(|(name, _)| (name, Samples::default()));
        for _ in 0..plan.rounds {
            for ((_, run), (_, speeds)) in stage::ALL.iter().zip(&mut speeds) {
                speeds.push(megabytes_a_second(input.len(), timed(|| Ok(black_box(run(black_box(&input)))))?.0));
            }
        }
        rows.iter_mut().zip(&speeds).for_each(|(row, (_, speeds))| row.push(figure(speeds.median())));
        let median = |wanted| speeds.iter().find(|(name, _)| *name == wanted).map(|(_, speeds)| speeds.median());
        if workload == Workload::Log {
            lead = median("redacted transcript").zip(median("vt100")).map(|(ours, theirs)| ours / theirs);
        }
    }
    report.table("Stages in memory, in MB/s", &[&[""][..], &Workload::ALL.map(Workload::name)].concat(), &rows);
    report.goal("Redacted transcript of a build log, against vt100", Goal::AtLeast(10.0), "x", lead);
    Ok(())
}
