//! The programs that are measured. Each has one bash at 120x40, and is driven in its fastest complete way.

mod gnu_screen;
mod json_process;
mod limit;
mod mcp;
mod pairmux;
mod pct;
mod raw_log;
mod shell_use;
mod tee;
mod tmux;

pub use limit::read_and_discard;
pub use mcp::McpServer;
pub use pct::Pct;
pub use tee::through_tee;

use std::time::Duration;

use anyhow::Result;

use crate::fixture::{Fixture, find_in_path};
use crate::sys::MeasuredProcess;

/// The name of GNU screen in a report.
pub const GNU_SCREEN: &str = "GNU screen";
/// The program, and also the start of the name of each version of it in a report.
pub const TMUX: &str = "tmux";

pub struct Capture {
    /// From asking for the command until all of its output could be read.
    pub time: Duration,
    pub bytes: Vec<u8>,
}

pub trait Contender {
    fn name(&self) -> &str;

    /// The process that reads the terminal.
    fn server(&self) -> MeasuredProcess;

    /// Runs a command that prints nothing, and learns that it has ended.
    fn round_trip(&mut self) -> Result<Duration>;

    fn capture(&mut self, command: &str) -> Result<Capture>;
}

/// Starts every peer that is installed.
pub fn peers(fixture: &Fixture) -> Result<Vec<Box<dyn Contender + '_>>> {
    let mut peers: Vec<Box<dyn Contender>> = Vec::new();
    if let Some(newest) = fixture.peer(TMUX) {
        // The newest release is not the fastest at everything, so the system's is measured too.
        let system = find_in_path(TMUX).filter(|system| *system != newest);
        peers.push(Box::new(tmux::Tmux::start(fixture, newest)?));
        if let Some(system) = system {
            peers.push(Box::new(tmux::Tmux::start(fixture, system)?));
        }
    }
    if let Some(program) = fixture.peer("screen") {
        peers.push(Box::new(gnu_screen::GnuScreen::start(fixture, program)?));
    }
    if let Some(program) = fixture.peer("pairmux") {
        peers.push(Box::new(pairmux::Pairmux::start(fixture, program)?));
    }
    match fixture.installed("shell-use", "python") {
        Some(python) => peers.push(Box::new(shell_use::ShellUse::start(fixture, &python)?)),
        None => fixture.note_missing("shell-use"),
    }
    for peer in &mut peers {
        peer.round_trip()?;
    }
    Ok(peers)
}

/// A path as one word for a shell.
fn quoted(path: &std::path::Path) -> String {
    pct_pty::Dialect::Bash.join(&[path.to_string_lossy()])
}
