//! The `session` file: what a session is, and when it started and ended.

use std::io;

use pct_core::SessionName;
use pct_core::command::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Folder, lines};
use crate::spec::SessionSpec;

const FILE: &str = "session";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct StoredSession {
    #[serde(flatten)]
    pub spec: SessionSpec,
    /// When its latest server started.
    pub started_at: Timestamp,
    /// When it was ended on purpose. Without this, a session with no server has crashed.
    pub ended_at: Option<Timestamp>,
    /// Whether it keeps `.pct-state.json` in its project.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub state_file: bool,
    /// Whether the spec is whole. The first release stored no parent, size or limits.
    has_whole_spec: bool,
}

impl StoredSession {
    pub(crate) fn new(spec: SessionSpec, started_at: Timestamp) -> Self {
        Self { spec, started_at, ended_at: None, state_file: false, has_whole_spec: true }
    }

    /// None if the file is missing, or has no sound line.
    pub(crate) fn read(folder: &Folder) -> Option<Self> {
        let mut first = None;
        lines::for_each(&folder.join(FILE), |line| {
            if first.is_none() {
                first = lines::decode::<Self>(line);
            }
        });
        let mut stored = first?;
        if !stored.has_whole_spec {
            stored.spec.parent = parent_by_name(folder);
        }
        Some(stored)
    }

    /// Writes it twice, so that damage to one line does not cost the session its project.
    pub(crate) fn write(&self, folder: &Folder) -> io::Result<()> {
        folder.replace(FILE, &lines::encode(self).repeat(2))
    }
}

/// Under the first release, only its name tells that a session is a fork.
fn parent_by_name(folder: &Folder) -> Option<SessionName> {
    let name = SessionName::from_file_name(folder.path().file_name()?.to_str()?)?;
    fork_stem(&name)
}

/// What comes before `-fork-N` in a name.
pub(crate) fn fork_stem(name: &SessionName) -> Option<SessionName> {
    let (stem, number) = name.as_str().rsplit_once("-fork-")?;
    number.parse::<u32>().ok()?;
    stem.parse().ok()
}
