//! Each measure has a file. A measure fails if pct gives a wrong result, while a missed goal is only reported.

mod aged;
mod capture;
mod crowd;
mod idle;
mod mcp;
pub mod round_trip;
mod soak;
mod stages;
mod timed_calls;

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::fixture::Fixture;
use crate::report::BenchReport;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Measure {
    /// `pct run 'cat FILE' > out` with and without `--pipe`, the limit of the terminal, `tee`, and the peers
    Capture,
    /// Each stage in memory, beside vt100
    Stages,
    /// `true`, through the command, the library and the peers, and the cost of a verdict
    RoundTrip,
    /// `execute_command`, beside host-terminal-mcp's
    Mcp,
    /// The memory and wake-ups of a server with nothing to do
    Idle,
    /// A session after 1 GB and 10,000 commands, beside a fresh one
    Aged,
    /// `list` with 200 sessions, and 8 sessions that flood at once
    Crowd,
    /// Memory and descriptors over 100,000 commands
    Soak,
}

/// How much work each measure does.
pub struct Scale {
    pub workload_bytes: usize,
    pub rounds: usize,
    /// How long each contender repeats a short call in one turn.
    pub turn: Duration,
    pub idle: Duration,
    pub aged_bytes: usize,
    pub aged_commands: usize,
    pub sessions: usize,
    pub soak_commands: usize,
}

impl Scale {
    pub const FULL: Self = Self {
        workload_bytes: 16_000_000,
        rounds: 5,
        turn: Duration::from_millis(80),
        idle: Duration::from_secs(10),
        aged_bytes: 1_000_000_000,
        aged_commands: 10_000,
        sessions: 200,
        soak_commands: 100_000,
    };
    pub const QUICK: Self = Self {
        workload_bytes: 200_000,
        rounds: 1,
        turn: Duration::from_millis(10),
        idle: Duration::from_millis(300),
        aged_bytes: 2_000_000,
        aged_commands: 50,
        sessions: 8,
        soak_commands: 200,
    };

    /// How many turns a short call gets. A machine's speed changes within seconds, so only many short turns give ratios
    /// that repeat.
    fn turns(&self) -> usize {
        self.rounds * 8
    }

    /// Repeats `call` for one turn, and at least once.
    fn repeat(&self, mut call: impl FnMut() -> Result<()>) -> Result<()> {
        let began = Instant::now();
        call()?;
        while began.elapsed() < self.turn {
            call()?;
        }
        Ok(())
    }
}

impl Measure {
    pub fn take(self, fixture: &Fixture, scale: &Scale, report: &mut BenchReport) -> Result<()> {
        let measure = match self {
            Self::Capture => capture::measure,
            Self::Stages => stages::measure,
            Self::RoundTrip => round_trip::measure,
            Self::Mcp => mcp::measure,
            Self::Idle => idle::measure,
            Self::Aged => aged::measure,
            Self::Crowd => crowd::measure,
            Self::Soak => soak::measure,
        };
        measure(fixture, scale, report)
    }
}

/// How much a reading grew.
fn growth(before: Option<f64>, after: Option<f64>) -> Option<f64> {
    Some(after? - before?)
}

/// One reading divided by another, if both were taken.
fn ratio(dividend: Option<f64>, divisor: Option<f64>) -> Option<f64> {
    Some(dividend? / divisor?)
}
