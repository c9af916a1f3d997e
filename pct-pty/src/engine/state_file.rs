//! `.pct-state.json`. The session writes it, so it is right also when a command ends with no caller waiting.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use pct_core::command::CommandId;
use pct_core::redact::redact;
use pct_core::wire::Response;

use super::State;
use crate::project_files::write_hidden;
use crate::terminal::ProjectState;

const FILE: &str = ".pct-state.json";
/// How long an answer waits for the file. A project on a dead network share must not hold its callers up for ever.
const TIMEOUT: Duration = Duration::from_secs(5);
const LATE_NOTE: &str = ".pct-state.json is out of date, because the project's disk does not answer";

/// Writes the file on a thread of its own, so that a slow disk holds up neither the terminal nor other requests.
#[derive(Default)]
pub(super) struct StateFile {
    queue: Mutex<Queue>,
    written: Condvar,
}

#[derive(Default)]
struct Queue {
    /// The newest content that has not been written, and its project. An older one is never needed.
    next: Option<(PathBuf, String)>,
    /// When the write that is going on began.
    writing_since: Option<Instant>,
}

impl StateFile {
    fn write(self: &Arc<Self>, project: PathBuf, json: String) {
        let mut queue = self.queue.lock();
        queue.next = Some((project, json));
        if queue.writing_since.is_none() {
            let file = Arc::clone(self);
            let writer = std::thread::Builder::new().name("pct-state".into()).spawn(move || file.write_queued());
            // Without a thread the content stays queued, and the next change tries again.
            queue.writing_since = writer.is_ok().then(Instant::now);
        }
    }

    fn write_queued(&self) {
        let mut queue = self.queue.lock();
        while let Some((project, json)) = queue.next.take() {
            queue.writing_since = Some(Instant::now());
            // A project that is read-only or gone must not hold up its commands.
            let _ = MutexGuard::unlocked(&mut queue, || write_hidden(&project, FILE, json.as_bytes()));
        }
        queue.writing_since = None;
        self.written.notify_all();
    }

    /// Holds back a response that tells of a command until the file does too, so that a caller never reads an older
    /// state than its result. If that takes too long, the result says so.
    pub(super) fn hold_back(&self, response: &mut Response) {
        let ending = match response {
            Response::Found(found) => found.record.ending.as_mut(),
            Response::Progress(progress) if progress.ending.is_some() => progress.ending.as_mut(),
            Response::Status(_) => None,
            _ => return,
        };
        if !self.wait_until_current()
            && let Some(ending) = ending
        {
            let earlier = ending.note.take().map(|note| note + "\n").unwrap_or_default();
            ending.note = Some(earlier + LATE_NOTE);
        }
    }

    /// Waits until the file has every change so far. Returns whether it has.
    pub(super) fn wait_until_current(&self) -> bool {
        let mut queue = self.queue.lock();
        let Some(since) = queue.writing_since else { return queue.next.is_none() };
        self.written.wait_while_until(&mut queue, |queue| queue.writing_since.is_some(), since + TIMEOUT);
        queue.writing_since.is_none()
    }
}

impl State {
    pub(super) fn switch_state_file(&mut self, is_wanted: Option<bool>) {
        if let Some(is_wanted) = is_wanted.filter(|&is_wanted| is_wanted != self.meta.state_file) {
            self.meta.state_file = is_wanted;
            let _ = self.meta.write(&self.folder);
        }
    }

    pub(super) fn write_state_file(&self, id: CommandId) {
        if !self.meta.state_file {
            return;
        }
        let Ok(record) = self.ledger.find(id) else { return };
        let (submission, ending) = (&record.submission, record.ending.as_ref());
        let state = ProjectState {
            project_dir: self.meta.project_dir.clone(),
            session: self.name.clone(),
            last_command: Some(redact(&submission.command, self.capture.masks.known()).into_owned()),
            last_exit_code: ending.and_then(|ending| ending.code),
            phase: submission.phase.clone(),
            updated_at: ending.map_or(submission.at, |ending| ending.at),
        };
        let json = serde_json::to_string_pretty(&state).unwrap_or_default() + "\n";
        self.state_file.write(self.meta.project_dir.clone().into(), json);
    }
}
