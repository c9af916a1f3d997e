//! What is uncommitted in a repository at one moment. Taking this writes nothing into the repository.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use pct_pty::Error;

use super::Git;

/// A larger file is known by its size and time.
const MAX_FILE: u64 = 4 << 20;
/// The most content that one snapshot keeps.
const MAX_KEPT: usize = 64 << 20;

/// A path as git prints it, which need not be UTF-8.
pub type GitPath = Vec<u8>;

pub struct Snapshot {
    pub head: Option<String>,
    pub files: BTreeMap<GitPath, Uncommitted>,
    /// Ignored files, and folders with their final slash.
    ignored: Vec<GitPath>,
}

pub struct Uncommitted {
    /// Differs when the content does. A file that is gone has none.
    pub stamp: Option<u64>,
    pub is_empty: bool,
    /// Whether it is tracked, modified, and has nothing staged.
    pub is_unstaged_edit: bool,
    /// None if it is large, or no plain file.
    pub content: Option<Vec<u8>>,
}

impl Snapshot {
    pub fn take(git: &Git) -> Result<Self, Error> {
        let flags = ["status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames"];
        let (mut files, mut ignored, mut room) = (BTreeMap::new(), Vec::new(), MAX_KEPT);
        for entry in git.run(&flags, b"")?.split(|&byte| byte == 0) {
            let Some((status, path)) = entry.split_at_checked(3) else { continue };
            if status == b"!! " {
                ignored.push(path.to_vec());
                continue;
            }
            let (stamp, content) = look(&on_disk(git, path));
            let is_empty = content.as_ref().is_some_and(Vec::is_empty);
            let content = content.filter(|content| content.len() <= room);
            room -= content.as_ref().map_or(0, Vec::len);
            files.insert(path.to_vec(), Uncommitted { stamp, is_empty, is_unstaged_edit: status == b" M ", content });
        }
        Ok(Self { head: git.head(), files, ignored })
    }

    /// Equal for two snapshots between which no file that git sees has changed.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.head.hash(&mut hasher);
        self.files.iter().for_each(|(path, file)| (path, file.stamp).hash(&mut hasher));
        hasher.finish()
    }

    pub fn was_ignored(&self, path: &[u8]) -> bool {
        self.ignored.iter().any(|ignored| ignored == path || (ignored.ends_with(b"/") && path.starts_with(ignored)))
    }
}

pub fn on_disk(git: &Git, path: &[u8]) -> PathBuf {
    git.dir().join(String::from_utf8_lossy(path).as_ref())
}

/// A file's stamp, and its content if it is a small plain file.
fn look(path: &Path) -> (Option<u64>, Option<Vec<u8>>) {
    let Ok(metadata) = path.symlink_metadata() else { return (None, None) };
    let content = (metadata.is_file() && metadata.len() <= MAX_FILE).then(|| fs::read(path).ok()).flatten();
    let mut hasher = DefaultHasher::new();
    match &content {
        Some(content) => content.hash(&mut hasher),
        None => (metadata.len(), metadata.modified().ok()).hash(&mut hasher),
    }
    (Some(hasher.finish()), content)
}
