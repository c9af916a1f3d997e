//! What has happened beside a command. The next result of a program's command tells it.

use std::time::{Duration, Instant};

use pct_core::output::printable;
use pct_core::redact::redact;

use super::State;
use crate::sys::{self, Pid, StoppedJob};

const MAX_NOTES: usize = 16;
/// Reading the process table would be a part of each round trip in a burst of short commands.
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

    pub(super) fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.lines)
    }
}

impl State {
    /// The notes for a command that has not ended.
    pub(super) fn notes_so_far(&mut self) -> Vec<String> {
        self.note_stopped_jobs();
        let mut notes = self.notes.lines.clone();
        if self.lifecycle.is_starting() && self.shell.blueprint.startup_files {
            notes.push("it has not started: the shell is still in its start-up files".into());
        }
        notes
    }

    /// A background job that uses the terminal is stopped by the system, and the shell does not say so to a program.
    pub(super) fn note_stopped_jobs(&mut self) {
        let is_due = self.notes.jobs_checked_at.is_none_or(|at| at.elapsed() >= JOB_CHECK_INTERVAL);
        if !is_due && !self.keyboard.has_suspended() {
            return;
        }
        self.notes.jobs_checked_at = Some(Instant::now());
        let jobs = self.shell.stopped_jobs();
        for job in &jobs {
            // Whoever pressed Ctrl-Z knows.
            let is_known = self.keyboard.has_suspended() || self.notes.known_jobs.contains(&job.pid);
            if !is_known && job.wants_terminal != Some(false) {
                let note = self.describe(job);
                self.notes.add(&note);
            }
        }
        self.notes.known_jobs = jobs.iter().map(|job| job.pid).collect();
    }

    fn describe(&self, job: &StoppedJob) -> String {
        const SHOWN_CHARACTERS: usize = 60;
        let command = match sys::image(job.pid) {
            Some(image) if Some(image.identity) != self.shell.hooked_image => image.arguments.join(" "),
            _ => "a subshell".into(),
        };
        let command: String = redact(&command, self.capture.masks.known()).chars().take(SHOWN_CHARACTERS).collect();
        let reason = if job.wants_terminal.is_some() { "because" } else { "probably because" };
        format!(
            "background process {} ({}) is stopped, {reason} it used the terminal; start it with </dev/null, or run `fg`",
            job.pid.0,
            command.trim_end()
        )
    }
}
