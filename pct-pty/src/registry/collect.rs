//! Removing what ended sessions have left, and ending idle ones.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use pct_core::wire::Request;
use pct_core::{Error, ErrorCode};

use super::Client;
use super::client::{orphans, wait_for_exit};
use crate::places::storage_error;
use crate::store::{self, JobList, JobOwner, StoredSession};
use crate::{ssh_agent, sys};

/// A folder is renamed to start with this before it is removed. No session's folder starts with a dot.
const REMOVED_PREFIX: &str = ".removed-";

impl Client {
    /// How long ago the session ended, or its server died. None while it, a job of its, or a process that it left, is
    /// alive. A job's session counts as ended only once the job is no longer listed.
    pub fn ended_for(&self) -> Option<Duration> {
        let folder = self.folder();
        if folder.is_claimed() || folder.check_format().is_err() {
            return None;
        }
        let is_listed_job = JobOwner::of(folder).is_some_and(|owner| owner.list().find(&owner.job).is_some());
        if is_listed_job || JobList::new(folder).has_live_job() {
            return None;
        }
        if let Some(ended_at) = StoredSession::read(folder).and_then(|stored| stored.ended_at) {
            return Some(Duration::from_millis(store::now().since(ended_at)));
        }
        // The folder has to stay, since `kill` finds a dead server's processes by it.
        if sys::has_jobs(&orphans(folder)) {
            return None;
        }
        let written_at = measure(folder.path()).written_at?;
        Some(written_at.elapsed().unwrap_or_default())
    }

    /// The size of the session's files.
    pub fn stored_bytes(&self) -> u64 {
        measure(self.folder().path()).bytes
    }

    /// Removes the session's files if it ended at least `age` ago. Returns whether it did.
    pub fn remove_if_ended(&self, age: Duration) -> Result<bool, Error> {
        let is_due = || self.ended_for().is_some_and(|ended| ended >= age);
        if !is_due() {
            return Ok(false);
        }
        let folder = self.folder();
        let registry = self.sessions.registry();
        // A start holds this lock until its server has claimed the folder, and finds the folder whole or gone.
        let lock = self.sessions.lock()?;
        let (_, is_alive) = self.sessions.reach(self.name())?;
        if is_alive || !is_due() || !folder.path().exists() {
            return Ok(false);
        }
        ssh_agent::uninstall(folder);
        let removed = registry.join(format!("{REMOVED_PREFIX}{:x}", getrandom::u64().unwrap_or(store::now().0)));
        fs::rename(folder.path(), removed).map_err(storage_error(folder.path()))?;
        drop(lock);
        // This also takes what an interrupted removal has left.
        for path in entries(&registry) {
            let is_removed = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(REMOVED_PREFIX));
            if is_removed && let Err(cause) = fs::remove_dir_all(&path) {
                tracing::warn!("cannot remove {}: {cause}", path.display());
            }
        }
        Ok(true)
    }

    /// How long the session has had no command or viewer. None if it has one, has a job, or has ended.
    pub fn idle_for(&self) -> Result<Option<Duration>, Error> {
        let status = self.wire_status(true)?;
        let is_running = status.latest.is_some_and(|latest| latest.ending.is_none());
        let has_jobs = status.has_jobs || JobList::new(self.folder()).has_live_job();
        let is_idle = status.server_pid.is_some() && !is_running && !has_jobs && status.viewers == 0;
        Ok(is_idle.then(|| Duration::from_millis(store::now().since(status.active_at))))
    }

    /// Ends the session if it has been [idle](Self::idle_for) for `limit`. Its server decides, so a command that has
    /// just come is never cut off. Returns whether it did.
    pub fn end_if_idle(&self, limit: Duration) -> Result<bool, Error> {
        match self.call(Request::Retire { idle_ms: limit.as_millis().try_into().unwrap_or(u64::MAX) }, None) {
            Err(error) if matches!(error.code, ErrorCode::Busy | ErrorCode::NoSession) => return Ok(false),
            answer => answer?,
        };
        wait_for_exit(self.folder(), |stored| stored.is_some_and(|stored| stored.ended_at.is_some()));
        Ok(true)
    }
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().filter_map(|entry| Some(entry.ok()?.path()))
}

struct DiskUsage {
    bytes: u64,
    /// When the last of them were written.
    written_at: Option<SystemTime>,
}

/// What there is under `path`. Links are not followed.
fn measure(path: &Path) -> DiskUsage {
    let Ok(file) = fs::symlink_metadata(path) else { return DiskUsage { bytes: 0, written_at: None } };
    let written_at = file.modified().ok();
    if !file.is_dir() {
        return DiskUsage { bytes: file.len(), written_at };
    }
    let mut usage = DiskUsage { bytes: 0, written_at };
    for entry in entries(path) {
        let part = measure(&entry);
        usage.bytes += part.bytes;
        usage.written_at = usage.written_at.max(part.written_at);
    }
    usage
}
