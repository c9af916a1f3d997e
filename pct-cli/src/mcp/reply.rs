//! Results as a model reads them: the output, how things stand, and what to call next.

use pct_pty::gate::{Mask, Refusal};
use pct_pty::permissions::{Basis, Typing};
use pct_pty::{Error, ErrorCode, Remedy, State, Summary};
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;

use super::report::{CommandReport, describe_ports};
use crate::render::error::{ErrorJson, WordedError, names_verbs};
use crate::render::text;

const WAIT_OR_STOP: &str = "call wait_for or stop_command, or use another session";
const RUN_OR_READ: &str = "execute_command starts a command, and read_output shows the last";
const LIST_OR_START: &str = "list_sessions shows them, and execute_command starts one";
pub const READ_OR_RESTART: &str = "read_output shows how it ended, and execute_command with restart runs it again";
const USE_KNOWN_ID: &str = "use the session and id of a result of execute_command";

/// A result, as text and as structured content.
pub fn success(text: impl Into<String>, structured: &impl Serialize) -> CallToolResult {
    match serde_json::to_value(structured) {
        Ok(structured) => {
            let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
            result.structured_content = Some(structured);
            result
        }
        Err(cause) => CallToolResult::error(vec![ContentBlock::text(format!("cannot encode the result: {cause}"))]),
    }
}

pub fn refusal(error: Error, mask: &Mask) -> CallToolResult {
    let hint = hint_with_tools(&error).unwrap_or(&error.hint);
    let error = WordedError::new(error.code, mask.masked(&error.message), mask.masked(hint));
    let mut result = success(error.to_string(), &ErrorJson { error: &error });
    result.is_error = Some(true);
    result
}

/// The next step in terms of tools, since a model has no use for verbs of the command line. Where no tool helps, the
/// library's hint stays, for the model to pass on to the user.
fn hint_with_tools(error: &Error) -> Option<&'static str> {
    let Some(remedy) = error.remedy else {
        return if names_verbs(&error.hint) { hint_for_code(error.code) } else { None };
    };
    match remedy {
        Remedy::WaitStopOrFork
        | Remedy::LookQueueOrFork
        | Remedy::QueueOrFork
        | Remedy::LookAnswerOrFork
        | Remedy::LookOrStop
        | Remedy::RetryOrStop
        | Remedy::KillSession
        | Remedy::KillAnyway => Some(WAIT_OR_STOP),
        Remedy::ReadResult { .. } | Remedy::RunOrReadLast => Some(RUN_OR_READ),
        Remedy::ListOrStartSession | Remedy::StartAgain | Remedy::StartAgainOrReadLog => Some(LIST_OR_START),
        Remedy::AnswerOrStop => Some("call send_input or stop_command, or use another session"),
        Remedy::ListJobs => Some("list_sessions shows the jobs, and execute_command with job starts one"),
        Remedy::StopOrRestartJob => Some("add restart to replace it, or choose another job name"),
        Remedy::RestartJob => Some(READ_OR_RESTART),
        Remedy::EndAJob => Some("list_sessions shows the jobs; end one with stop_command, job and close"),
        Remedy::ListCommands | Remedy::RunFirstCommand => Some(USE_KNOWN_ID),
        _ => hint_for_code(error.code),
    }
}

fn hint_for_code(code: ErrorCode) -> Option<&'static str> {
    match code {
        ErrorCode::Busy => Some(WAIT_OR_STOP),
        ErrorCode::Idle => Some(RUN_OR_READ),
        ErrorCode::NoSession => Some(LIST_OR_START),
        ErrorCode::NoCommand => Some(USE_KNOWN_ID),
        _ => None,
    }
}

/// The gate's refusal, with a next step in terms of tools where there is one.
pub fn word_refusal(refusal: Refusal) -> Error {
    let hint = match &refusal {
        Refusal::Denied(verdict) if verdict.basis != Basis::Blocked => {
            "use a command from get_permission_status, or ask for mode ask with set_permission_mode"
        }
        Refusal::Directory { .. } => {
            "get_permission_status lists the allowed directories, and change_directory goes to one"
        }
        Refusal::Input(typing) if *typing != Typing::Paging => "stop_command ends it",
        Refusal::ForeignCommand { session, id } => {
            let message = format!("command {id} of {session} was not started through MCP");
            return Error::new(refusal.code(), message, "leave it to the user; execute_command runs beside it");
        }
        _ => return refusal.into(),
    };
    Error::new(refusal.code(), refusal.to_string(), hint)
}

/// A command's result without `--compact`.
pub fn plain(report: CommandReport) -> CallToolResult {
    let losses = report.losses();
    let CommandReport { mut outcome, mut notes, address, .. } = report;
    let address = format!("{address} id={}", outcome.id);
    notes.append(&mut outcome.summary.notes);
    if outcome.omitted_lines > 0 {
        notes.push(format!("for the omitted lines, call read_output with {address} and lines or grep"));
    }
    notes.extend(losses);
    let state = describe_state(&outcome, &address);

    let mut text = outcome.output.clone();
    text::end_line(&mut text);
    for note in &notes {
        text += &format!("[{note}]\n");
    }
    text += &format!("[{state}]");

    // Some clients show a model only the structured content. Its keys describe an exit, but not what to call next.
    if outcome.exit_code.is_none() {
        notes.push(state);
    }
    outcome.summary.notes = notes;
    success(text, &outcome)
}

/// `address` has the arguments with which a tool reaches the command.
fn describe_state(summary: &Summary, address: &str) -> String {
    let time = text::duration(summary.duration_ms);
    if let Some(code) = summary.exit_code {
        return format!("exit code {code} after {time}; {address}; directory {}", summary.cwd);
    }
    match summary.state {
        State::WaitingInput => {
            let prompt = summary.prompt.as_deref().unwrap_or_default();
            format!("waiting for input at {prompt:?}; {address}; call send_input, view_screen or stop_command")
        }
        State::Lost => format!("lost: {}; {address}", summary.note.as_deref().unwrap_or("its session ended")),
        _ => {
            let matched = if summary.matched { "matched, and " } else { "" };
            let next = format!("call wait_for with since=\"{}\", or stop_command", summary.cursor);
            let ports = describe_ports(&summary.ports).map(|ports| format!(", on {ports}")).unwrap_or_default();
            format!("{matched}still running after {time}{ports}; {address}; {next}")
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_refusal_names_tools_with_or_without_a_remedy() {
        let typed = Error::with_remedy(ErrorCode::Busy, "api is busy", Remedy::WaitStopOrFork);
        let from_old_server = Error::new(typed.code, &typed.message, &typed.hint);
        for error in [typed, from_old_server] {
            let expected = json!({ "error": { "code": "busy", "message": "api is busy", "hint": WAIT_OR_STOP } });
            assert_eq!(refusal(error, &Mask::of_this_process()).structured_content, Some(expected));
        }
    }
}
