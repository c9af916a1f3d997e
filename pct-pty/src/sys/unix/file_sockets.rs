//! Fallback sockets and short paths with nothing but files, for systems without abstract sockets and `/proc`.

use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{create_private_dir, ensure_private};

/// `TMPDIR` is too long on macOS, and differs between a desktop and an SSH login.
const SHORT_PARENT: &str = "/tmp";

/// A private folder with a short path.
pub(super) fn short_folder() -> io::Result<PathBuf> {
    let folder = Path::new(SHORT_PARENT).join(format!("pct-{}", rustix::process::geteuid().as_raw()));
    create_private_dir(&folder)?;
    ensure_private(&folder)?;
    Ok(folder)
}

pub(in crate::sys) fn fallback_address(name: &str) -> io::Result<SocketAddr> {
    SocketAddr::from_pathname(short_folder()?.join(name))
}

pub(in crate::sys) fn connect_fallback(address: &SocketAddr) -> io::Result<UnixStream> {
    UnixStream::connect_addr(address)
}

/// The names of the fallback sockets that start with `prefix`. One that a dead server left is among them.
pub(in crate::sys) fn fallback_sockets(prefix: &str) -> Vec<String> {
    let entries = match short_folder().and_then(fs::read_dir) {
        Ok(entries) => entries,
        Err(cause) => {
            tracing::warn!("cannot list the fallback sockets: {cause}");
            return Vec::new();
        }
    };
    entries
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .filter(|name| name.starts_with(prefix))
        .collect()
}

/// Runs `action` with a short path to `folder`. The link has a random name, which nobody can take in advance.
pub(in crate::sys) fn through_short_path<T>(
    folder: &Path,
    action: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let link = tempfile::Builder::new()
        .prefix("pct-")
        .make_in(SHORT_PARENT, |link| std::os::unix::fs::symlink(folder, link))?;
    action(link.path())
}
