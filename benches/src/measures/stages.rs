//! The stages in memory, in the same run as everything else. `cargo bench --bench stages` has finer figures.

use std::collections::BTreeMap;
use std::hint::black_box;

use anyhow::Result;

use super::Scale;
use crate::fixture::Fixture;
use crate::report::{BenchReport, Goal};
use crate::samples::{Samples, format_number, megabytes_per_second, time_of};
use crate::stage;
use crate::workload::Workload;

pub fn measure(_: &Fixture, scale: &Scale, report: &mut BenchReport) -> Result<()> {
    let mut rows = stage::ALL.map(|(name, _)| vec![name.to_owned()]);
    let mut lead = None;
    for workload in Workload::ALL {
        let input = workload.generate(scale.workload_bytes / 4).on_terminal();
        let mut speeds: BTreeMap<&str, Samples> = BTreeMap::new();
        for _ in 0..scale.rounds {
            for (name, run) in stage::ALL {
                let time = time_of(|| Ok(black_box(run(black_box(&input)))))?;
                speeds.entry(name).or_default().push(megabytes_per_second(input.len(), time));
            }
        }
        for (row, (name, _)) in rows.iter_mut().zip(stage::ALL) {
            row.push(format_number(speeds[name].median()));
        }
        if workload == Workload::Log {
            lead = Some(speeds["redacted transcript"].median() / speeds["vt100"].median());
        }
    }
    let head = [&[""][..], &Workload::ALL.map(Workload::name)].concat();
    report.table("Stages in memory, in MB/s", &head, &rows);
    report.goal("Redacted transcript of a build log, against vt100", Goal::AtLeast(10.0), "x", lead);
    Ok(())
}
