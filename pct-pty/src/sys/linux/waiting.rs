//! Reads from `/proc` whether a terminal's foreground processes wait for it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};

use pct_core::command::KernelWait;

use super::processes::{numbered_entries, process};
use crate::sys::Pid;

/// Bounds the cost of one look, whatever a command starts.
const MAX_THREADS: usize = 2048;
const MAX_DESCRIPTORS: u64 = 1024;

/// The system calls that wait, by how they name their descriptors.
mod calls {
    use libc::c_long;

    pub const READ: &[c_long] = &[libc::SYS_read, libc::SYS_readv, libc::SYS_splice];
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

/// The strongest wait for the terminal `device` among the descendants of `shell` that are in the process `group`, or
/// that it has started in a session of their own, as `su -c` does.
pub(in crate::sys) fn wait_of(shell: Pid, group: Pid, device: u64) -> KernelWait {
    let (mut wait, mut is_working) = (KernelWait::Elsewhere, false);
    let (mut pending, mut threads_left) = (vec![(shell, false)], MAX_THREADS);
    while let Some((pid, is_jobs_child)) = pending.pop() {
        let Some(process) = process(pid) else { continue };
        let (in_foreground, has_left) = (process.group == group, process.session != shell);
        let is_job = is_jobs_child || (in_foreground && pid != shell);
        for thread in numbered_entries(&format!("/proc/{}/task", pid.0)).take(threads_left) {
            threads_left -= 1;
            let thread = Thread { folder: format!("/proc/{}/task/{thread}", pid.0), device, has_left };
            match thread.read("children") {
                Ok(children) => {
                    pending.extend(children.split_whitespace().filter_map(|id| Some((Pid(id.parse().ok()?), is_job))));
                }
                // A kernel built without that file still shows the job's first process.
                Err(_) if pid == shell && group != shell => pending.push((group, false)),
                Err(_) => {}
            }
            if in_foreground || (is_job && has_left) {
                match thread.wait() {
                    Some(own) => wait = wait.max(own),
                    None => is_working = true,
                }
            }
        }
    }
    if is_working && wait != KernelWait::Reading { KernelWait::Elsewhere } else { wait }
}

struct Thread {
    folder: String,
    device: u64,
    /// Whether it is in another session, where `/dev/tty` means another terminal.
    has_left: bool,
}

impl Thread {
    /// What it waits for, or none if it is at work.
    fn wait(&self) -> Option<KernelWait> {
        let Ok(line) = self.read("syscall") else {
            // Setuid programs hide their calls, as all do where ptrace is restricted.
            let stat = self.read("stat").unwrap_or_default();
            return match stat.rsplit_once(") ").and_then(|(_, fields)| fields.chars().next()) {
                Some('S') => Some(KernelWait::Unknown),
                Some('R' | 'D') => None,
                _ => Some(KernelWait::Elsewhere),
            };
        };
        let mut words = line.split_whitespace();
        let call = words.next()?.parse().ok()?;
        let mut argument = || words.next().and_then(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok());
        let (first, second) = (argument().unwrap_or(0), argument().unwrap_or(0));
        let (descriptors, wait) = if calls::READ.contains(&call) {
            (Ok(vec![first]), KernelWait::Reading)
        } else if calls::POLL.contains(&call) {
            (self.polled(first, second), KernelWait::Polling)
        } else if calls::SELECT.contains(&call) {
            (self.selected(second, first), KernelWait::Polling)
        } else if calls::EPOLL.contains(&call) {
            (self.registered(first, 2), KernelWait::Polling)
        } else {
            return Some(KernelWait::Elsewhere);
        };
        Some(match descriptors {
            Ok(descriptors) if descriptors.iter().any(|&fd| self.is_terminal(fd)) => wait,
            Ok(_) => KernelWait::Elsewhere,
            Err(_) => KernelWait::Unknown,
        })
    }

    /// The descriptors that an array of `pollfd` watches for reading.
    fn polled(&self, address: u64, count: u64) -> io::Result<Vec<u64>> {
        let entries = self.memory(address, count.min(MAX_DESCRIPTORS) * 8)?;
        let watched = entries.as_chunks().0.iter().filter_map(|&[a, b, c, d, e, f, _, _]| {
            let reads = i16::from_ne_bytes([e, f]) & (libc::POLLIN | libc::POLLRDNORM) != 0;
            u64::try_from(i32::from_ne_bytes([a, b, c, d])).ok().filter(|_| reads)
        });
        Ok(watched.collect())
    }

    /// The descriptors in an `fd_set`.
    fn selected(&self, address: u64, count: u64) -> io::Result<Vec<u64>> {
        const BITS: u64 = usize::BITS as u64;
        let count = if address == 0 { 0 } else { count.min(MAX_DESCRIPTORS) };
        let set = self.memory(address, count.div_ceil(BITS) * BITS / 8)?;
        let words: Vec<usize> = set.as_chunks().0.iter().copied().map(usize::from_ne_bytes).collect();
        Ok((0..count).filter(|fd| words[(fd / BITS) as usize] >> (fd % BITS) & 1 == 1).collect())
    }

    /// The descriptors that an epoll watches for reading, also through the epolls that it watches.
    fn registered(&self, epoll: u64, depth: u8) -> io::Result<Vec<u64>> {
        let mut watched = Vec::new();
        for line in self.read(&format!("fdinfo/{epoll}"))?.lines().take(MAX_DESCRIPTORS as usize) {
            let words: Vec<&str> = line.split_whitespace().take(4).collect();
            if let ["tfd:", fd, "events:", events] = words[..]
                && let (Ok(fd), Ok(events)) = (fd.parse(), u32::from_str_radix(events, 16))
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

    fn is_terminal(&self, fd: u64) -> bool {
        let controlling_terminal = libc::makedev(5, 0);
        let link = format!("{}/fd/{fd}", self.folder);
        // Asking about a file on a dead network share would block, so the link's text is checked first.
        fs::read_link(&link).is_ok_and(|target| target.starts_with("/dev"))
            && fs::metadata(&link).is_ok_and(|file| {
                file.file_type().is_char_device()
                    && (file.rdev() == self.device || (file.rdev() == controlling_terminal && !self.has_left))
            })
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
