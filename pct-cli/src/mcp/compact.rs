//! A command's result under `--compact`: its output, and one short line unless that output says it all.

use pct_core::excerpt::Excerpt;
use pct_pty::State;

use super::report::{CommandReport, Purpose, describe_ports};
use crate::render::text::{end_line, truncated};

/// The most characters of output in a result, unless the call asks for another number.
pub const DEFAULT_BUDGET: usize = 10_000;
/// A model that stops a server has no use for its request log. This holds the error lines and the last words.
pub const STOP_BUDGET: usize = 2000;
const MAX_PROMPT_CHARACTERS: usize = 200;

pub fn text(report: &CommandReport) -> String {
    let outcome = &report.outcome;
    let notes = [report.notes.clone(), outcome.notes.clone(), report.losses()].concat();
    let mut text = output_and_screen(report);
    let is_plain_success = outcome.exit_code == Some(0) && report.purpose != Purpose::Stop;
    if is_plain_success && notes.is_empty() && !text.trim().is_empty() {
        return text;
    }
    end_line(&mut text);
    let mut parts = vec![describe_state(report)];
    parts.extend(notes);
    format!("{text}[{}]", parts.join("; "))
}

/// The screen is what the program waits at, so it gets its room first.
fn output_and_screen(report: &CommandReport) -> String {
    let Some(screen) = &report.screen else { return report.outcome.output.clone() };
    let screen = truncated(screen, report.budget, "");
    // One character is for the line feed between them.
    let room = report.budget.saturating_sub(screen.chars().count() + 1);
    if room == 0 || report.outcome.output.trim().is_empty() {
        return screen;
    }
    let mut excerpt = Excerpt::new(room);
    excerpt.push(&report.outcome.output);
    let mut text = excerpt.finish_after(None, |_, _| format!("read_output {} tail=100", report.address)).text;
    end_line(&mut text);
    text + &screen
}

fn describe_state(report: &CommandReport) -> String {
    let CommandReport { outcome, address, .. } = report;
    if let Some(code) = outcome.exit_code {
        return match report.purpose {
            Purpose::Stop => format!("stopped, exit {code}"),
            Purpose::FollowInCopy => format!("exit {code} in a copy of the busy shell, which keeps no cd or export"),
            Purpose::Follow | Purpose::Read => format!("exit {code}"),
        };
    }
    if outcome.state == State::Lost {
        return format!("lost: {}", outcome.note.as_deref().unwrap_or("its session ended"));
    }

    let mut facts = Vec::new();
    if report.screen.is_some() {
        facts.push("screen".to_owned());
    }
    if outcome.matched && outcome.ports.is_empty() {
        facts.push("matched".into());
    }
    let is_asking = outcome.state == State::WaitingInput;
    facts.push(if is_asking { describe_question(report) } else { "running".into() });
    facts.extend(describe_ports(&outcome.ports));
    let next_tool = if is_asking || report.screen.is_some() { "send_input" } else { "wait_for" };
    format!("{}; {next_tool} {address}", facts.join(", "))
}

/// The prompt is repeated only if it is not in sight, as when it was a part of an earlier result.
fn describe_question(report: &CommandReport) -> String {
    let prompt = report.outcome.prompt.as_deref().unwrap_or_default().trim();
    if report.screen.is_some() || report.outcome.output.contains(prompt) {
        return "waiting for input".into();
    }
    format!("waiting for input at {:?}", truncated(prompt, MAX_PROMPT_CHARACTERS, "…"))
}
