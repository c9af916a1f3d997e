//! Carries the death of a caller to the other machine, for `--stop-with-caller`.
//!
//! No signal crosses a connection that has no terminal. So ssh is ended when the caller dies, and the remote end finds
//! that out by writing to it.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, Result};

use super::protocol;
use crate::exit::Exit;

const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);

/// Ends a process if this one dies while it lasts.
pub struct Watchdog(Child);

impl Watchdog {
    pub fn start(watched: &Child) -> Result<Self> {
        let mut shell = Command::new("sh");
        // Nothing is ever written to its input, which ends when this process does.
        shell.args(["-c", r#"read -r line; kill "$1""#, "pct-watchdog", &watched.id().to_string()]);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.spawn().map(Self).context("cannot start sh, which --stop-with-caller needs over --host")
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Err(cause) = self.0.kill().and_then(|()| self.0.wait()) {
            tracing::debug!("cannot end the watchdog: {cause}");
        }
    }
}

/// Makes the remote end exit once its connection is gone.
pub fn exit_with_connection() -> Result<()> {
    let heart = || {
        while io::stderr().write_all(protocol::HEARTBEAT).is_ok() {
            std::thread::sleep(HEARTBEAT_INTERVAL);
        }
        std::process::exit(Exit::BROKEN_PIPE.0)
    };
    std::thread::Builder::new().spawn(heart).context("cannot start a thread to watch the connection")?;
    Ok(())
}
