//! Links that keep one path for a socket that moves.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::file_sockets::short_folder;
use super::socket::MAX_PATH;
use crate::fingerprint::fingerprint;

/// Where a link called `name` can be connected through: in `folder`, unless that makes its path too long. None on a
/// system without such links.
pub(crate) fn socket_link(folder: &Path, name: &str) -> Option<PathBuf> {
    let path = folder.join(name);
    if path.as_os_str().len() <= MAX_PATH {
        return Some(path);
    }
    Some(short_folder().ok()?.join(format!("{}-{name}", fingerprint(folder))))
}

/// Makes `link` lead to `target`, all at once.
pub(crate) fn point_link(link: &Path, target: &Path) -> io::Result<()> {
    let draft = link.with_extension(std::process::id().to_string());
    let _ = fs::remove_file(&draft);
    std::os::unix::fs::symlink(target, &draft)?;
    fs::rename(draft, link)
}
