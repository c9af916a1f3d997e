//! Files that only their owner can use.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// Creates the folder and its missing parents.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Refuses a folder that another user owns or has planted a link to, and closes our own to others.
pub(crate) fn ensure_private(path: &Path) -> io::Result<()> {
    let user = rustix::process::geteuid().as_raw();
    let entry = fs::symlink_metadata(path)?;
    let folder = if entry.is_symlink() { fs::metadata(path)? } else { entry.clone() };
    if folder.uid() != user || ![user, 0].contains(&entry.uid()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it belongs to another user"));
    }
    if folder.mode() & 0o077 != 0 {
        fs::set_permissions(path, Permissions::from_mode(folder.mode() & 0o700))?;
    }
    Ok(())
}

/// Options under which a new file is private.
pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

/// Whether `path` still leads to the open `file`.
pub(crate) fn is_same_file(file: &File, path: &Path) -> bool {
    matches!((file.metadata(), fs::metadata(path)), (Ok(a), Ok(b)) if (a.dev(), a.ino()) == (b.dev(), b.ino()))
}

/// The absolute path of a program, which is looked up in `search_path` if it is a bare name.
pub(crate) fn find_program(program: &Path, search_path: Option<&OsStr>) -> Option<PathBuf> {
    let is_executable =
        |path: &PathBuf| path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
    let found = if program.components().count() > 1 {
        Some(program.to_owned()).filter(is_executable)
    } else {
        let folders = std::env::split_paths(search_path.unwrap_or_default()).filter(|folder| folder.is_absolute());
        folders.chain(["/usr/bin".into(), "/bin".into()]).map(|folder| folder.join(program)).find(is_executable)
    };
    std::path::absolute(found?).ok()
}

/// The absolute path without links, in the form that shells show.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

pub(crate) fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<usize> {
    file.write_at(bytes, offset)
}

/// A path or variable, from the bytes that a shell reported.
pub(crate) fn os_string(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}
