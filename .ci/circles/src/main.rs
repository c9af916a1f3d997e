//! Fails if the top-level modules of a crate import each other in a circle.
//!
//! Each argument is the root file of a crate. All of its code counts, whatever its `cfg`, and so do its unit tests.

mod graph;
mod paths;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::graph::Graph;

fn main() -> Result<ExitCode> {
    let root_files: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    ensure!(!root_files.is_empty(), "usage: pct-circles CRATE/src/lib.rs...");

    let mut exit_code = ExitCode::SUCCESS;
    for root_file in &root_files {
        if report_circles(root_file)? > 0 {
            exit_code = ExitCode::FAILURE;
        }
    }
    Ok(exit_code)
}

/// Prints the circles of one crate, and returns how many it printed.
fn report_circles(root_file: &Path) -> Result<usize> {
    let graph = Graph::new(&paths::read_crate(root_file)?)?;
    let circles = graph.circles();
    if circles.is_empty() {
        println!("{}: no circle", root_file.display());
    }
    for circle in &circles {
        println!("{}: circle {} -> {}", root_file.display(), circle.join(" -> "), circle[0]);
        let successors = circle.iter().cycle().skip(1);
        for (from, to) in circle.iter().zip(successors) {
            println!("  {from} -> {to}: {}", graph.locations(from, to).join(", "));
        }
    }
    Ok(circles.len())
}
