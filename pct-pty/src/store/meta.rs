//! What a session is: the facts that outlast its server.

use std::io;

use pct_core::command::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Folder, lines};

const FILE: &str = "session";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Meta {
    /// The directory of its project.
    pub project_dir: String,
    /// The front end that made it, such as `code` or `mcp`.
    pub kind: String,
    pub shell: String,
    pub startup_files: bool,
    /// The directory that its shell started in.
    pub dir: String,
    pub started_at: Timestamp,
    /// When it was ended on purpose. Without this, a session with no server has crashed.
    pub ended_at: Option<Timestamp>,
    /// Whether it keeps `.pct-state.json` in its project.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub state_file: bool,
}

impl Meta {
    pub(crate) fn read(folder: &Folder) -> Option<Self> {
        let mut meta = None;
        lines::for_each(&folder.join(FILE), |line| meta = meta.take().or_else(|| lines::decode(line)));
        meta
    }

    /// Writes it twice, so that damage to one line does not cost the session its project.
    pub(crate) fn write(&self, folder: &Folder) -> io::Result<()> {
        folder.replace(FILE, &lines::encode(self).repeat(2))
    }
}
