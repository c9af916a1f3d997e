//! Whether an attempt changed any file.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::git::Git;
use crate::git::changes::Snapshot;

/// A project outside git may be a whole home directory.
const MAX_ENTRIES: usize = 20_000;

/// Stays the same while the project's files do. With none, nobody knows, and no run ends early.
pub fn of(project: &Path) -> Option<u64> {
    match Git::discover(project) {
        Some(git) => Snapshot::take(&git).ok().map(|snapshot| snapshot.fingerprint()),
        None => of_folder(project),
    }
}

fn of_folder(project: &Path) -> Option<u64> {
    let (mut stamps, mut folders) = (BTreeMap::new(), vec![project.to_owned()]);
    while let Some(folder) = folders.pop() {
        let entries = fs::read_dir(folder).ok()?.flatten();
        for entry in entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".pct-")) {
            let metadata = entry.metadata().ok()?;
            folders.extend(metadata.is_dir().then(|| entry.path()));
            stamps.insert(entry.path(), (metadata.len(), metadata.modified().ok()));
            if stamps.len() > MAX_ENTRIES {
                return None;
            }
        }
    }
    let mut hasher = DefaultHasher::new();
    stamps.hash(&mut hasher);
    Some(hasher.finish())
}
