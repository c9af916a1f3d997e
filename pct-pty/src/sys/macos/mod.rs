//! What macOS offers: libproc and the peer's user. It has no subreapers or abstract sockets.

mod processes;

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

pub(crate) use processes::image;
pub(super) use processes::{has_variable, process, processes, signal, wait_of};

pub(super) use super::unix::file_sockets::{beacon_address, beacons, connect_beacon, through_short_path};

/// Orphans go to launchd. They are found again by their terminal session, or by the marker in their environment.
pub(super) fn adopt_orphans() {}

/// No single call marks every descriptor.
pub(super) fn close_inherited_on_exec() -> bool {
    false
}

pub(super) fn peer_user(stream: &UnixStream) -> io::Result<u32> {
    let (mut user, mut group) = (u32::MAX, 0);
    // SAFETY: the descriptor is open, and both ids are writable.
    let result = unsafe { libc::getpeereid(stream.as_raw_fd(), &mut user, &mut group) };
    if result == 0 { Ok(user) } else { Err(io::Error::last_os_error()) }
}
