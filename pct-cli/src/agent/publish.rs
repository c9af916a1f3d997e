//! The commit and the push after a success. Both run in the session, where hooks find their tools and a person can
//! type a passphrase.

use std::fs;

use pct_pty::permissions::Syntax;
use pct_pty::{Dialect, Error, ErrorCode};

use super::feedback::Failure;
use super::launch;
use super::plan::{Plan, masked};
use super::report::{Outcome, Phase};
use super::steps::{Halt, Steps};
use crate::git::Git;
use crate::git::changes::Snapshot;
use crate::git::commit::{Staged, swept_in};

const SUBJECT: usize = 72;

pub fn commit(steps: &mut Steps<'_>, git: &Git, before: &Snapshot) -> Result<(), Halt> {
    let swept = swept_in(before, git)?;
    steps.report.notes.extend(swept.iter().map(|path| format!("the agent itself committed earlier work: {path}")));
    let scratch = steps.files.folder().join("auto-commit");
    // A run that died may have left its index locked.
    let _ = fs::remove_dir_all(&scratch);
    let result = commit_through(steps, git, before, &scratch);
    let _ = fs::remove_dir_all(&scratch);
    result
}

fn commit_through(steps: &mut Steps<'_>, git: &Git, before: &Snapshot, scratch: &std::path::Path) -> Result<(), Halt> {
    let message_file = scratch.join("message");
    pct_pty::system::write_private(&message_file, message(steps.plan).as_bytes())?;
    let staged = Staged::since(before, git, scratch)?;
    steps.report.left_out.clone_from(&staged.left_out);
    if staged.is_empty() {
        let note =
            if git.head() == before.head { "there was nothing to commit" } else { "the agent committed by itself" };
        steps.report.notes.push(note.into());
        return Ok(());
    }
    let words = ["git", "commit", "--file", &message_file.to_string_lossy()].map(String::from);
    let flags = ["--index", &staged.index.to_string_lossy()];
    let command = launch::command(&words, &steps.plan.method.allow, &flags, &steps.client)?;
    let head = git.head();
    let result = run_once(steps, Phase::Commit, &command);
    // A step that was stopped in its post-commit hook has committed all the same.
    steps.report.commit = git.head().filter(|new| Some(new) != head.as_ref());
    if steps.report.commit.is_some() {
        staged.settle(git)?;
    }
    result
}

pub fn push(steps: &mut Steps<'_>, git: &Git, before: &Snapshot) -> Result<(), Halt> {
    steps.report.phase = Phase::Push;
    let withheld = |why: String| {
        Error::new(ErrorCode::Denied, format!("nothing was pushed, as {why}"), "review that, and push by hand")
    };
    if !steps.report.left_out.is_empty() {
        return Err(withheld("the commit lacks some of the run's changes".into()).into());
    }
    if let Some(path) = swept_in(before, git)?.first() {
        return Err(withheld(format!("the agent itself committed {path}, which held earlier work")).into());
    }
    let words = [vec!["git".into()], git.push_arguments()?].concat();
    steps.plan.method.allow.judge(&Dialect::Bash.join(&words), Syntax::Bash, git.dir())?;
    run_once(steps, Phase::Push, &steps.client.dialect()?.join(&words))?;
    steps.report.pushed = true;
    Ok(())
}

fn run_once(steps: &mut Steps<'_>, phase: Phase, command: &str) -> Result<(), Halt> {
    let step = steps.run(phase, command)?;
    if step.code == 0 {
        return Ok(());
    }
    steps.report.error_lines = Failure::new(None, &step, "").reported_lines();
    Err(Halt::Ended(Outcome::Failed))
}

/// The instruction's first line, and below it the whole of one that is longer.
fn message(plan: &Plan) -> String {
    plan.message.clone().unwrap_or_else(|| {
        let instruction = masked(plan.instruction.trim());
        let subject = format!("{:.SUBJECT$}", instruction.lines().next().unwrap_or_default());
        if subject == instruction { subject } else { format!("{subject}\n\n{instruction}") }
    })
}
