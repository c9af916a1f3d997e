//! The tools that only look.

use pct_pty::{CommandId, Cursor, Error, Job, JobName, Log, Port, SessionName, State, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{SideEffects, Tool, ToolResult, optional_port, optional_text};
use crate::mcp::address::Address;
use crate::mcp::call::{ToolCall, WaitArguments};
use crate::mcp::reply;
use crate::mcp::report::{CommandReport, Purpose, describe_ports};
use crate::mcp::sessions::McpSession;
use crate::render::sessions::SessionJson;
use crate::render::text::truncated;
use crate::values;

const MAX_LISTED_COMMAND_CHARACTERS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitFor {
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    job: Option<JobName>,
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    session: Option<SessionName>,
    /// Command id (default: the latest)
    #[schemars(with = "Option<u64>")]
    id: Option<CommandId>,
    /// Seconds (default 50)
    timeout: Option<f64>,
    /// TCP port, or "any"
    #[serde(default, deserialize_with = "optional_port")]
    #[schemars(with = "Option<String>")]
    until_port: Option<Port>,
    ignore_questions: Option<bool>,
    max_output: Option<usize>,
    /// Regex
    #[serde(default, deserialize_with = "optional_text")]
    until: Option<String>,
    /// Cursor from an earlier result
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    since: Option<Cursor>,
}

impl Tool for WaitFor {
    const NAME: &str = "wait_for";
    const TITLE: &str = "Wait for a command";
    const DESCRIPTION: &str = "Wait until a job or the running command ends, asks for input or prints a match. \
        Use this in place of sleep or polling.";
    const SIDE_EFFECTS: SideEffects = SideEffects::ReadOnly;

    fn run(self, call: &ToolCall) -> ToolResult {
        let mut wait = call.wait(&WaitArguments {
            timeout: self.timeout,
            until: self.until.as_deref(),
            until_port: self.until_port,
            ignore_questions: self.ignore_questions,
            max_output: self.max_output,
        })?;
        if self.since.is_some() {
            wait = wait.only_new(false).since(self.since);
        }
        let address = Address { session: self.session, job: self.job };
        let session = if self.id.is_some() || self.since.is_some() {
            unambiguous_session(call, &address)?
        } else {
            active_session(call, &address)?
        };
        let follow = session.client.follow(self.id, &wait)?;
        Ok(call.reply(call.await_report(follow, &address, call.budget(self.max_output), Purpose::Follow)?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadOutput {
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    job: Option<JobName>,
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    session: Option<SessionName>,
    /// Command id (default: the latest)
    #[schemars(with = "Option<u64>")]
    id: Option<CommandId>,
    /// First N lines
    head: Option<u64>,
    /// Last N lines
    tail: Option<u64>,
    /// Range A:B, from 1
    #[serde(default, deserialize_with = "optional_text")]
    lines: Option<String>,
    /// Regex; only matching lines
    #[serde(default, deserialize_with = "optional_text")]
    grep: Option<String>,
    /// Lines around each match
    context: Option<u64>,
    max_output: Option<usize>,
    /// Cursor from an earlier result
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    since: Option<Cursor>,
    /// The whole session, with the output of &
    all: Option<bool>,
}

impl Tool for ReadOutput {
    const NAME: &str = "read_output";
    const TITLE: &str = "Read stored output";
    const DESCRIPTION: &str = "Read or search a command's full stored output, without running it again.";
    const SIDE_EFFECTS: SideEffects = SideEffects::ReadOnly;

    fn run(self, call: &ToolCall) -> ToolResult {
        let address = Address { session: self.session.clone(), job: self.job.clone() };
        let budget = call.budget(self.max_output);
        let log = self.selection()?.max_output(budget).job_notes(true).cancel(&call.progress.cancel);
        let session = if self.id.is_some() || self.since.is_some() {
            unambiguous_session(call, &address)?
        } else if address.is_empty() && !self.is_whole_session() {
            let copy = call.client.latest_copy.lock().clone();
            call.open_session(copy.as_ref())?
        } else {
            call.open(&address)?
        };
        // A server's log would be paid for again at each look. An ended command's is asked for to read it again.
        let only_new = call.is_compact() && !self.chooses_lines() && session.status.running().is_some();
        let follow = session.client.stream_log(&log.only_new(only_new))?;

        let address = address.arguments(session.client.name());
        let source = if self.is_whole_session() { "all=true".into() } else { format!("id={}", follow.summary().id) };
        let outcome = call.outcome(follow, &format!("{address} {source}"))?;
        let mut notes = Vec::new();
        if only_new && outcome.output.is_empty() {
            notes.push("nothing new, and tail shows earlier lines".into());
        }
        Ok(call.reply(CommandReport { outcome, address, notes, screen: None, budget, purpose: Purpose::Read }))
    }
}

impl ReadOutput {
    fn is_whole_session(&self) -> bool {
        self.all.unwrap_or(false)
    }

    fn chooses_lines(&self) -> bool {
        let by_place = self.head.is_some() || self.tail.is_some() || self.lines.is_some() || self.since.is_some();
        by_place || self.grep.is_some() || self.id.is_some() || self.is_whole_session()
    }

    fn selection(&self) -> Result<Log, Error> {
        let mut log = Log::new()
            .id(self.id)
            .whole_session(self.is_whole_session())
            .since(self.since)
            .head(self.head)
            .tail(self.tail);
        if let Some(lines) = &self.lines {
            log = log.lines(values::line_range(lines)?);
        }
        if let Some(pattern) = &self.grep {
            log = log.grep(pattern).context(self.context.unwrap_or(0));
        }
        Ok(log)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ViewScreen {
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    job: Option<JobName>,
    #[serde(default, deserialize_with = "optional_text")]
    #[schemars(with = "Option<String>")]
    session: Option<SessionName>,
}

/// The cells and their colours are left out, because they would cost a model many times as much as the text.
#[derive(Serialize)]
struct ScreenTextJson<'a> {
    session: &'a SessionName,
    text: &'a str,
}

impl Tool for ViewScreen {
    const NAME: &str = "view_screen";
    const TITLE: &str = "View the screen";
    const DESCRIPTION: &str = "Show the terminal's screen as text. For editors, menus and other full-screen programs.";
    const SIDE_EFFECTS: SideEffects = SideEffects::ReadOnly;

    fn run(self, call: &ToolCall) -> ToolResult {
        let client = active_session(call, &Address { session: self.session, job: self.job })?.client;
        let text = call.mask().masked(&client.screen()?.text());
        Ok(reply::success(&text, &ScreenTextJson { session: client.name(), text: &text }))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListSessions {}

#[derive(Serialize)]
struct SessionListJson<'a> {
    sessions: Vec<SessionJson<'a>>,
    default: Option<SessionName>,
    /// Those that have ended too.
    jobs: Vec<Job>,
}

impl Tool for ListSessions {
    const NAME: &str = "list_sessions";
    const TITLE: &str = "List sessions";
    const DESCRIPTION: &str = "List the shells and their jobs, with commands and ports.";
    const SIDE_EFFECTS: SideEffects = SideEffects::ReadOnly;

    fn run(self, call: &ToolCall) -> ToolResult {
        let mut sessions = call.live_sessions()?;
        let default = call.open_session(None).ok().map(|session| session.status.session);
        let mut lines = Vec::new();
        let mut jobs = Vec::new();
        for McpSession { client, status } in &mut sessions {
            if let Some(latest) = &mut status.latest {
                call.mask().apply(&mut latest.command);
            }
            if status.job.is_some() {
                continue;
            }
            lines.push(describe_session(status, default.as_ref()));
            for mut job in client.jobs()? {
                call.mask().apply(&mut job.command);
                lines.push(describe_job(&job));
                jobs.push(job);
            }
        }
        let text = if lines.is_empty() {
            "There are no sessions; execute_command starts one.".into()
        } else {
            lines.join("\n")
        };
        let sessions = sessions.iter().map(session_json).collect();
        Ok(reply::success(text, &SessionListJson { sessions, default, jobs }))
    }
}

/// A session that has ended since it was listed has no ports.
fn session_json(session: &McpSession) -> SessionJson<'_> {
    SessionJson::of(&session.status).with_ports(session.client.ports().unwrap_or_default())
}

fn describe_job(job: &Job) -> String {
    let state = match (job.state, job.exit_code) {
        (State::Done, Some(code)) => format!("exit {code}"),
        (state, _) => state.to_string(),
    };
    let ports = describe_ports(&job.ports).map(|ports| format!(", {ports}")).unwrap_or_default();
    format!("  job {}: {state}{ports} {:?}", job.name, truncated(&job.command, MAX_LISTED_COMMAND_CHARACTERS, ""))
}

fn describe_session(status: &Status, default: Option<&SessionName>) -> String {
    let mark = if default == Some(&status.session) { " (default)" } else { "" };
    let activity = match status.running() {
        Some(running) => {
            let command = truncated(&running.command, MAX_LISTED_COMMAND_CHARACTERS, "");
            format!("{} id={} {command:?}", running.state, running.id)
        }
        None => "idle".into(),
    };
    format!("{}{mark} in {}: {activity}", status.session, status.cwd)
}

/// What the call names, else the session with this client's only running command, else the default.
fn active_session(call: &ToolCall, address: &Address) -> Result<McpSession, Error> {
    if address.is_empty() {
        let mut busy = call.busy_sessions();
        if busy.len() == 1 {
            return Ok(busy.remove(0));
        }
    }
    call.open(address)
}

/// What the call names, else the only session that this client has used. Ids and cursors count within one session, so
/// a guess could give another command's result.
fn unambiguous_session(call: &ToolCall, address: &Address) -> Result<McpSession, Error> {
    if !address.is_empty() {
        return call.open(address);
    }
    let used = call.client.used_sessions.lock().clone();
    if used.len() > 1 {
        let hint = "add the session or job of the result that it came from";
        return Err(Error::usage("id and since belong to one session, and several were used", hint));
    }
    call.open_session(used.first())
}
