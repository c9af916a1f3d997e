//! The sockets of a session's server. Each end checks that the other is the same user.
//!
//! A server listens on a socket in its session's folder, and on a fallback socket outside it. Clients use the fallback
//! socket when the folder or the first socket's file was deleted.

use std::fs::{self, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::PollFlags;

use super::file_sockets;
use super::readiness::ready;
use crate::sys::best_effort::remove_if_present;
use crate::sys::{Fallback, kernel};

const SOCKET: &str = "socket";
/// macOS has the shorter limit on a socket's path.
pub(super) const MAX_PATH: usize = 103;

pub(crate) struct LocalListener {
    socket: UnixListener,
    /// The socket's file. One in the abstract namespace has none.
    path: Option<PathBuf>,
}

impl LocalListener {
    /// Listens in a session's folder. The caller holds the session's lock, so a socket that is there is stale.
    pub(crate) fn bind(folder: &Path) -> io::Result<Self> {
        let path = folder.join(SOCKET);
        remove_if_present(&path);
        let socket = with_short_path(folder, |path| UnixListener::bind(path))?;
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        Ok(Self { socket, path: Some(path) })
    }

    pub(crate) fn bind_fallback(name: &str) -> io::Result<Self> {
        let address = if Fallback::Sockets.is_on() {
            file_sockets::fallback_address(name)
        } else {
            kernel::fallback_address(name)
        }?;
        let path = address.as_pathname().map(Path::to_owned);
        if let Some(stale) = &path {
            remove_if_present(stale);
        }
        Ok(Self { socket: UnixListener::bind_addr(&address)?, path })
    }

    /// Waits for a caller. Fails with `InvalidInput` once this is closed.
    pub(crate) fn accept(&self) -> io::Result<LocalStream> {
        loop {
            let (stream, _address) = self.socket.accept()?;
            match LocalStream::of_same_user(stream) {
                Ok(stream) => return Ok(stream),
                Err(cause) => tracing::warn!("refused a connection: {cause}"),
            }
        }
    }

    /// Whether callers can still find it.
    pub(crate) fn is_reachable(&self) -> bool {
        self.path.as_ref().is_none_or(|path| path.exists())
    }

    pub(crate) fn close(&self) {
        if let Some(path) = &self.path {
            remove_if_present(path);
        }
        // This ends an `accept` that is waiting. macOS refuses it for a listening socket.
        if let Err(cause) = rustix::net::shutdown(&self.socket, rustix::net::Shutdown::Both) {
            tracing::debug!("cannot shut a listening socket down: {cause}");
        }
    }
}

/// Connects to the server of the session in `folder`.
pub(crate) fn connect(folder: &Path) -> io::Result<LocalStream> {
    LocalStream::of_same_user(with_short_path(folder, |path| UnixStream::connect(path))?)
}

pub(crate) fn connect_fallback(name: &str) -> io::Result<LocalStream> {
    let stream = if Fallback::Sockets.is_on() {
        file_sockets::connect_fallback(&file_sockets::fallback_address(name)?)?
    } else {
        kernel::connect_fallback(&kernel::fallback_address(name)?)?
    };
    LocalStream::of_same_user(stream)
}

/// The names of the fallback sockets that start with `prefix`.
pub(crate) fn fallback_sockets(prefix: &str) -> Vec<String> {
    if Fallback::Sockets.is_on() { file_sockets::fallback_sockets(prefix) } else { kernel::fallback_sockets(prefix) }
}

/// Runs `action` with a path to the socket in `folder` that is short enough for the system.
fn with_short_path<T>(folder: &Path, action: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let path = folder.join(SOCKET);
    if path.as_os_str().len() <= MAX_PATH {
        return action(&path);
    }
    let action = |short: &Path| action(&short.join(SOCKET));
    if Fallback::Sockets.is_on() {
        file_sockets::through_short_path(folder, action)
    } else {
        kernel::through_short_path(folder, action)
    }
}

/// A connection between a client and a server.
pub(crate) struct LocalStream(UnixStream);

impl LocalStream {
    fn of_same_user(stream: UnixStream) -> io::Result<Self> {
        if kernel::peer_user(&stream)? != rustix::process::geteuid().as_raw() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the other end belongs to another user"));
        }
        // A stopped process at the other end must not hold a large message up for ever.
        stream.set_write_timeout(Some(Duration::from_secs(30)))?;
        Ok(Self(stream))
    }

    /// Waits until a read would not block, which is also so when the other end has gone.
    pub(crate) fn is_readable_within(&self, timeout: Option<Duration>) -> io::Result<bool> {
        let [flags] = ready([(self.0.as_fd(), PollFlags::IN)], timeout)?;
        Ok(!flags.is_empty())
    }
}

impl io::Read for LocalStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl io::Write for LocalStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
