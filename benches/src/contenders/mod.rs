//! The programs that are measured. Each has one bash at 120x40, and is driven in its fastest complete way.

mod dialogue;
mod limit;
mod mcp;
mod pairmux;
mod pct;
mod raw_log;
mod screen;
mod shell_use;
mod tmux;

pub use limit::read_and_discard;
pub use mcp::McpServer;
pub use pct::Pct;

use std::time::Duration;

use anyhow::Result;

use crate::lab::{Lab, in_path};
use crate::sys::Process;

/// How the name of each tmux starts.
pub const TMUX: &str = "tmux";

pub struct Capture {
    /// From asking for the command until all of its output could be read.
    pub time: Duration,
    pub bytes: Vec<u8>,
}

pub trait Contender {
    fn name(&self) -> &str;

    /// The process that reads the terminal.
    fn server(&self) -> Process;

    /// Runs a command that prints nothing, and learns that it has ended.
    fn round_trip(&mut self) -> Result<Duration>;

    fn capture(&mut self, command: &str) -> Result<Capture>;
}

/// Starts every peer that is installed.
pub fn peers(lab: &Lab) -> Result<Vec<Box<dyn Contender + '_>>> {
    let mut peers: Vec<Box<dyn Contender>> = Vec::new();
    // The newest release is not the fastest at everything, so the system's is measured too.
    let mut programs: Vec<_> =
        lab.peer(TMUX).map(|found| [Some(found), in_path(TMUX)]).into_iter().flatten().flatten().collect();
    programs.dedup();
    for program in programs {
        peers.push(Box::new(tmux::Tmux::start(lab, program)?));
    }
    if let Some(program) = lab.peer("screen") {
        peers.push(Box::new(screen::Screen::start(lab, program)?));
    }
    if let Some(program) = lab.peer("pairmux") {
        peers.push(Box::new(pairmux::Pairmux::start(lab, program)?));
    }
    match lab.installed("shell-use", "python") {
        Some(python) => peers.push(Box::new(shell_use::ShellUse::start(lab, &python)?)),
        None => lab.note_missing("shell-use"),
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
