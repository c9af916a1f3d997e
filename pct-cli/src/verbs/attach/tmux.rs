//! Attaching inside a tmux session.

use std::ffi::OsString;
use std::io;
use std::process::{Command, Stdio};

use anyhow::Result;
use pct_pty::{Error, ErrorCode, SessionName};

use crate::exit::Exit;
use crate::program::own_program;

/// These decide which sessions pct sees, and tmux's server may have been started with others.
const PLACES: [&str; 4] = ["PCT_HOME", "HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"];

pub fn check_installed() -> Result<(), Error> {
    if let Err(cause) = Command::new("tmux").arg("-V").output() {
        let hint = "install it, or leave out --tmux";
        return Err(Error::new(ErrorCode::Unsupported, format!("cannot run tmux: {cause}"), hint));
    }
    Ok(())
}

/// Joins the tmux session that shows `session`, and makes it if it is missing.
pub fn open(session: &SessionName, read_only: bool) -> Result<Exit> {
    // tmux gives these characters a meaning in names, targets or formats.
    let name = session.as_str().replace(['.', ':', '#', '$', ';'], "_");
    let target = format!("={name}");
    if !exists(&target)? {
        let made = new_session(&name, session, read_only).output()?;
        // Another caller may have made it at the same moment.
        if !made.status.success() && !exists(&target)? {
            let message = format!("tmux did not open a session: {}", String::from_utf8_lossy(&made.stderr).trim());
            return Err(Error::new(ErrorCode::Other, message, "use tmux 3.2 or later, or leave out --tmux").into());
        }
    }

    let is_inside_tmux = std::env::var_os("TMUX").is_some_and(|socket| !socket.is_empty());
    let mut join = Command::new("tmux");
    if is_inside_tmux {
        join.args(["switch-client", "-t", &target]);
    } else {
        join.args(["attach-session", "-t", &target]);
        // The tmux session may be an earlier one that can type.
        if read_only {
            join.arg("-r");
        }
    }
    Ok(join.status()?.code().map_or(Exit::FAILURE, Exit))
}

fn exists(target: &str) -> io::Result<bool> {
    let status = Command::new("tmux").args(["has-session", "-t", target]).stderr(Stdio::null()).status()?;
    Ok(status.success())
}

/// The command that makes a tmux session called `name`, in which `pct switch` shows `session`.
fn new_session(name: &str, session: &SessionName, read_only: bool) -> Command {
    let mut tmux = Command::new("tmux");
    tmux.args(["new-session", "-d", "-s", name]);
    for variable in PLACES {
        let mut setting = OsString::from(format!("{variable}="));
        setting.push(std::env::var_os(variable).unwrap_or_default());
        tmux.arg("-e").arg(literal(setting));
    }
    tmux.arg("--").arg(literal(own_program().into()));
    tmux.arg("switch").arg(literal(format!("--session={session}").into()));
    if read_only {
        tmux.arg("--read-only");
    }
    tmux
}

/// Escapes a semicolon at the end of a word, which tmux would take for the end of the command.
fn literal(word: OsString) -> OsString {
    match word.to_str().and_then(|text| text.strip_suffix(';')) {
        Some(text) => format!("{text}\\;").into(),
        None => word,
    }
}
