//! The tools that show and change the default shell's directory.

use std::path::{Path, PathBuf};

use pct_pty::gate::Rules;
use pct_pty::permissions::{DirectoryRefused, Syntax};
use pct_pty::{Error, ErrorCode, Run, SessionName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::start::start;
use super::{SideEffects, Tool, ToolResult};
use crate::mcp::call::ToolCall;
use crate::mcp::reply;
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
        // A stateless client would not come back to a fork. Naming the default session rules a fork out.
        let mut name = None;
        if call.client.is_stateless() {
            name = Some(call.start_session(None, &rules.config)?.status.session);
        }
        let wait = call.wait(None, None)?;
        let started =
            start(call, &rules.config, name.as_ref(), &wait, |session| Ok((self.command(call, &rules, session)?, ())))?;

        let outcome = call.await_outcome(&started.client, started.follow)?;
        let notes = Vec::from_iter(started.fork_note);
        if outcome.exit_code != Some(0) {
            return Ok(reply::outcome(outcome, notes, call.mask()));
        }
        call.gate().record_directory(&call.caller, Path::new(&outcome.cwd), Some(&outcome.session));
        let mut text = format!("Changed directory to: {}", outcome.cwd);
        for note in &notes {
            text += &format!("\n[{note}]");
        }
        Ok(reply::success(text, &ChangedJson { session: &outcome.session, cwd: &outcome.cwd, notes: &notes }))
    }
}

impl ChangeDirectory {
    /// The command that takes the session's shell there, if it may go.
    fn command(&self, call: &ToolCall, rules: &Rules, session: &McpSession) -> Result<Run, Error> {
        let from = Path::new(&session.status.cwd);
        let dir = call.gate().authorize_directory(&call.caller, rules, &self.path, from).map_err(|refused| {
            let code =
                if matches!(refused, DirectoryRefused::Missing(_)) { ErrorCode::Usage } else { ErrorCode::Denied };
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
