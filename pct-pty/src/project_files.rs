//! A project's root, and pct's own files there, which git must not see.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::atomic_write::{AtomicWrite, TEMPORARY_FILES};

/// The top level of the git repository or worktree that holds `dir`, else `dir`.
pub fn project_root(dir: &Path) -> &Path {
    let is_top_level = |dir: &&Path| dir.join(".git").is_file() || dir.join(".git/HEAD").exists();
    dir.ancestors().find(is_top_level).unwrap_or(dir)
}

/// Gives the file `name` in `project` new content all at once. If it cannot be hidden, it is not written.
pub(crate) fn write_hidden(project: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    exclude(project, name)?;
    AtomicWrite::private().write(&project.join(name), content)
}

/// Adds to the file `name` in `project`, which is hidden through the repository's `info/exclude`.
pub fn append_hidden(project: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    let path = project.join(name);
    // A repository can bring a link with it that leads to any file of the user's.
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::other("it is not a plain file"));
    }
    exclude(project, name)?;
    crate::sys::private_file().append(true).create(true).open(path)?.write_all(content)
}

/// The git directory that all of a repository's worktrees share.
fn common_git_dir(top_level: &Path) -> Option<PathBuf> {
    let dot_git = top_level.join(".git");
    let own = match fs::read_to_string(&dot_git) {
        Ok(link) => top_level.join(link.strip_prefix("gitdir:")?.trim()),
        Err(_) => dot_git,
    };
    let common = fs::read_to_string(own.join("commondir")).map_or(own.clone(), |path| own.join(path.trim()));
    common.join("HEAD").exists().then_some(common)
}

fn exclude(project: &Path, name: &str) -> io::Result<()> {
    let Some(info) = common_git_dir(project_root(project)).map(|git_dir| git_dir.join("info")) else { return Ok(()) };
    let path = info.join("exclude");
    let bytes = fs::read(&path).unwrap_or_default();
    let present = String::from_utf8_lossy(&bytes);
    let missing = [name, TEMPORARY_FILES].into_iter().filter(|pattern| present.lines().all(|line| line != *pattern));
    let lines: String = missing.flat_map(|pattern| [pattern, "\n"]).collect();
    if lines.is_empty() {
        return Ok(());
    }
    let separator = if present.is_empty() || present.ends_with('\n') { "" } else { "\n" };
    fs::create_dir_all(info)?;
    fs::OpenOptions::new().append(true).create(true).open(path)?.write_all(format!("{separator}{lines}").as_bytes())
}
