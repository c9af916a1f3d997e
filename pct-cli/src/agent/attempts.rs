//! One run: the agent, then the check, again and again until that passes.

use std::fs::File;
use std::path::Path;
use std::time::Instant;

use pct_pty::permissions::Syntax;
use pct_pty::{Client, Error, ErrorCode, Selector, Sessions};

use super::feedback::Failure;
use super::plan::{Plan, masked};
use super::report::{Outcome, Phase, Report};
use super::steps::{Halt, Steps};
use super::{RunFiles, fingerprint, launch, publish};
use crate::git::changes::Snapshot;
use crate::git::{Git, commit};

/// A run that holds its session against other runs, and that `status` shows as queued.
pub struct Claimed<'a> {
    plan: &'a Plan,
    client: Client,
    files: RunFiles,
    lock: File,
}

impl<'a> Claimed<'a> {
    pub fn new(plan: &'a Plan, sessions: &Sessions) -> Result<Self, Error> {
        let client = sessions.open(&Selector::here().name(plan.session.clone()))?;
        let files = RunFiles::of(&client);
        let lock = files.claim().map_err(into_error)?;
        files.save(&queued(plan));
        Ok(Self { plan, client, files, lock })
    }

    /// `listener` gets the report at each step, and last as it ended.
    pub fn carry_out(self, listener: &dyn Fn(&Report)) {
        let Self { plan, client, files, lock } = self;
        let mut steps = Steps { plan, client, files, report: queued(plan), began: Instant::now(), listener };
        match work(&mut steps) {
            Ok(()) => (steps.report.outcome, steps.report.success) = (Outcome::Succeeded, true),
            Err(Halt::Ended(outcome)) => steps.report.outcome = outcome,
            Err(Halt::Error(error)) => {
                (steps.report.outcome, steps.report.error) = (Outcome::Error, Some(into_error(error)))
            }
        }
        steps.save();
        // The caller may start the next run as soon as it hears of the end.
        let _ = lock.unlock();
        listener(&steps.report);
    }
}

/// The report of a run that has not begun.
pub fn queued(plan: &Plan) -> Report {
    Report {
        project: plan.project().into(),
        session: Some(plan.session.clone()),
        agent: plan.method.agent.name.clone(),
        max_attempts: plan.method.max_attempts,
        ..Report::default()
    }
}

fn work(steps: &mut Steps<'_>) -> Result<(), Halt> {
    let (plan, dir) = (steps.plan, Path::new(&steps.plan.dir));
    if let Some(verify) = &plan.method.verify {
        plan.method.allow.judge(verify, Syntax::of(&steps.client.status()?.shell), dir)?;
    }
    if !plan.commit {
        return attempt_until_success(steps);
    }
    let git = Git::discover(dir).ok_or_else(|| {
        Error::usage(
            format!("{} is not in a git repository", plan.dir),
            "run `git init`, or leave out --commit and --push",
        )
    })?;
    commit::check_at_rest(&git)?;
    let before = Snapshot::take(&git)?;
    attempt_until_success(steps)?;
    publish::commit(steps, &git, &before)?;
    if plan.push { publish::push(steps, &git, &before) } else { Ok(()) }
}

fn attempt_until_success(steps: &mut Steps<'_>) -> Result<(), Halt> {
    let plan = steps.plan;
    let fingerprint = || fingerprint::of(Path::new(&plan.dir));
    let mut earlier: Option<Failure> = None;
    loop {
        let prompt = earlier.as_ref().map_or(plan.instruction.clone(), |failure| failure.prompt(&plan.instruction));
        let files_before = earlier.as_ref().and_then(|_| fingerprint());
        let words = plan.method.agent.words(&prompt, &plan.dir);
        let agent = steps.run(Phase::Agent, &launch::command(&words, &plan.method.allow, &[], &steps.client)?)?;
        // What the check itself writes is not the agent's doing.
        let was_idle = files_before.is_some() && files_before == fingerprint();
        let failure = match &plan.method.verify {
            _ if agent.code != 0 => Failure::new(None, &agent, &prompt),
            None => return Ok(()),
            Some(verify) => {
                let check = steps.run(Phase::Verify, verify)?;
                if check.code == 0 {
                    steps.report.verified = true;
                    return Ok(());
                }
                Failure::new(Some(masked(verify)), &check, &prompt)
            }
        };
        steps.report.error_lines = failure.reported_lines();
        if steps.report.attempts >= plan.method.max_attempts
            || [launch::CANNOT_RUN, launch::NOT_FOUND].contains(&agent.code)
        {
            return Err(Halt::Ended(Outcome::Failed));
        } else if was_idle && earlier.is_some_and(|earlier| failure.is_like(&earlier)) {
            return Err(Halt::Ended(Outcome::Stuck));
        }
        earlier = Some(failure);
    }
}

fn into_error(error: anyhow::Error) -> Error {
    error
        .downcast()
        .unwrap_or_else(|other| Error::new(ErrorCode::Other, format!("{other:#}"), "fix that and try again"))
}
