//! What macOS offers: libproc and the peer's user. It has no subreapers or abstract sockets.

mod ports;
mod processes;

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

pub(crate) use ports::listening_ports;
pub(super) use processes::{children, has_variable, process, processes, signal, wait_of};
pub(crate) use processes::{image, process_clock};

use super::Pid;
pub(super) use super::unix::file_sockets::{connect_fallback, fallback_address, fallback_sockets, through_short_path};

/// Orphans go to launchd. They are found again by their terminal session, or by the marker in their environment.
pub(super) fn adopt_orphans() {}

pub(super) fn adopted_descendants() -> Option<Vec<super::unix::Process>> {
    None
}

/// The system's allocator has no such setting.
pub(super) fn use_one_heap() {}

/// The system's allocator does that by itself.
pub(crate) fn return_free_memory() {}

/// libproc does not say in which call a process was stopped.
pub(super) fn was_using_terminal(_shell: Pid, _group: Pid, _device: u64) -> Option<bool> {
    None
}

/// libproc does not say what a pipe's reader is doing.
pub(super) fn has_piped_output(_shell: Pid) -> Option<bool> {
    None
}

/// No call gives the id that was given out last.
pub(super) fn newest_pid() -> Option<Pid> {
    None
}

/// No single call marks every descriptor.
pub(super) fn close_inherited_on_exec() -> bool {
    false
}

pub(super) fn peer_user(stream: &UnixStream) -> io::Result<u32> {
    let mut user = u32::MAX;
    let mut group = 0;
    // SAFETY: the descriptor is open, and both ids are writable.
    let result = unsafe { libc::getpeereid(stream.as_raw_fd(), &mut user, &mut group) };
    if result == 0 { Ok(user) } else { Err(io::Error::last_os_error()) }
}

/// A pipe's size cannot be chosen here.
pub(super) fn enlarge_pipe(_pipe: std::os::fd::BorrowedFd<'_>, _bytes: usize) {}
