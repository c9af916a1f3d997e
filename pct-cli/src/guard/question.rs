//! What a person is asked to approve, and how it is put to them.

use std::path::PathBuf;

use pct_core::output::printable;
use pct_pty::Error;
use pct_pty::config::Mode;
use serde::{Deserialize, Serialize};

/// A person is always shown the whole command, so there is a limit to what they are asked about.
const LONGEST_COMMAND: usize = 64 << 10;
/// The lines and bytes that fit on a small screen.
const SHORT: (usize, usize) = (10, 400);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Run { command: String, directory: PathBuf },
    Loosen { mode: Mode, persist: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    No,
    Yes,
    ForGood,
}

impl Question {
    pub fn run(command: &str, directory: PathBuf) -> Result<Self, Error> {
        let (what, hint) = ("a command that needs approval", "split it into parts that a person can read");
        pct_core::limits::check(what, command.len(), LONGEST_COMMAND, hint)?;
        Ok(Self::Run { command: command.into(), directory })
    }

    /// The question with nothing invisible in it. Each line of a command is marked, so that none passes for pct's own.
    pub fn shown(&self) -> String {
        match self {
            Self::Run { command, directory } => {
                let lines: Vec<_> = command.split('\n').map(|line| format!("  > {}", printable(line))).collect();
                let size = if lines.len() > 1 { format!(" of {} lines", lines.len()) } else { String::new() };
                let directory = directory.to_string_lossy();
                let mut shown = format!("Run this command{size} in {}?\n\n{}", printable(&directory), lines.join("\n"));
                // Padding could push the part that matters, and the heading too, off the screen.
                if lines.len() > SHORT.0 || command.len() > SHORT.1 {
                    let (lines, bytes) = (lines.len(), command.len());
                    shown +=
                        &format!("\n\nThis command is long (lines: {lines}, bytes: {bytes}). Read it from the top.");
                }
                shown
            }
            Self::Loosen { mode, persist } => {
                let scope = if *persist { "in the config file, for good" } else { "for this connection" };
                let effect = match mode {
                    Mode::AllowAll => "Every command that is not blocked will run without asking you.",
                    Mode::Ask | Mode::Allowlist => "You will be asked about commands that are not on the allow list.",
                };
                format!("Loosen the permission mode to {mode}, {scope}?\n\n{effect}")
            }
        }
    }
}
