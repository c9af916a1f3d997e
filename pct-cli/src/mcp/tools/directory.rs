//! The tools that show and change the default shell's directory.

use std::path::{Path, PathBuf};

use pct_pty::gate::Rules;
use pct_pty::permissions::{DirectoryRefused, Syntax};
use pct_pty::{Error, ErrorCode, Run, SessionName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::start::{Placement, start};
use super::{SideEffects, Tool, ToolResult};
use crate::mcp::address::Address;
use crate::mcp::call::{ToolCall, ToolError, WaitArguments};
use crate::mcp::reply;
use crate::mcp::report::{CommandReport, Purpose};
use crate::mcp::sessions::McpSession;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeDirectory {
    /// Absolute, relative or starting with ~
    path: PathBuf,
}

#[derive(Serialize)]
struct ChangedJson<'a> {
    session: &'a SessionName,
    cwd: &'a str,
    notes: &'a [String],
}

impl Tool for ChangeDirectory {
    const NAME: &str = "change_directory";
    const TITLE: &str = "Change directory";
    const DESCRIPTION: &str = "Change the default shell's directory, within the allowed directories.";
    const SIDE_EFFECTS: SideEffects =
        SideEffects::Changes { is_destructive: false, is_idempotent: false, is_open_world: false };

    fn run(self, call: &ToolCall) -> ToolResult {
        let rules = call.rules()?;
        if self.path.as_os_str().is_empty() {
            return Err(Error::usage("the path is empty", "name a directory").into());
        }
        let mut report = move_shell(call, &rules, None, Destination::Path(&self.path))?;
        if report.outcome.exit_code != Some(0) {
            return Ok(call.reply(report));
        }
        report.mask(call.mask());
        let CommandReport { outcome, mut notes, .. } = report;
        notes.extend_from_slice(&outcome.notes);
        let mut text = format!("Changed directory to: {}", outcome.cwd);
        for note in &notes {
            text += &format!("\n[{note}]");
        }
        Ok(reply::success(text, &ChangedJson { session: &outcome.session, cwd: &outcome.cwd, notes: &notes }))
    }
}

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Path(&'a Path),
    /// Where `cd -` leads. Only the shell knows that, so this is for a shell that is outside the allowed directories
    /// already: at worst it stays outside, where nothing runs.
    Previous,
}

/// Takes the shell of the named session, or else the default one, to `destination` if it may go there.
pub fn move_shell(
    call: &ToolCall,
    rules: &Rules,
    name: Option<&SessionName>,
    destination: Destination,
) -> Result<CommandReport, ToolError> {
    let wait = call.wait(&WaitArguments::default())?;
    let started = start(call, &rules.config, name, Placement::Default, &wait, |session| {
        Ok((cd_command(call, rules, session, destination)?, ()))
    })?;
    let mut report = call.await_report(started.follow, &Address::default(), call.budget(None), Purpose::Follow)?;
    report.notes.extend(started.fork_note);
    let outcome = &report.outcome;
    if outcome.exit_code == Some(0) {
        call.gate().record_directory(&call.caller, Path::new(&outcome.cwd), Some(&outcome.session));
    }
    Ok(report)
}

fn cd_command(call: &ToolCall, rules: &Rules, session: &McpSession, destination: Destination) -> Result<Run, Error> {
    let Destination::Path(path) = destination else { return Ok(Run::new("cd -")) };
    let from = Path::new(&session.status.cwd);
    let dir = call.gate().authorize_directory(&call.caller, rules, path, from).map_err(|refused| {
        let code = if matches!(refused, DirectoryRefused::Missing(_)) { ErrorCode::Usage } else { ErrorCode::Denied };
        Error::new(code, refused.to_string(), "get_permission_status lists the allowed directories")
    })?;
    let builtin = match Syntax::of(&session.status.shell) {
        Syntax::PowerShell => "Set-Location -LiteralPath",
        Syntax::Cmd => "cd /d",
        _ => "cd",
    };
    let quoted_dir = session.client.dialect()?.quote(&dir.to_string_lossy());
    Ok(Run::new(format!("{builtin} {quoted_dir}")))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetCurrentDirectory {}

#[derive(Serialize)]
struct DirectoryJson<'a> {
    session: &'a SessionName,
    cwd: &'a str,
}

impl Tool for GetCurrentDirectory {
    const NAME: &str = "get_current_directory";
    const TITLE: &str = "Current directory";
    const DESCRIPTION: &str = "Show the default shell's directory.";
    const SIDE_EFFECTS: SideEffects = SideEffects::ReadOnly;

    fn run(self, call: &ToolCall) -> ToolResult {
        let config = call.gate().config()?;
        let status = call.start_session(None, &config)?.status;
        Ok(reply::success(&status.cwd, &DirectoryJson { session: &status.session, cwd: &status.cwd }))
    }
}
