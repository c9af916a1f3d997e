//! Removing what ended sessions have left, and ending idle ones.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use pct_core::wire::Request;
use pct_core::{Error, ErrorCode};

use super::{Client, ssh_agent};
use crate::places::storage_error;
use crate::store::{self, Meta};
use crate::sys::{self, ProcessTree};

/// No session's folder starts with a dot.
const DOOMED: &str = ".removed-";
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

impl Client {
    /// How long ago the session ended, or its server died. None while it, or a process that it left, is alive.
    pub fn ended_for(&self) -> Option<Duration> {
        let folder = self.folder();
        if folder.is_claimed() || folder.check_format().is_err() {
            return None;
        }
        if let Some(ended_at) = Meta::read(folder).and_then(|meta| meta.ended_at) {
            return Some(Duration::from_millis(store::now().since(ended_at)));
        }
        // `kill` finds a dead server's processes by its folder.
        let has_orphans =
            sys::has_jobs(&ProcessTree { marker: folder.marker(), shell: None, includes_own_descendants: false });
        let written_at = measure(folder.path()).1.filter(|_| !has_orphans)?;
        Some(written_at.elapsed().unwrap_or_default())
    }

    /// The size of the session's files.
    pub fn stored_bytes(&self) -> u64 {
        measure(self.folder().path()).0
    }

    /// Removes the session's files if it ended at least `age` ago. Returns whether it did.
    pub fn remove_if_ended(&self, age: Duration) -> Result<bool, Error> {
        let is_due = || self.ended_for().is_some_and(|ended| ended >= age);
        if !is_due() {
            return Ok(false);
        }
        let (folder, registry) = (self.folder(), self.sessions.registry());
        // A start holds this lock until its server has claimed the folder, and finds the folder whole or gone.
        let lock = self.sessions.lock()?;
        if self.sessions.reach(self.name())?.1 || !is_due() || !folder.path().exists() {
            return Ok(false);
        }
        ssh_agent::uninstall(folder);
        let doomed = registry.join(format!("{DOOMED}{:x}", getrandom::u64().unwrap_or(store::now().0)));
        fs::rename(folder.path(), doomed).map_err(storage_error(folder.path()))?;
        drop(lock);
        // This takes with it what an interrupted removal has left.
        let is_doomed =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DOOMED));
        entries(&registry).filter(is_doomed).for_each(|path| drop(fs::remove_dir_all(path)));
        Ok(true)
    }

    /// How long the session has had no command or viewer. None if it has one, has a job, or has ended.
    pub fn idle_for(&self) -> Result<Option<Duration>, Error> {
        let status = self.wire_status(true)?;
        let is_running = status.latest.is_some_and(|latest| latest.ending.is_none());
        let is_idle = status.server_pid.is_some() && !is_running && !status.has_jobs && status.viewers == 0;
        Ok(is_idle.then(|| Duration::from_millis(store::now().since(status.active_at))))
    }

    /// Ends the session if it has been [idle](Self::idle_for) for `limit`. Its server decides, so a command that has
    /// just come is never cut off. Returns whether it did.
    pub fn end_if_idle(&self, limit: Duration) -> Result<bool, Error> {
        match self.call(Request::Retire { idle_ms: limit.as_millis().try_into().unwrap_or(u64::MAX) }, None) {
            Err(error) if matches!(error.code, ErrorCode::Busy | ErrorCode::NoSession) => return Ok(false),
            answer => answer?,
        };
        let (began, folder) = (Instant::now(), self.folder());
        let is_exiting = || folder.is_claimed() && Meta::read(folder).is_some_and(|meta| meta.ended_at.is_some());
        while is_exiting() && began.elapsed() < EXIT_PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(true)
    }
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().filter_map(|entry| Some(entry.ok()?.path()))
}

/// The bytes under `path`, and when the last were written. Links are not followed.
fn measure(path: &Path) -> (u64, Option<SystemTime>) {
    let Ok(file) = fs::symlink_metadata(path) else { return (0, None) };
    if !file.is_dir() {
        return (file.len(), file.modified().ok());
    }
    let parts = entries(path).map(|entry| measure(&entry));
    parts.fold((0, file.modified().ok()), |all, part| (all.0 + part.0, all.1.max(part.1)))
}
