//! `.pct-state.json`. The session writes it, so it is right also when a command ends with no caller waiting.

use std::path::Path;

use pct_core::command::CommandId;
use pct_core::redact::redact;

use super::State;
use crate::project_files::write_hidden;
use crate::terminal::ProjectState;

const FILE: &str = ".pct-state.json";

impl State {
    pub(super) fn switch_state_file(&mut self, is_wanted: Option<bool>) {
        if let Some(is_wanted) = is_wanted.filter(|&is_wanted| is_wanted != self.meta.state_file) {
            self.meta.state_file = is_wanted;
            let _ = self.meta.write(&self.folder);
        }
    }

    /// This runs before any caller hears of the change, so a caller never reads an older state than it knows.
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
        // A project that is read-only or gone must not hold up its commands.
        let _ = write_hidden(Path::new(&self.meta.project_dir), FILE, json.as_bytes());
    }
}
