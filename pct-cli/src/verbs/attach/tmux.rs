//! Attaching inside a tmux session.

use std::ffi::OsString;
use std::process::{Command, Stdio};

use anyhow::Result;
use pct_pty::{Error, ErrorCode, SessionName};

use crate::context::own_program;
use crate::exit::Exit;

/// These decide which sessions pct sees, and tmux's server may have been started with others.
const PLACES: [&str; 4] = ["PCT_HOME", "HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"];

pub fn check() -> Result<(), Error> {
    Command::new("tmux").arg("-V").output().map(drop).map_err(|cause| {
        Error::new(ErrorCode::Unsupported, format!("cannot run tmux: {cause}"), "install it, or leave out --tmux")
    })
}

pub fn open(session: &SessionName, read_only: bool) -> Result<Exit> {
    // tmux gives these a meaning in names, targets or formats.
    let name = session.as_str().replace(['.', ':', '#', '$', ';'], "_");
    let target = format!("={name}");
    let exists = || Command::new("tmux").args(["has-session", "-t", &target]).stderr(Stdio::null()).status();
    if !exists()?.success() {
        let mut new = Command::new("tmux");
        new.args(["new-session", "-d", "-s", &name]);
        for variable in PLACES {
            let mut setting = OsString::from(format!("{variable}="));
            setting.extend(std::env::var_os(variable));
            new.arg("-e").arg(literal(setting));
        }
        new.arg("--")
            .arg(literal(own_program().into()))
            .arg("switch")
            .arg(literal(format!("--session={session}").into()));
        let made = new.args(read_only.then_some("--read-only")).output()?;
        if !made.status.success() && !exists()?.success() {
            let message = format!("tmux did not open a session: {}", String::from_utf8_lossy(&made.stderr).trim());
            return Err(Error::new(ErrorCode::Other, message, "use tmux 3.2 or later, or leave out --tmux").into());
        }
    }
    let is_inside = std::env::var_os("TMUX").is_some_and(|socket| !socket.is_empty());
    let mut join = Command::new("tmux");
    join.args([if is_inside { "switch-client" } else { "attach-session" }, "-t", &target]);
    // The tmux session may be an earlier one that can type.
    join.args((read_only && !is_inside).then_some("-r"));
    Ok(join.status()?.code().map_or(Exit::FAILURE, Exit))
}

/// To tmux, a semicolon at the end of a word ends the command.
fn literal(word: OsString) -> OsString {
    word.to_str().and_then(|text| text.strip_suffix(';')).map(|text| format!("{text}\\;").into()).unwrap_or(word)
}
