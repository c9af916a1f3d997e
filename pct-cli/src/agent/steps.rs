//! Running one step of a run as a command in its session.

use std::time::{Duration, Instant};

use pct_pty::{Client, Error, ErrorCode, Run, State, Wait};

use super::RunFiles;
use super::plan::Plan;
use super::report::{Outcome, Phase, Report};

/// How much of a step's output is kept for the next attempt: its head, its error lines and its tail.
const EXCERPT: usize = 6000;
/// The codes of Ctrl-C, and of Ctrl-Z on macOS and on Linux. Other signals also end tests that hang or use up memory.
const INTERRUPTED: [i32; 3] = [130, 146, 148];

/// Why a run ends short of success.
pub enum Halt {
    Ended(Outcome),
    Error(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

/// A step that ended by itself.
pub struct Step {
    pub code: i32,
    pub excerpt: String,
}

pub struct Steps<'a> {
    pub plan: &'a Plan,
    pub client: Client,
    pub files: RunFiles,
    pub report: Report,
    pub began: Instant,
    pub listener: &'a dyn Fn(&Report),
}

impl Steps<'_> {
    pub fn run(&mut self, phase: Phase, command: &str) -> Result<Step, Halt> {
        self.check_stop()?;
        if self.time_left().is_some_and(|left| left.is_zero()) && self.report.id.is_some() {
            return Err(Halt::Ended(Outcome::TimedOut));
        }
        // A busy session refuses a run, but a command that slips in between two steps only delays it.
        let run = Run::new(command).queue(self.report.id.is_some()).state_file(self.plan.method.state_file);
        let follow = match self.client.stream(run.cwd(&self.plan.dir).phase(phase.to_string()), &self.wait()) {
            Err(error) if error.code == ErrorCode::Busy && self.time_left() == Some(Duration::ZERO) => {
                return Err(Halt::Ended(Outcome::TimedOut));
            }
            Err(error) if error.code == ErrorCode::Busy => {
                let hint = "`pct wait` waits for it, `pct stop` ends it, and `-s NAME` gives the run another session";
                return Err(Error::new(error.code, error.message, hint).into());
            }
            // A server that is on its way out may not get to say so.
            Err(error) if error.code == ErrorCode::NoSession || self.has_lost_its_server() => {
                return Err(Halt::Ended(Outcome::Stopped));
            }
            other => other?,
        };
        let (summary, report) = (follow.summary(), &mut self.report);
        report.attempts += u32::from(phase == Phase::Agent);
        (report.phase, report.id, report.last_command) = (phase, Some(summary.id), Some(summary.command));
        (report.final_exit_code, report.error_lines) = (None, Vec::new());
        self.tell();
        let mut result = follow.outcome()?;
        if result.state == State::WaitingInput {
            self.report.prompt.clone_from(&result.prompt);
            self.tell();
            result = self.client.wait(result.id, &self.wait().questions(false))?;
            self.report.prompt = None;
        }
        self.report.final_exit_code = result.exit_code;
        match (result.state, result.exit_code) {
            (State::Lost, _) => Err(Halt::Ended(Outcome::Lost)),
            (_, Some(code)) if INTERRUPTED.contains(&code) => Err(Halt::Ended(Outcome::Stopped)),
            (_, Some(code)) => self.check_stop().map(|()| Step { code, excerpt: result.output }),
            (_, None) => {
                // It may have ended just now, in which case there is nothing to stop.
                self.client
                    .stop(result.id)
                    .map(drop)
                    .or_else(|error| if error.code == ErrorCode::Idle { Ok(()) } else { Err(error) })?;
                self.report.final_exit_code = self.client.follow(result.id, &self.wait())?.summary().exit_code;
                Err(Halt::Ended(Outcome::TimedOut))
            }
        }
    }

    /// Makes the report known to `status` and to the caller.
    fn tell(&mut self) {
        self.save();
        (self.listener)(&self.report);
    }

    pub fn save(&mut self) {
        self.report.duration_ms = self.began.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        self.files.save(&self.report);
    }

    fn has_lost_its_server(&self) -> bool {
        self.client.status().is_ok_and(|status| status.server_pid.is_none())
    }

    fn check_stop(&self) -> Result<(), Halt> {
        if self.files.is_asked_to_stop() { Err(Halt::Ended(Outcome::Stopped)) } else { Ok(()) }
    }

    fn time_left(&self) -> Option<Duration> {
        self.plan.method.timeout.map(|timeout| timeout.saturating_sub(self.began.elapsed()))
    }

    fn wait(&self) -> Wait {
        Wait::new().timeout(self.time_left()).max_output(EXCERPT)
    }
}
