//! Staging what a run changed and nothing of what was uncommitted before it, in an index of its own.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use pct_pty::system::write_private;
use pct_pty::{Error, ErrorCode};

use super::Git;
use super::changes::{GitPath, Snapshot, Uncommitted, on_disk};

const OPERATIONS: [&str; 5] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

pub struct Staged {
    /// The index to commit.
    pub index: PathBuf,
    /// The files in which the run's changes cannot be told from earlier work.
    pub left_out: Vec<String>,
    paths: Vec<GitPath>,
}

/// A commit now would conclude a person's merge, or land in the middle of their rebase.
pub fn check_at_rest(git: &Git) -> Result<(), Error> {
    let git_dir = git.run(&["rev-parse", "--absolute-git-dir"], b"")?;
    let git_dir = PathBuf::from(String::from_utf8_lossy(&git_dir).trim_end());
    match OPERATIONS.iter().find(|name| git_dir.join(name).exists()) {
        Some(name) => Err(Error::new(
            ErrorCode::Busy,
            format!("git is in the middle of an operation in {} ({name})", git.dir().display()),
            "finish or abort it, or leave out --commit and --push",
        )),
        None => Ok(()),
    }
}

impl Staged {
    /// Stages what has changed since `before`, with working files in `scratch`.
    pub fn since(before: &Snapshot, git: &Git, scratch: &Path) -> Result<Self, Error> {
        check_at_rest(git)?;
        let now = Snapshot::take(git)?;
        let mut staged = Self { index: scratch.join("index"), left_out: Vec::new(), paths: Vec::new() };
        let apart = Git { index: Some(staged.index.clone()), ..git.clone() };
        apart.run(&["read-tree", now.head.as_deref().unwrap_or("--empty")], b"")?;
        let earlier: HashSet<_> =
            before.files.values().filter(|file| !file.is_empty).flat_map(|file| file.stamp).collect();
        let vanished = before.files.iter().filter(|(path, _)| !on_disk(git, path).exists());
        let vanished: Vec<_> = vanished.filter_map(|(_, file)| file.content.as_deref()).map(lines).collect();
        let is_moved = |file: &Uncommitted| {
            let new = file.content.as_deref().filter(|_| !vanished.is_empty()).map(lines).unwrap_or_default();
            vanished.iter().any(|old| !old.is_empty() && old.intersection(&new).count() * 2 >= old.len())
        };
        let mut whole = Vec::new();
        for (path, file) in &now.files {
            let is_staged = match before.files.get(path) {
                Some(old) if old.stamp == file.stamp => continue,
                Some(old) => before.head == now.head && stage_difference(&apart, path, old, scratch).is_some(),
                // Earlier work that was moved, copied or is no longer ignored; or a repository inside this one.
                None if file.stamp.is_some_and(|stamp| earlier.contains(&stamp)) || is_moved(file) => false,
                None if before.was_ignored(path) || path.ends_with(b"/") => false,
                None => {
                    whole.push(path.clone());
                    true
                }
            };
            match is_staged {
                true => staged.paths.push(path.clone()),
                false => staged.left_out.push(String::from_utf8_lossy(path).into_owned()),
            }
        }
        apart.run(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &terminated(&whole))?;
        if apart.run(&["diff", "--cached", "--name-only"], b"")?.is_empty() {
            staged.paths.clear();
        }
        Ok(staged)
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// Brings the repository's own index up to date with the commit, for the committed files only.
    pub fn settle(&self, git: &Git) -> Result<(), Error> {
        git.run(&["reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul"], &terminated(&self.paths)).map(drop)
    }
}

/// The files with earlier work that went into commits which the agent made by itself.
pub fn swept_in(before: &Snapshot, git: &Git) -> Result<Vec<String>, Error> {
    let Some(head) = git.head().filter(|head| Some(head) != before.head.as_ref()) else { return Ok(Vec::new()) };
    let range = before.head.as_ref().map_or(head.clone(), |old| format!("{old}..{head}"));
    let names = git.run(&["log", "--format=", "--name-only", "--no-renames", "-z", &range, "--"], b"")?;
    let committed: HashSet<_> = names.split(|&byte| byte == 0).collect();
    let swept = before.files.keys().filter(|path| committed.contains(path.as_slice()));
    Ok(swept.map(|path| String::from_utf8_lossy(path).into_owned()).collect())
}

/// Stages the committed file with the run's edits applied to it, unless they touch the lines of the earlier ones.
fn stage_difference(apart: &Git, path: &[u8], old: &Uncommitted, scratch: &Path) -> Option<()> {
    let (name, before) = (str::from_utf8(path).ok()?, old.content.as_ref().filter(|_| old.is_unstaged_edit)?);
    let committed = apart.run(&["cat-file", "--filters", &format!("HEAD:{name}")], b"").ok()?;
    let now = fs::read(on_disk(apart, path)).ok()?;
    let save = |name: &str, content: &[u8]| {
        let path = scratch.join(name);
        write_private(&path, content).ok().and(path.into_os_string().into_string().ok())
    };
    let sides = [save("committed", &committed)?, save("before", before)?, save("now", &now)?];
    let merged = apart.run(&["merge-file", "--stdout", &sides[0], &sides[1], &sides[2]], b"").ok()?;
    let blob = apart.run(&["hash-object", "-w", "--stdin", &format!("--path={name}")], &merged).ok()?;
    let entry = apart.ask(&["ls-files", "--stage", "--", name])?;
    let (mode, blob) = (entry.split(' ').next()?, str::from_utf8(&blob).ok()?.trim_end());
    apart.ask(&["update-index", "--cacheinfo", &format!("{mode},{blob},{name}")]).map(drop)
}

/// The lines by which a file is known again after a move and an edit. A bare bracket is in every file.
fn lines(content: &[u8]) -> HashSet<&[u8]> {
    let lines = content.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.iter().all(u8::is_ascii_punctuation)).collect()
}

fn terminated(paths: &[GitPath]) -> Vec<u8> {
    paths.iter().flat_map(|path| path.iter().copied().chain([0])).collect()
}
