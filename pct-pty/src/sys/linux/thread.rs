//! Reads from `/proc` what one thread is doing.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};

use pct_core::command::KernelWait;

use super::processes::{numbered_entries, stat_fields};
use crate::sys::Pid;

/// Bounds the cost of one probe, whatever a command opens.
pub(super) const MAX_DESCRIPTORS: u64 = 1024;

/// An epoll that an epoll watches is looked into, and none below that.
const MAX_EPOLL_DEPTH: u8 = 2;

/// The system calls that wait, by how they name their descriptors.
mod calls {
    use libc::c_long;

    pub const READ: &[c_long] = &[libc::SYS_read, libc::SYS_readv, libc::SYS_splice];
    pub const WRITE: &[c_long] = &[libc::SYS_write, libc::SYS_writev];
    #[cfg(target_arch = "x86_64")]
    pub const POLL: &[c_long] = &[libc::SYS_ppoll, libc::SYS_poll];
    #[cfg(target_arch = "x86_64")]
    pub const SELECT: &[c_long] = &[libc::SYS_pselect6, libc::SYS_select];
    #[cfg(target_arch = "x86_64")]
    pub const EPOLL: &[c_long] = &[libc::SYS_epoll_pwait, libc::SYS_epoll_pwait2, libc::SYS_epoll_wait];
    #[cfg(not(target_arch = "x86_64"))]
    pub const POLL: &[c_long] = &[libc::SYS_ppoll];
    #[cfg(not(target_arch = "x86_64"))]
    pub const SELECT: &[c_long] = &[libc::SYS_pselect6];
    #[cfg(not(target_arch = "x86_64"))]
    pub const EPOLL: &[c_long] = &[libc::SYS_epoll_pwait, libc::SYS_epoll_pwait2];
}

/// The terminal that a thread may be waiting for.
#[derive(Clone, Copy)]
pub(super) struct TerminalDevice {
    pub device: u64,
    /// Whether it is the thread's controlling terminal, so that `/dev/tty` means it too.
    pub is_controlling: bool,
}

pub(super) struct Thread {
    folder: String,
}

/// The system call that a thread sleeps in, with its arguments.
struct SystemCall {
    number: libc::c_long,
    arguments: [u64; 6],
}

impl Thread {
    pub(super) fn first_of(pid: Pid) -> Self {
        Self { folder: format!("/proc/{0}/task/{0}", pid.0) }
    }

    pub(super) fn all_of(pid: Pid) -> impl Iterator<Item = Self> {
        let folder = format!("/proc/{}/task", pid.0);
        numbered_entries(&folder).map(move |thread| Self { folder: format!("{folder}/{thread}") })
    }

    /// Fails on a kernel that was built without this file.
    pub(super) fn children(&self) -> io::Result<Vec<Pid>> {
        Ok(self.read("children")?.split_whitespace().filter_map(|id| id.parse().ok().map(Pid)).collect())
    }

    /// The call that it sleeps in, or none if it is at work. Setuid programs hide their calls, as all do where ptrace
    /// is restricted.
    fn call(&self) -> io::Result<Option<SystemCall>> {
        let line = self.read("syscall")?;
        let mut words = line.split_whitespace();
        let Some(number) = words.next().and_then(|word| word.parse().ok()) else { return Ok(None) };
        let mut argument = || words.next().and_then(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok());
        Ok(Some(SystemCall { number, arguments: std::array::from_fn(|_| argument().unwrap_or(0)) }))
    }

    /// The letter that `ps` shows for it.
    fn state(&self) -> Option<char> {
        let stat = self.read("stat").ok()?;
        stat_fields(stat.as_bytes())?.first()?.chars().next()
    }

    /// Whether it is at work, or waits for room to write.
    pub(super) fn is_busy(&self) -> bool {
        match self.call() {
            Ok(Some(call)) if calls::WRITE.contains(&call.number) => true,
            Ok(None) => true,
            _ => matches!(self.state(), Some('R' | 'D')),
        }
    }

    /// Whether it is in a call that reads, writes or sets up `terminal`. None if the kernel does not say.
    pub(super) fn is_using(&self, terminal: TerminalDevice) -> Option<bool> {
        let Some(SystemCall { number, arguments: [first, ..] }) = self.call().ok()? else { return Some(false) };
        let takes_descriptor = calls::READ.contains(&number) || calls::WRITE.contains(&number);
        Some((takes_descriptor || number == libc::SYS_ioctl) && self.is_terminal(first, terminal))
    }

    /// Whether it polls with a timeout of no more than a few seconds. Runtimes keep longer ones for their housekeeping.
    pub(super) fn has_short_timeout(&self) -> bool {
        const MAX_SECONDS: u64 = 2;
        let Ok(Some(SystemCall { number, arguments })) = self.call() else { return false };
        // Some calls take milliseconds, which are negative for none. The others point to a structure that starts with
        // the seconds, or to nothing.
        let in_milliseconds = |index: usize| u64::try_from(arguments[index] as i32).ok().map(|time| time / 1000);
        let in_structure = |index: usize| {
            let bytes = self.memory(arguments[index], size_of::<usize>() as u64).ok()?;
            Some(usize::from_ne_bytes(bytes.try_into().ok()?) as u64)
        };
        let seconds = match number {
            libc::SYS_ppoll => in_structure(2),
            libc::SYS_epoll_pwait2 => in_structure(3),
            _ if calls::POLL.contains(&number) => in_milliseconds(2),
            _ if calls::EPOLL.contains(&number) => in_milliseconds(3),
            _ if calls::SELECT.contains(&number) => in_structure(4),
            _ => None,
        };
        seconds.is_some_and(|seconds| seconds < MAX_SECONDS)
    }

    /// How it waits for `terminal`, or none if it is at work.
    pub(super) fn wait(&self, terminal: TerminalDevice) -> Option<KernelWait> {
        let Ok(call) = self.call() else {
            // With its call hidden, only its state is known: S is asleep, and R and D are at work.
            return match self.state() {
                Some('S') => Some(KernelWait::Unknown),
                Some('R' | 'D') => None,
                _ => Some(KernelWait::Elsewhere),
            };
        };
        let SystemCall { number: call, arguments: [first, second, ..] } = call?;
        let descriptors = if calls::READ.contains(&call) {
            Ok(vec![first])
        } else if calls::POLL.contains(&call) {
            self.polled(first, second)
        } else if calls::SELECT.contains(&call) {
            self.selected(second, first)
        } else if calls::EPOLL.contains(&call) {
            self.registered(first, MAX_EPOLL_DEPTH)
        } else {
            return Some(KernelWait::Elsewhere);
        };
        let Ok(descriptors) = descriptors else { return Some(KernelWait::Unknown) };
        if !descriptors.iter().any(|&fd| self.is_terminal(fd, terminal)) {
            Some(KernelWait::Elsewhere)
        } else if calls::READ.contains(&call) {
            Some(KernelWait::Reading)
        } else {
            Some(KernelWait::Polling)
        }
    }

    /// The descriptors that an array of `pollfd` watches for reading.
    fn polled(&self, address: u64, count: u64) -> io::Result<Vec<u64>> {
        const POLLFD_BYTES: usize = size_of::<libc::pollfd>();
        let entries = self.memory(address, count.min(MAX_DESCRIPTORS) * POLLFD_BYTES as u64)?;
        let mut watched = Vec::new();
        for &[fd @ .., events_first, events_second, _, _] in entries.as_chunks::<POLLFD_BYTES>().0 {
            let events = i16::from_ne_bytes([events_first, events_second]);
            // An entry with a negative descriptor is not in use.
            if let Ok(fd) = u64::try_from(i32::from_ne_bytes(fd))
                && events & (libc::POLLIN | libc::POLLRDNORM) != 0
            {
                watched.push(fd);
            }
        }
        Ok(watched)
    }

    /// The descriptors in an `fd_set`.
    fn selected(&self, address: u64, count: u64) -> io::Result<Vec<u64>> {
        const BITS: u64 = usize::BITS as u64;
        let count = if address == 0 { 0 } else { count.min(MAX_DESCRIPTORS) };
        let set = self.memory(address, count.div_ceil(BITS) * BITS / 8)?;
        let words: Vec<usize> = set.as_chunks().0.iter().copied().map(usize::from_ne_bytes).collect();
        let is_member = |fd: &u64| words[(fd / BITS) as usize] & (1 << (fd % BITS)) != 0;
        Ok((0..count).filter(is_member).collect())
    }

    /// The descriptors that an epoll watches for reading, also through the epolls that it watches.
    fn registered(&self, epoll: u64, depth: u8) -> io::Result<Vec<u64>> {
        let mut watched = Vec::new();
        for line in self.read(&format!("fdinfo/{epoll}"))?.lines().take(MAX_DESCRIPTORS as usize) {
            let words: Vec<&str> = line.split_whitespace().take(4).collect();
            if let ["tfd:", fd, "events:", events] = words[..]
                && let Ok(fd) = fd.parse()
                && let Ok(events) = u32::from_str_radix(events, 16)
                && events & libc::EPOLLIN.cast_unsigned() != 0
            {
                watched.push(fd);
                if depth > 1 {
                    watched.extend(self.registered(fd, depth - 1).unwrap_or_default());
                }
            }
        }
        Ok(watched)
    }

    fn is_terminal(&self, fd: u64, terminal: TerminalDevice) -> bool {
        let dev_tty = libc::makedev(5, 0);
        let link = format!("{}/fd/{fd}", self.folder);
        // Asking about a file on a dead network share would block, so the link's text is checked first.
        if !fs::read_link(&link).is_ok_and(|target| target.starts_with("/dev")) {
            return false;
        }
        let Ok(file) = fs::metadata(&link) else { return false };
        let is_that_device = file.rdev() == terminal.device || (file.rdev() == dev_tty && terminal.is_controlling);
        file.file_type().is_char_device() && is_that_device
    }

    fn memory(&self, address: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        File::open(format!("{}/mem", self.folder))?.read_exact_at(&mut bytes, address)?;
        Ok(bytes)
    }

    fn read(&self, file: &str) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(format!("{}/{file}", self.folder))?).into_owned())
    }
}
