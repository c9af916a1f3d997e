//! The options of a command whose streams are pipes.

use std::io::{self, IsTerminal};

use pct_pty::{Pipes, system};

use super::CommandArg;

#[derive(Debug, Default, clap::Args)]
pub struct PipeFlags {
    /// Give it pipes: stdin is forwarded, and stdout and stderr come apart and byte for byte
    #[arg(long, conflicts_with = "inside")]
    pub pipe: bool,
    /// With --pipe, mask secrets in stdout and stderr too
    #[arg(long, requires = "pipe", conflicts_with = "no_redact")]
    redact: bool,
    /// With --pipe, stop the command if this call is killed
    #[arg(long, requires = "pipe")]
    pub stop_with_caller: bool,
}

impl PipeFlags {
    /// `--pipe` or nothing.
    pub fn bare(pipe: bool) -> Self {
        Self { pipe, ..Self::default() }
    }

    pub fn pipes(&self, command: &CommandArg) -> Pipes {
        let has_input = !command.is_from_stdin() && !io::stdin().is_terminal() && !system::is_stdin_null();
        Pipes::new().stdin(has_input).redact(self.redact).stop_with_caller(self.stop_with_caller)
    }
}
