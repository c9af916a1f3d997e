//! What other processes can know of a session's run. The files are kept with the session's own, and go with them.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use pct_pty::{Client, Error, ErrorCode, system};

use super::report::{Outcome, Report};

pub struct RunFiles(PathBuf);

impl RunFiles {
    pub fn of(client: &Client) -> Self {
        Self(client.files_dir())
    }

    /// Makes this the session's only run, for as long as the result lives.
    pub fn claim(&self) -> Result<File> {
        let lock = system::open_lock(&self.lock()).with_context(|| format!("cannot write in {}", self.0.display()))?;
        // Whoever only looks holds the lock for a moment too.
        for _ in 0..20 {
            if lock.try_lock().is_ok() {
                let _ = fs::remove_file(self.stop_request());
                return Ok(lock);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        let hint = "`pct status` shows how far it is, and `pct stop` ends it";
        Err(Error::new(ErrorCode::Busy, "an agent is already at work in this session", hint).into())
    }

    /// The latest run's report.
    pub fn report(&self) -> Option<Report> {
        // A run saves its last report before it lets go of the lock, so the lock is looked at first.
        let was_claimed = self.is_claimed();
        let mut report: Report = serde_json::from_slice(&fs::read(self.0.join("auto.json")).ok()?).ok()?;
        if report.outcome == Outcome::Running && !was_claimed && !self.is_claimed() {
            report.outcome = Outcome::Lost;
        }
        Some(report)
    }

    /// A full disk costs `status` its news, and the run goes on.
    pub fn save(&self, report: &Report) {
        if self.0.exists() {
            let _ = serde_json::to_vec(report).map(|json| system::write_private(&self.0.join("auto.json"), &json));
        }
    }

    /// Tells a run not to start another step, whatever code the present one ends with. False if there is no run.
    pub fn ask_to_stop(&self) -> bool {
        self.is_claimed() && system::write_private(&self.stop_request(), b"").is_ok()
    }

    pub fn is_asked_to_stop(&self) -> bool {
        self.stop_request().exists()
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    fn is_claimed(&self) -> bool {
        File::open(self.lock()).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn lock(&self) -> PathBuf {
        self.0.join("auto.lock")
    }

    fn stop_request(&self) -> PathBuf {
        self.0.join("auto.stop")
    }
}
