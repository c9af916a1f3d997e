//! `POST /execute`'s way to run a command: a fresh shell with no terminal, and its two streams apart.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use parking_lot::RwLock;
use pct_core::output::Reader;
use pct_pty::config::Config;
use pct_pty::guarding::{self, Finished};
use pct_pty::permissions::{Syntax, shell_of};
use pct_pty::{Cancel, Size};
use serde_json::{Value, json};

use crate::guard::Guard;
use crate::guard::mask::Mask;

/// Read past the limit, so that a secret that straddles it is still recognised.
const MARGIN: usize = 32 << 10;
/// What is kept of a stream when the config sets no limit.
const MAX_CHARACTERS: usize = 16 << 20;
/// Linux takes no single argument of 128 KiB or more.
const LONGEST_ARGUMENT: usize = 100 << 10;

#[derive(Default)]
pub struct Ran {
    stdout: String,
    stderr: String,
    pub code: i32,
    pub timed_out: bool,
    truncated: bool,
}

impl Ran {
    pub fn failed(reason: String) -> Self {
        Self { stderr: reason, code: 1, ..Self::default() }
    }

    pub fn reply(&self, dir: &Path) -> Value {
        json!({
            "status": "success", "stdout": self.stdout, "stderr": self.stderr,
            "exit_code": self.code, "return_code": self.code,
            "timed_out": self.timed_out, "truncated": self.truncated, "working_directory": dir.to_string_lossy(),
        })
    }
}

/// The fresh shells that are running. Nothing would hold them to their time limit once the server had gone.
#[derive(Default)]
pub struct Shells {
    cancel: Cancel,
    /// Each holds it for reading.
    running: RwLock<()>,
}

impl Shells {
    /// Returns when all have ended.
    pub fn end(&self) {
        self.cancel.cancel();
        drop(self.running.write());
    }
}

pub fn run(guard: &Guard, shells: &Shells, config: &Config, text: &str, dir: &Path) -> Ran {
    let limit = if config.max_output_size == 0 { MAX_CHARACTERS } else { config.max_output_size.min(MAX_CHARACTERS) };
    let keep = 4 * limit + MARGIN;
    let finished = match spawn(guard, shells, config, text, dir, keep) {
        Ok(finished) => finished,
        Err(cause) => return Ran::failed(format!("Execution error: cannot start {}: {cause}", shell_of(config))),
    };
    let mask = guard.mask.with_command(text);
    let [(stdout, is_stdout_cut), (mut stderr, is_stderr_cut)] =
        [&finished.stdout, &finished.stderr].map(|bytes| cut(masked(bytes, &mask), limit, bytes.len() >= keep));
    let timed_out = finished.status.is_none() && !shells.cancel.is_cancelled();
    if timed_out {
        let gap = if stderr.is_empty() || stderr.ends_with('\n') { "" } else { "\n" };
        stderr += &format!("{gap}Command timed out after {} seconds", config.timeout_seconds);
    }
    let code = finished.status.and_then(|status| status.code()).unwrap_or(-1);
    Ran { stdout, stderr, code, timed_out, truncated: is_stdout_cut || is_stderr_cut }
}

fn spawn(guard: &Guard, shells: &Shells, config: &Config, text: &str, dir: &Path, keep: usize) -> io::Result<Finished> {
    let (shell, mut script) = (shell_of(config), None);
    let mut command = Command::new(shell);
    command.current_dir(dir).env_clear().envs(guard.environment.variables(config));
    match Syntax::of(shell) {
        Syntax::PowerShell => command.args(["-NoProfile", "-NonInteractive", "-Command", text]),
        // cmd does not undo the quoting of arguments, so the text reaches it in a variable.
        Syntax::Cmd => command.args(["/d", "/c", "%PCT_COMMAND%"]).env("PCT_COMMAND", text),
        _ if text.len() > LONGEST_ARGUMENT => {
            let file = script.insert(tempfile::NamedTempFile::new()?);
            file.write_all(text.as_bytes())?;
            command.arg(file.path())
        }
        // With the space, text that starts with a dash is not an option.
        _ => command.arg("-c").arg(if text.starts_with(['-', '+']) { format!(" {text}") } else { text.into() }),
    };
    let _running = shells.running.read();
    guarding::run_once(&mut command, Duration::from_secs(config.timeout_seconds), keep, &shells.cancel)
}

/// Output with escape sequences is read as a terminal would, since a colour could split a secret.
fn masked(bytes: &[u8], mask: &Mask) -> String {
    let text = String::from_utf8_lossy(bytes);
    if !text.contains('\x1b') {
        return mask.over(&text);
    }
    let (mut reader, mut plain) = (Reader::new(Size::default(), Some(mask.secrets().clone())), String::new());
    reader.feed(text.replace('\n', "\r\n").as_bytes(), &mut plain);
    plain + &reader.held()
}

fn cut(mut text: String, limit: usize, had_more: bool) -> (String, bool) {
    let end = text.char_indices().nth(limit).map(|(end, _)| end);
    let is_cut = end.is_some() || had_more;
    if is_cut {
        text.truncate(end.unwrap_or(text.len()));
        text += &format!("\n\n[Output truncated at {limit} characters]");
    }
    (text, is_cut)
}
