//! Keeps a shell in the background, served by this very program, so that its users need no `pct`.
//!
//! `host-sessions COMMAND` runs a command in that shell. Without a command, it ends the shell.

use std::error::Error;
use std::process::ExitCode;

use pct_pty::{Options, Selector, Sessions};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    // pct starts this program again to be the server, and the call returns only when that session has ended.
    if let Some(code) = pct_pty::serve_if_asked() {
        return Ok(code);
    }
    let sessions = Sessions::from_env()?.server_program(std::env::current_exe()?);
    let selector = Selector::here().kind("example");
    let Some(command) = std::env::args().nth(1) else {
        sessions.open(&selector)?.kill()?;
        return Ok(ExitCode::SUCCESS);
    };
    let client = sessions.start(&selector, &Options::new())?;
    let result = client.run(command)?;
    print!("{}", result.output);
    Ok(if result.exit_code == Some(0) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
