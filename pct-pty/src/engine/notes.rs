//! What has happened beside a command. The next result of a program's command tells it.

use std::time::{Duration, Instant};

use pct_core::output::printable;
use pct_core::redact::{Secrets, redact};

use super::shell::HostedShell;
use crate::sys::{Pid, StoppedJob};

const MAX_NOTES: usize = 16;
/// In a burst of short commands, reading the process table for each would add to every round trip.
const JOB_CHECK_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(super) struct Notes {
    lines: Vec<String>,
    /// The stopped jobs that need no further note.
    known_jobs: Vec<Pid>,
    jobs_checked_at: Option<Instant>,
}

impl Notes {
    pub(super) fn add(&mut self, note: &str) {
        let note = printable(note).into_owned();
        if self.lines.len() < MAX_NOTES && !self.lines.contains(&note) {
            self.lines.push(note);
        }
    }

    pub(super) fn lines(&self) -> &[String] {
        &self.lines
    }

    pub(super) fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.lines)
    }

    /// Notes each background job that the system has stopped for using the terminal. The shell does not say that to a
    /// program. After Ctrl-Z, `has_suspended` is set, and whoever pressed it needs no note.
    pub(super) fn check_stopped_jobs(
        &mut self,
        shell: &HostedShell,
        has_suspended: bool,
        secrets: &Secrets,
        now: Instant,
    ) {
        let is_due = self.jobs_checked_at.is_none_or(|checked_at| now - checked_at >= JOB_CHECK_INTERVAL);
        if !is_due && !has_suspended {
            return;
        }
        self.jobs_checked_at = Some(now);
        let jobs = shell.stopped_jobs();
        for job in &jobs {
            let is_known = has_suspended || self.known_jobs.contains(&job.pid);
            if !is_known && job.wants_terminal != Some(false) {
                self.add(&describe(job, &shell.job_command(job.pid), secrets));
            }
        }
        self.known_jobs = jobs.iter().map(|job| job.pid).collect();
    }
}

fn describe(job: &StoppedJob, command: &str, secrets: &Secrets) -> String {
    let command = abbreviate(command, secrets);
    let reason = if job.wants_terminal.is_some() { "because" } else { "probably because" };
    format!(
        "background process {} ({}) is stopped, {reason} it used the terminal; start it with </dev/null, or run `fg`",
        job.pid.0,
        command.trim_end()
    )
}

/// The start of a command's text, masked, for a message.
pub(super) fn abbreviate(command: &str, secrets: &Secrets) -> String {
    const SHOWN_CHARACTERS: usize = 60;
    redact(command, secrets).chars().take(SHOWN_CHARACTERS).collect()
}
