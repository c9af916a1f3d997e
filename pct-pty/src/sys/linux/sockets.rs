//! Fallback sockets in the abstract namespace, which no deletion of files can reach, and who is at the other end of a socket.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::path::Path;

use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};

pub(in crate::sys) fn fallback_address(name: &str) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(name)
}

/// Anyone can take an abstract name, so this never waits for whoever listens there.
pub(in crate::sys) fn connect_fallback(address: &SocketAddr) -> io::Result<UnixStream> {
    let address = SocketAddrUnix::new_abstract_name(address.as_abstract_name().unwrap_or_default())?;
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let stream = UnixStream::from(rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?);
    rustix::net::connect(&stream, &address)?;
    stream.set_nonblocking(false)?;
    Ok(stream)
}

/// The names of the fallback sockets that start with `prefix`.
pub(in crate::sys) fn fallback_sockets(prefix: &str) -> Vec<String> {
    let table = match fs::read("/proc/net/unix") {
        Ok(table) => table,
        Err(cause) => {
            tracing::warn!("cannot list the fallback sockets: {cause}");
            return Vec::new();
        }
    };
    let table = String::from_utf8_lossy(&table);
    let names = table.lines().filter_map(|line| line.rsplit_once(" @")).map(|(_, name)| name);
    names.filter(|name| name.starts_with(prefix)).map(str::to_owned).collect()
}

/// Runs `action` with a short path to `folder`.
pub(in crate::sys) fn through_short_path<T>(
    folder: &Path,
    action: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let folder = File::open(folder)?;
    action(Path::new(&format!("/proc/self/fd/{}", folder.as_raw_fd())))
}

pub(in crate::sys) fn peer_user(stream: &UnixStream) -> io::Result<u32> {
    // rustix's call refuses the process id 0 that a peer in another namespace has.
    let mut peer = libc::ucred { pid: 0, uid: u32::MAX, gid: 0 };
    let mut length = size_of::<libc::ucred>() as libc::socklen_t;
    // SAFETY: `peer` is writable for the `length` bytes that the call is told of.
    let result = unsafe {
        libc::getsockopt(stream.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut length)
    };
    if result == 0 { Ok(peer.uid) } else { Err(io::Error::last_os_error()) }
}
