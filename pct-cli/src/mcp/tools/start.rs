//! Finding a free session for a command, and starting it there.

use std::time::Duration;

use pct_pty::config::Config;
use pct_pty::permissions::{Syntax, shell_of};
use pct_pty::{Error, ErrorCode, Follow, Run, SessionName, Status, Wait};

use crate::mcp::call::{ToolCall, ToolError};
use crate::mcp::sessions::McpSession;

/// A command that has only just started gets this long to end, since a fork would take about as long.
const GRACE_PERIOD: Duration = Duration::from_millis(50);
/// How often other callers may get to a session first.
const MAX_ATTEMPTS: usize = 64;

/// Where a command may go if the default session is busy. A named session is never left for another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// To a fork that becomes the default, or under `--compact` to a copy that ends with it.
    Anywhere,
    /// Only where the next call will find what it did to the shell.
    Default,
    /// A job has a terminal of its own, so its session need not be free.
    Job,
}

pub struct Started<T> {
    pub follow: Follow,
    /// What `authorize` gave for the session that took the command.
    pub authorization: T,
    /// Says that the session is a new fork.
    pub fork_note: Option<String>,
    pub is_in_copy: bool,
}

/// Starts the command that `authorize` gives, in the named session or else in a free default one.
///
/// `authorize` is called for each session that is tried. The session takes the command only if nothing has run there
/// since, so a verdict is never for another directory.
pub fn start<T>(
    call: &ToolCall,
    config: &Config,
    name: Option<&SessionName>,
    placement: Placement,
    wait: &Wait,
    mut authorize: impl FnMut(&McpSession) -> Result<(Run, T), ToolError>,
) -> Result<Started<T>, ToolError> {
    let _choosing = name.is_none().then(|| call.client.choosing.lock());
    let is_job = placement == Placement::Job;
    let may_copy = name.is_none() && call.is_compact() && placement == Placement::Anywhere;
    // A stateless client would not come back to a fork.
    let is_fork_useful = placement == Placement::Anywhere || !call.client.is_stateless();
    let may_fork = name.is_none() && !call.is_compact() && !is_job && is_fork_useful;
    let mut fork_note = None;
    let mut last_refusal = None;
    for _ in 0..MAX_ATTEMPTS {
        let session = call.start_session(name, config)?;
        check_syntax(&session.status, config)?;
        let (run, authorization) = authorize(&session)?;
        if !is_job && ends_within_grace_period(&session) {
            continue;
        }

        let latest = session.status.latest.as_ref().map(|latest| latest.id);
        let position = (session.status.session.clone(), latest);
        // If it has refused before and nothing has run since, a person is typing, or others wait for their turn.
        let has_refused = last_refusal.as_ref() == Some(&position);
        let is_taken = session.status.running().is_some() || has_refused;
        if is_taken && may_fork {
            fork_note = Some(switch_to_fork(call, &session, config)?);
            continue;
        }
        if is_job || (is_taken && may_copy) {
            call.make_room()?;
        }

        let is_worth_retrying = if is_job || may_copy { !has_refused } else { !is_taken };
        match session.client.stream(run.parallel(may_copy).only_after(latest), wait) {
            Err(error) if error.code == ErrorCode::Busy && is_worth_retrying => last_refusal = Some(position),
            result => {
                let follow = result?;
                let ran_in = follow.terminal().name();
                if !is_job {
                    call.client.used_sessions.lock().insert(ran_in.clone());
                }
                let is_in_copy = !is_job && ran_in != session.client.name();
                if name.is_none() && !is_job {
                    *call.client.latest_copy.lock() = is_in_copy.then(|| ran_in.clone());
                }
                return Ok(Started { follow, authorization, fork_note, is_in_copy });
            }
        }
    }
    Err(Error::new(ErrorCode::Busy, "other callers keep taking the session", "name a session of your own").into())
}

/// Makes a fork of `busy` the client's default session, and gives the note that says so.
fn switch_to_fork(call: &ToolCall, busy: &McpSession, config: &Config) -> Result<String, Error> {
    let fork = call.fork_session(busy, config)?;
    *call.client.default_session.lock() = Some(fork);
    let consequence =
        if call.client.is_stateless() { "; name it as session to go on there" } else { ", which is now the default" };
    Ok(format!("{} is busy, so this ran in a copy of it{consequence}", busy.client.name()))
}

fn ends_within_grace_period(session: &McpSession) -> bool {
    let Some(running) = session.status.running() else { return false };
    let Some(time_left) = GRACE_PERIOD.checked_sub(Duration::from_millis(running.duration_ms)) else { return false };
    let wait = Wait::new().timeout(time_left).max_output(1).peek(true);
    session.client.wait(running.id, &wait).is_ok_and(|outcome| outcome.exit_code.is_some())
}

/// A verdict holds only for the syntax that it was read in.
fn check_syntax(status: &Status, config: &Config) -> Result<(), Error> {
    let configured = shell_of(config);
    if Syntax::of(&status.shell) == Syntax::of(configured) {
        return Ok(());
    }
    let message = format!("{} runs {}, and the config's shell is {configured}", status.session, status.shell);
    Err(Error::new(ErrorCode::Config, message, "end it with stop_command and close, or name another session"))
}
