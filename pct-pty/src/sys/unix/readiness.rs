//! Waiting for descriptors. On macOS `poll` does not work on all terminals and named pipes, and `select` does.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

use rustix::event::{self, FdSetElement, FdSetIter, PollFd, PollFlags, Timespec};

use crate::sys::Fallback;

/// Sleeps until one of the descriptors is ready as wanted, a signal comes, or `patience` is over. Returns what each is
/// ready for. One whose other end has gone is ready for something.
pub(super) fn ready<const N: usize>(
    wanted: [(BorrowedFd<'_>, PollFlags); N],
    patience: Option<Duration>,
) -> [PollFlags; N] {
    let patience = patience.and_then(|time| Timespec::try_from(time).ok());
    if Fallback::Select.is_on() {
        return select(wanted, patience.as_ref());
    }
    let mut fds = wanted.map(|(fd, flags)| PollFd::from_borrowed_fd(fd, flags));
    let _ = event::poll(&mut fds, patience.as_ref());
    fds.map(|fd| fd.revents())
}

fn select<const N: usize>(wanted: [(BorrowedFd<'_>, PollFlags); N], patience: Option<&Timespec>) -> [PollFlags; N] {
    let bound = wanted.iter().map(|(fd, _)| fd.as_raw_fd() + 1).max().unwrap_or(0);
    let [mut readable, mut writable] = [PollFlags::IN, PollFlags::OUT].map(|flag| {
        let mut set = vec![FdSetElement::default(); event::fd_set_num_elements(N, bound)];
        for (fd, _) in wanted.iter().filter(|(_, flags)| flags.contains(flag)) {
            event::fd_set_insert(&mut set, fd.as_raw_fd());
        }
        set
    });
    // SAFETY: the sets hold only descriptors that are borrowed for this call.
    if unsafe { event::select(bound, Some(&mut readable), Some(&mut writable), None, patience) }.is_err() {
        return [PollFlags::empty(); N];
    }
    wanted.map(|(fd, _)| {
        let mut flags = PollFlags::empty();
        flags.set(PollFlags::IN, FdSetIter::new(&readable).any(|member| member == fd.as_raw_fd()));
        flags.set(PollFlags::OUT, FdSetIter::new(&writable).any(|member| member == fd.as_raw_fd()));
        flags
    })
}
