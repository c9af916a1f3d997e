//! What pct's two benchmarks are made of.

mod chart;
mod contenders;
mod lab;
mod measures;
mod report;
mod samples;
pub mod stage;
mod sys;
mod workload;

pub use measures::round_trip::{SCRIPTS, default_policy};
pub use workload::{Sample, Workload};

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use lab::Lab;
use measures::{Measure, Plan};
use report::Report;

/// Measures pct beside the limit of the terminal and every installed peer
#[derive(clap::Parser)]
#[command(bin_name = "cargo bench --bench compare --")]
pub struct Arguments {
    /// What to measure [default: all]
    measures: Vec<Measure>,
    /// Tiny inputs: shows that the benchmark works, and nothing about speed
    #[arg(long)]
    quick: bool,
    /// The size of each capture workload
    #[arg(long, value_name = "MB")]
    megabytes: Option<usize>,
    /// How often everything takes its turn
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,
    /// Measure this pct, and build none
    #[arg(long, value_name = "FILE")]
    pct: Option<PathBuf>,
    /// Where install-peers.sh put the peers [default: target/peers]
    #[arg(long, value_name = "DIR")]
    peers: Option<PathBuf>,
    /// Leave the peers out
    #[arg(long, conflicts_with = "peers")]
    alone: bool,
    /// Where report.md and capture.svg go [default: target/compare]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Added by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

/// Takes the measures, prints the report, and writes it with the chart. `scratch` is cargo's `target/tmp`.
pub fn compare(arguments: &Arguments, scratch: &Path) -> Result<()> {
    let target = scratch.parent().context("cargo's scratch folder has no parent")?;
    // cargo runs a benchmark in its package's folder, and paths are meant from the workspace's.
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let place = |given: &Option<PathBuf>, usual| given.as_ref().map_or(target.join(usual), |path| root.join(path));
    if arguments.pct.is_none() {
        let mut build = Command::new(env!("CARGO"));
        ensure!(build.args(["build", "--release", "--bin", "pct"]).current_dir(&root).status()?.success(), "no pct");
    }
    let peers = (!arguments.alone).then(|| place(&arguments.peers, "peers"));
    let lab = Lab::new(place(&arguments.pct, "release/pct"), peers)?;

    let mut plan = if arguments.quick { Plan::QUICK } else { Plan::FULL };
    plan.workload_bytes = arguments.megabytes.map_or(plan.workload_bytes, |megabytes| megabytes * 1_000_000);
    plan.rounds = arguments.rounds.map_or(plan.rounds, usize::from);
    let mut report = Report::default();
    let load = sys::load();
    for measure in if arguments.measures.is_empty() { Measure::value_variants() } else { &arguments.measures } {
        let began = Instant::now();
        measure.take(&lab, &plan, &mut report).with_context(|| format!("cannot measure {measure:?}"))?;
        eprintln!("{measure:?} took {:.0?}", began.elapsed());
    }

    let text = report.markdown(&format!("{}; load {load} at the start.\n\n{}.", sys::machine(), lab.versions()));
    print!("{text}");
    let out = place(&arguments.out, "compare");
    fs::create_dir_all(&out)?;
    fs::write(out.join("report.md"), text)?;
    report.chart.map(|chart| fs::write(out.join("capture.svg"), chart)).transpose()?;
    eprintln!("written to {}", out.display());
    Ok(())
}
