//! Links that keep one path for a socket that moves.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::file_sockets::short_folder;
use super::socket::MAX_PATH;
use crate::fingerprint::fingerprint;
use crate::sys::best_effort::remove_if_present;

/// The place for a link to a socket: `name` in `folder`, unless that path is too long to connect to.
pub(crate) fn socket_link(folder: &Path, name: &str) -> Option<PathBuf> {
    let path = folder.join(name);
    if path.as_os_str().len() <= MAX_PATH {
        return Some(path);
    }
    match short_folder() {
        Ok(short) => Some(short.join(format!("{}-{name}", fingerprint(folder)))),
        Err(cause) => {
            tracing::warn!("cannot use a folder with a short path: {cause}");
            None
        }
    }
}

/// Makes `link` lead to `target`, all at once.
pub(crate) fn point_link(link: &Path, target: &Path) -> io::Result<()> {
    let temporary = link.with_extension(std::process::id().to_string());
    remove_if_present(&temporary);
    std::os::unix::fs::symlink(target, &temporary)?;
    fs::rename(temporary, link)
}
