//! Results as a model reads them: the output, how things stand, and what to call next.

use pct_pty::{Error, ErrorCode, Outcome, State, Summary};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::guard::mask::Mask;
use crate::print;

pub fn success(text: impl Into<String>, structured: Value) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = Some(structured);
    result
}

pub fn refusal(mut error: Error, mask: &Mask) -> CallToolResult {
    mask.apply(&mut error.message);
    mask.apply(&mut error.hint);
    error.remedy = None;
    // The library's hints name verbs of the command line, which a model has no use for.
    if error.hint.contains("`pct ") {
        match error.code {
            ErrorCode::Busy => error.hint = "call wait_for or stop_command, or use another session".into(),
            ErrorCode::Idle => error.hint = "execute_command starts a command, and read_output shows the last".into(),
            ErrorCode::NoSession => error.hint = "list_sessions shows them, and execute_command starts one".into(),
            ErrorCode::NoCommand => error.hint = "use the session and id of a result of execute_command".into(),
            _ => {}
        }
    }
    let mut result = success(error.to_string(), json!({ "error": error }));
    result.is_error = Some(true);
    result
}

/// A command's result, which is an error if the command failed.
pub fn outcome(outcome: Outcome, notes: &[String], mask: &Mask) -> CallToolResult {
    let has_failed = outcome.state == State::Lost || outcome.exit_code.is_some_and(|code| code != 0);
    let mut result = output(outcome, notes, mask);
    result.is_error = Some(has_failed);
    result
}

/// A command's output, for a call that succeeded whatever the command's code.
pub fn output(mut outcome: Outcome, notes: &[String], mask: &Mask) -> CallToolResult {
    let texts = [&mut outcome.output, &mut outcome.summary.command].into_iter().chain(&mut outcome.summary.prompt);
    let texts = texts.chain(&mut outcome.summary.notes);
    texts.for_each(|text| mask.apply(text));
    let mut text = outcome.output.clone();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let Summary { session, id, .. } = &outcome.summary;
    let which = format!("session={:?} id={id}", session.as_str());
    let warnings = [
        (outcome.omitted_lines > 0, format!("for the omitted lines, call read_output with {which} and lines or grep")),
        (outcome.output_missing, "some output is no longer stored".into()),
        (outcome.shell_restarted, "the shell restarted, and kept only its directory and exported variables".into()),
    ];
    let warnings = warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning));
    let mut notes: Vec<_> =
        notes.iter().chain(&outcome.notes).cloned().chain(warnings).chain([standing(&outcome, &which)]).collect();
    text += &notes.iter().map(|note| format!("[{note}]")).collect::<Vec<_>>().join("\n");
    // Some clients show a model only the structured content, which says all that there is to say of an exit.
    notes.pop_if(|_| outcome.exit_code.is_some());
    let mut structured = json!(outcome);
    structured["notes"] = notes.into();
    success(text, structured)
}

fn standing(summary: &Summary, which: &str) -> String {
    let (time, cursor) = (print::duration(summary.duration_ms), summary.cursor);
    match (summary.state, summary.exit_code) {
        (_, Some(code)) => format!("exit code {code} after {time}; {which}; directory {}", summary.cwd),
        (State::WaitingInput, _) => {
            let prompt = summary.prompt.as_deref().unwrap_or_default();
            format!("waiting for input at {prompt:?}; {which}; call send_input, view_screen or stop_command")
        }
        (State::Lost, _) => format!("lost: {}; {which}", summary.note.as_deref().unwrap_or("its session ended")),
        _ => {
            let matched = if summary.matched { "matched, and " } else { "" };
            format!(
                "{matched}still running after {time}; {which}; call wait_for with since=\"{cursor}\", or stop_command"
            )
        }
    }
}
