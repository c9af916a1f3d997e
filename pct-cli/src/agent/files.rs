//! What other processes can know of a session's run. The files are kept with the session's own, and go with them.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use pct_pty::{Client, Error, ErrorCode, Remedy, system};

use super::report::{RunOutcome, RunReport};

/// A process that only checks for a run holds the lock for a moment too, so a claim is tried several times.
const CLAIM_ATTEMPTS: u32 = 20;
const CLAIM_PAUSE: Duration = Duration::from_millis(10);

pub struct RunFiles {
    folder: PathBuf,
}

impl RunFiles {
    pub fn of(client: &Client) -> Self {
        Self { folder: client.files_dir() }
    }

    /// Makes this the session's only run, for as long as the result lives.
    pub fn claim(&self) -> Result<File> {
        let unwritable = || format!("cannot write in {}", self.folder.display());
        let lock = system::open_lock(&self.lock_path()).with_context(unwritable)?;
        for _ in 0..CLAIM_ATTEMPTS {
            if lock.try_lock().is_ok() {
                self.clear_stop_request().with_context(unwritable)?;
                return Ok(lock);
            }
            std::thread::sleep(CLAIM_PAUSE);
        }
        let message = "an agent is already at work in this session";
        Err(Error::with_remedy(ErrorCode::Busy, message, Remedy::CheckOrStopAgent).into())
    }

    /// The latest run's report, if there is one that can be read.
    pub fn report(&self) -> Option<RunReport> {
        // A run saves its last report before it lets go of the lock, so the lock is looked at first.
        let was_claimed = self.is_claimed();
        let content = fs::read(self.report_path()).ok()?;
        let mut report: RunReport = serde_json::from_slice(&content).ok()?;
        if report.outcome == RunOutcome::Running && !was_claimed && !self.is_claimed() {
            report.outcome = RunOutcome::Lost;
        }
        Some(report)
    }

    /// If this fails, as on a full disk, `status` shows an older report and the run goes on.
    pub fn save(&self, report: &RunReport) {
        // The session's files may have been removed, and must not come back.
        if self.folder.exists()
            && let Err(cause) = self.write_report(report)
        {
            tracing::warn!("cannot save the run's report: {cause}");
        }
    }

    fn write_report(&self, report: &RunReport) -> io::Result<()> {
        system::write_private(&self.report_path(), &serde_json::to_vec(report)?)
    }

    /// Tells a run not to start another step, whatever code the present one ends with. Returns whether one was told.
    pub fn ask_to_stop(&self) -> bool {
        self.is_claimed() && system::write_private(&self.stop_request_path(), b"").is_ok()
    }

    pub fn is_asked_to_stop(&self) -> bool {
        self.stop_request_path().exists()
    }

    fn clear_stop_request(&self) -> io::Result<()> {
        match fs::remove_file(self.stop_request_path()) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn is_claimed(&self) -> bool {
        let Ok(lock) = File::open(self.lock_path()) else { return false };
        matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock))
    }

    fn report_path(&self) -> PathBuf {
        self.folder.join("auto.json")
    }

    fn lock_path(&self) -> PathBuf {
        self.folder.join("auto.lock")
    }

    fn stop_request_path(&self) -> PathBuf {
        self.folder.join("auto.stop")
    }
}
