//! A session's list of its jobs, and the names of the sessions in which its jobs and copies run.
//!
//! `jobs/` has a file for each job, which says how to run it again. `untold/` has an empty file for each job whose end
//! no result has named yet. Whoever removes that file tells the end, so it is told once.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use pct_core::command::{CommandId, Ending, Timestamp};
use pct_core::{Error, ErrorCode, JobName, Remedy, SessionName};
use serde::{Deserialize, Serialize};

use super::{Folder, Lock, Records, StoredSession, fingerprint, lines, remove_old};
use crate::atomic_write::AtomicWrite;
use crate::port::Port;
use crate::sys;

/// Each caller before this one may stop a job and start a server.
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// One job, as it was last started.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct JobEntry {
    pub name: JobName,
    /// The session that it runs in.
    pub session: SessionName,
    /// Its command's id there.
    pub id: CommandId,
    pub started_at: Timestamp,
    /// Not redacted.
    pub command: String,
    pub dir: String,
    pub phase: Option<String>,
    pub subshell: bool,
    pub wait: RememberedWait,
}

/// What the call that started a job waited for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RememberedWait {
    pub until: Option<String>,
    pub port: Option<Port>,
    pub timeout: Option<Duration>,
    pub ignores_questions: bool,
}

pub(crate) struct JobList<'a> {
    /// The folder of the session that the jobs belong to.
    folder: &'a Folder,
}

impl<'a> JobList<'a> {
    pub(crate) fn new(folder: &'a Folder) -> Self {
        Self { folder }
    }

    /// Makes callers take turns at starting and ending the session's jobs and copies.
    pub(crate) fn lock(&self) -> Result<Lock, Error> {
        Lock::take(self.folder.join("jobs.lock"), LOCK_TIMEOUT)
    }

    /// The jobs, by name.
    pub(crate) fn entries(&self) -> Vec<JobEntry> {
        self.entries_named_in("jobs")
    }

    pub(crate) fn find(&self, name: &JobName) -> Option<JobEntry> {
        self.read(&fingerprint(name.as_str()))
    }

    /// Lists a job that has just started, in place of any other of that name.
    pub(crate) fn add(&self, entry: &JobEntry) -> io::Result<()> {
        for (folder, content) in [("jobs", lines::encode(entry)), ("untold", Vec::new())] {
            sys::create_private_dir(&self.folder.join(folder))?;
            AtomicWrite::private().write(&self.path(folder, &entry.name), &content)?;
        }
        Ok(())
    }

    pub(crate) fn remove(&self, name: &JobName) {
        self.expect_end(name);
        remove_old(&self.path("jobs", name));
    }

    /// Notes that a caller ends the job, so that its end is no news.
    pub(crate) fn expect_end(&self, name: &JobName) {
        remove_old(&self.path("untold", name));
    }

    /// The jobs but `except` that have ended by themselves since this was last asked, with their exit codes. One that
    /// was lost has none.
    pub(crate) fn take_ended(&self, except: Option<&JobName>) -> Vec<(JobName, Option<i32>)> {
        let mut ended = Vec::new();
        for entry in self.entries_named_in("untold") {
            if Some(&entry.name) != except
                && let Some(ending) = self.ending(&entry)
                && fs::remove_file(self.path("untold", &entry.name)).is_ok()
            {
                ended.push((entry.name, ending.code));
            }
        }
        ended
    }

    /// Whether the session of some job has a server.
    pub(crate) fn has_live_job(&self) -> bool {
        self.entries().iter().any(|entry| self.is_live(entry))
    }

    pub(crate) fn is_live(&self, entry: &JobEntry) -> bool {
        self.folder.sibling(&entry.session).is_claimed()
    }

    /// How the job has ended, if it has. This reads only files, so a server that is stopped holds nobody up.
    pub(crate) fn ending(&self, entry: &JobEntry) -> Option<Ending> {
        // A server records the end before it exits, so the record is read last.
        let is_live = self.is_live(entry);
        let record = Records::new(&self.folder.sibling(&entry.session)).find(entry.id);
        match record.and_then(|record| record.ending) {
            None if !is_live => Some(Ending::default()),
            ending => ending,
        }
    }

    fn entries_named_in(&self, folder: &str) -> Vec<JobEntry> {
        let files = fs::read_dir(self.folder.join(folder)).into_iter().flatten().flatten();
        let file_names = files.filter_map(|file| file.file_name().into_string().ok());
        let mut entries: Vec<_> =
            file_names.filter(|name| !name.starts_with('.')).filter_map(|name| self.read(&name)).collect();
        entries.sort_by(|one, other| one.name.cmp(&other.name));
        entries
    }

    fn read(&self, file_name: &str) -> Option<JobEntry> {
        let line = fs::read(self.folder.join("jobs").join(file_name)).ok()?;
        lines::decode(line.trim_ascii_end())
    }

    /// A fingerprint is a file name on every platform, which `aux` or `test:watch` is not.
    fn path(&self, folder: &str, name: &JobName) -> PathBuf {
        self.folder.join(folder).join(fingerprint(name.as_str()))
    }
}

/// What makes a session a job: its name in a list, and the folder that has that list.
pub(crate) struct JobOwner {
    pub job: JobName,
    pub folder: Folder,
}

impl JobOwner {
    /// None unless the session in `folder` is a job's.
    pub(crate) fn of(folder: &Folder) -> Option<Self> {
        let spec = StoredSession::read(folder)?.spec;
        Some(Self { job: spec.job()?.clone(), folder: folder.sibling(spec.parent.as_ref()?) })
    }

    pub(crate) fn list(&self) -> JobList<'_> {
        JobList::new(&self.folder)
    }
}

/// The error for a call that needs the job to be running.
pub(crate) fn job_is_not_running(job: &JobName) -> Error {
    job_error(ErrorCode::Idle, format!("job {job} is not running"), Remedy::RestartJob, job)
}

/// An error whose hint has calls that reach the job.
pub(crate) fn job_error(code: ErrorCode, message: String, remedy: Remedy, job: &JobName) -> Error {
    let mut error = Error::with_remedy(code, message, remedy);
    error.hint = remedy.command_line_hint(&format!("pct --job {job}"));
    error
}

/// The names of the sessions that belong to one parent: `PARENT@JOB` for a job, and `PARENT+NUMBER` for a copy.
pub(crate) struct ChildNames {
    stem: String,
}

impl ChildNames {
    /// Leaves room for the longest name of a job.
    const MAX_STEM_BYTES: usize = 51;

    pub(crate) fn of(parent: &SessionName) -> Self {
        let name = parent.as_str();
        if name.len() <= Self::MAX_STEM_BYTES {
            return Self { stem: name.into() };
        }
        // Two long names may differ only at their ends.
        let suffix = &fingerprint(name)[8..];
        let start = &name[..name.floor_char_boundary(Self::MAX_STEM_BYTES - suffix.len() - 1)];
        Self { stem: format!("{start}-{suffix}") }
    }

    /// Whether a session of this name can be a job's or a copy. For most, that saves reading the spec.
    pub(crate) fn may_be_child(name: &SessionName) -> bool {
        name.as_str().contains(['@', '+'])
    }

    pub(crate) fn job(&self, name: &JobName) -> Result<SessionName, Error> {
        format!("{}@{name}", self.stem).parse()
    }

    pub(crate) fn copy(&self, number: u64) -> Result<SessionName, Error> {
        format!("{}+{number}", self.stem).parse()
    }

    pub(crate) fn copy_number(&self, name: &SessionName) -> Option<u64> {
        name.as_str().strip_prefix(&self.stem)?.strip_prefix('+')?.parse().ok()
    }

    /// The sessions beside the parent's `folder` whose names have one of the two forms. Only its spec says whether
    /// such a session is a child.
    pub(crate) fn taken(&self, folder: &Folder) -> Vec<SessionName> {
        let registry = folder.path().parent().unwrap_or(folder.path());
        let files = fs::read_dir(registry).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            files.filter_map(|file| SessionName::from_file_name(file.file_name().to_str()?)).collect();
        names.retain(|name| name.as_str().strip_prefix(&self.stem).is_some_and(|rest| rest.starts_with(['@', '+'])));
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_parents_that_differ_only_at_the_end_have_different_jobs() {
        let job = "j".repeat(32).parse().unwrap();
        let name = |last: char| {
            let parent = format!("{}{last}", "长".repeat(27)).parse().unwrap();
            ChildNames::of(&parent).job(&job).unwrap()
        };
        assert_ne!(name('a'), name('b'));
    }
}
