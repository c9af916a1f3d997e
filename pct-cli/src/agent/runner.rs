//! Running the steps of a run as commands in its session, and keeping its report current.

use std::time::{Duration, Instant};

use pct_pty::{Client, CommandId, Error, ErrorCode, Follow, Outcome, Remedy, Run, State, Wait};

use super::RunFiles;
use super::plan::Plan;
use super::report::{RunOutcome, RunPhase, RunReport};

/// How much of a step's output is kept for the next attempt: its head, its error lines and its tail.
const EXCERPT_CHARACTERS: usize = 6000;
/// The codes of Ctrl-C, and of Ctrl-Z on macOS and on Linux. Other signals count as failures, because they also end
/// tests that hang or use up memory.
const INTERRUPTED_CODES: [i32; 3] = [130, 146, 148];

/// Why a run ends short of success.
pub enum EarlyEnd {
    Outcome(RunOutcome),
    Error(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for EarlyEnd {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

/// The result of a step that ended by itself.
pub struct StepResult {
    pub code: i32,
    pub excerpt: String,
}

pub struct Runner<'a> {
    pub plan: &'a Plan,
    pub client: Client,
    pub files: RunFiles,
    pub report: RunReport,
    pub began: Instant,
    pub listener: &'a dyn Fn(&RunReport),
}

impl Runner<'_> {
    pub fn run_step(&mut self, phase: RunPhase, command: &str) -> Result<StepResult, EarlyEnd> {
        let follow = self.start_step(phase, command)?;
        let summary = follow.summary();
        if phase == RunPhase::Agent {
            self.report.attempts += 1;
        }
        self.report.phase = phase;
        self.report.id = Some(summary.id);
        self.report.last_command = Some(summary.command);
        self.report.final_exit_code = None;
        self.report.error_lines.clear();
        self.publish_report();

        let outcome = self.await_step(follow)?;
        self.report.final_exit_code = outcome.exit_code;
        if outcome.state == State::Lost {
            return Err(EarlyEnd::Outcome(RunOutcome::Lost));
        }
        let Some(code) = outcome.exit_code else {
            self.stop_step(outcome.id)?;
            return Err(EarlyEnd::Outcome(RunOutcome::TimedOut));
        };
        if INTERRUPTED_CODES.contains(&code) || self.files.is_asked_to_stop() {
            return Err(EarlyEnd::Outcome(RunOutcome::Stopped));
        }
        Ok(StepResult { code, excerpt: outcome.output })
    }

    fn start_step(&self, phase: RunPhase, command: &str) -> Result<Follow, EarlyEnd> {
        if self.files.is_asked_to_stop() {
            return Err(EarlyEnd::Outcome(RunOutcome::Stopped));
        }
        let is_first_step = self.report.id.is_none();
        if !is_first_step && self.is_out_of_time() {
            return Err(EarlyEnd::Outcome(RunOutcome::TimedOut));
        }
        // A busy session refuses a run, but a command that slips in between two steps only delays it.
        let run = Run::new(command)
            .queue(!is_first_step)
            .state_file(self.plan.settings.state_file)
            .cwd(&self.plan.dir)
            .phase(phase.to_string());
        self.client.stream(run, &self.wait()).map_err(|error| match error.code {
            ErrorCode::Busy if self.is_out_of_time() => EarlyEnd::Outcome(RunOutcome::TimedOut),
            ErrorCode::Busy => Error::with_remedy(error.code, error.message, Remedy::WaitStopOrChooseSession).into(),
            ErrorCode::NoSession => EarlyEnd::Outcome(RunOutcome::Stopped),
            // A server that is on its way out may not get to say so.
            _ if self.has_lost_its_server() => EarlyEnd::Outcome(RunOutcome::Stopped),
            _ => error.into(),
        })
    }

    /// Waits until the step ends or the time is up. Its first question is reported, and does not end the wait.
    fn await_step(&mut self, follow: Follow) -> Result<Outcome, Error> {
        let outcome = follow.outcome()?;
        if outcome.state != State::WaitingInput {
            return Ok(outcome);
        }
        self.report.prompt.clone_from(&outcome.prompt);
        self.publish_report();
        let outcome = self.client.wait(outcome.id, &self.wait().questions(false))?;
        self.report.prompt = None;
        Ok(outcome)
    }

    fn stop_step(&mut self, id: CommandId) -> Result<(), Error> {
        // It may have ended just now, in which case there is nothing to stop.
        if let Err(error) = self.client.stop(id)
            && error.code != ErrorCode::Idle
        {
            return Err(error);
        }
        self.report.final_exit_code = self.client.follow(id, &self.wait())?.summary().exit_code;
        Ok(())
    }

    /// Makes the report known to `status` and to the caller.
    fn publish_report(&mut self) {
        self.save_report();
        (self.listener)(&self.report);
    }

    pub fn save_report(&mut self) {
        self.report.duration_ms = self.began.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        self.files.save(&self.report);
    }

    fn has_lost_its_server(&self) -> bool {
        self.client.status().is_ok_and(|status| status.server_pid.is_none())
    }

    fn time_left(&self) -> Option<Duration> {
        self.plan.settings.timeout.map(|timeout| timeout.saturating_sub(self.began.elapsed()))
    }

    fn is_out_of_time(&self) -> bool {
        self.time_left() == Some(Duration::ZERO)
    }

    fn wait(&self) -> Wait {
        Wait::new().timeout(self.time_left()).max_output(EXCERPT_CHARACTERS).job_notes(false)
    }
}
