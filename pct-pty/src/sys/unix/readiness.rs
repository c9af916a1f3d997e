//! Waiting for descriptors. On macOS `poll` does not work on all terminals and named pipes, and `select` does.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

use rustix::event::{self, FdSetElement, FdSetIter, PollFd, PollFlags, Timespec};
use rustix::io::Errno;

use crate::sys::Fallback;

/// macOS refuses a longer timeout for `poll`. It is about 25 days.
const MAX_TIMEOUT: Duration = Duration::from_millis(i32::MAX as u64);

/// Sleeps until one of the descriptors is ready as wanted, a signal comes, or `timeout` is over. Returns what each is
/// ready for. One whose other end has gone counts as ready.
///
/// A timeout of weeks may end early, so a caller with a deadline checks it and waits again.
pub(super) fn ready<const N: usize>(
    wanted: [(BorrowedFd<'_>, PollFlags); N],
    timeout: Option<Duration>,
) -> io::Result<[PollFlags; N]> {
    let found = ready_among(&wanted, timeout)?;
    Ok(std::array::from_fn(|index| found[index]))
}

/// As [`ready`], for any number of descriptors.
pub(super) fn ready_among(
    wanted: &[(BorrowedFd<'_>, PollFlags)],
    timeout: Option<Duration>,
) -> io::Result<Vec<PollFlags>> {
    let timeout = timeout.map(|timeout| timeout.min(MAX_TIMEOUT));
    match wait(wanted, timeout) {
        Err(Errno::INTR) => Ok(vec![PollFlags::empty(); wanted.len()]),
        result => Ok(result?),
    }
}

fn wait(wanted: &[(BorrowedFd<'_>, PollFlags)], timeout: Option<Duration>) -> Result<Vec<PollFlags>, Errno> {
    // The stand-in for macOS refuses what macOS refuses, so that tests on Linux meet the same error.
    if Fallback::Select.is_on() && timeout.is_some_and(|timeout| timeout > MAX_TIMEOUT) {
        return Err(Errno::INVAL);
    }
    let timeout = match timeout {
        Some(timeout) => Some(Timespec::try_from(timeout).map_err(|_| Errno::INVAL)?),
        None => None,
    };
    if Fallback::Select.is_on() {
        return select(wanted, timeout.as_ref());
    }
    let mut fds: Vec<_> = wanted.iter().map(|&(fd, flags)| PollFd::from_borrowed_fd(fd, flags)).collect();
    event::poll(&mut fds, timeout.as_ref())?;
    Ok(fds.iter().map(PollFd::revents).collect())
}

fn select(wanted: &[(BorrowedFd<'_>, PollFlags)], timeout: Option<&Timespec>) -> Result<Vec<PollFlags>, Errno> {
    let bound = wanted.iter().map(|(fd, _)| fd.as_raw_fd() + 1).max().unwrap_or(0);
    let set_for = |flag| {
        let mut set = vec![FdSetElement::default(); event::fd_set_num_elements(wanted.len(), bound)];
        for (fd, _) in wanted.iter().filter(|(_, flags)| flags.contains(flag)) {
            event::fd_set_insert(&mut set, fd.as_raw_fd());
        }
        set
    };
    let mut readable = set_for(PollFlags::IN);
    let mut writable = set_for(PollFlags::OUT);
    // SAFETY: the sets hold only descriptors that are borrowed for this call.
    unsafe { event::select(bound, Some(&mut readable), Some(&mut writable), None, timeout) }?;
    let found = wanted.iter().map(|(fd, _)| {
        let mut flags = PollFlags::empty();
        flags.set(PollFlags::IN, FdSetIter::new(&readable).any(|member| member == fd.as_raw_fd()));
        flags.set(PollFlags::OUT, FdSetIter::new(&writable).any(|member| member == fd.as_raw_fd()));
        flags
    });
    Ok(found.collect())
}
