//! The process table.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustix::process::{PidfdFlags, Signal};

use super::thread::Thread;
use crate::sys::best_effort::warn_on_failure;
use crate::sys::unix::{Process, log_unsent_signal};
use crate::sys::{Image, Pid};

/// The places of fields in the list that [`stat_fields`] gives. proc(5) has their meanings.
mod field {
    pub const STATE: usize = 0;
    pub const PARENT: usize = 1;
    pub const GROUP: usize = 2;
    pub const SESSION: usize = 3;
    pub const TERMINAL: usize = 4;
    pub const FOREGROUND_GROUP: usize = 5;
    pub const THREADS: usize = 17;
    pub const START_TIME: usize = 19;
}

/// The most processes that a walk through a tree visits.
const MAX_TREE: usize = 1024;

/// Makes this process the parent of its descendants' orphans, so that none leaves the tree.
pub(in crate::sys) fn adopt_orphans() {
    warn_on_failure("become a subreaper", rustix::process::set_child_subreaper(Some(rustix::process::getpid())));
}

pub(crate) fn image(pid: Pid) -> Option<Image> {
    // The auxiliary vector holds addresses that are drawn anew at each exec.
    let identity = BuildHasherDefault::<DefaultHasher>::default().hash_one(read(pid, "auxv")?);
    let line = String::from_utf8_lossy(&read(pid, "cmdline")?).into_owned();
    Some(Image { identity, arguments: line.split_terminator('\0').map(str::to_owned).collect() })
}

/// Marks every descriptor above the standard three. Returns whether the kernel could. Safe between fork and exec.
pub(in crate::sys) fn close_inherited_on_exec() -> bool {
    // SAFETY: the call takes only integers, and closes nothing before an exec.
    unsafe { libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, libc::CLOSE_RANGE_CLOEXEC) == 0 }
}

pub(in crate::sys) fn processes() -> Vec<Process> {
    numbered_entries("/proc").filter_map(|pid| process(Pid(pid))).collect()
}

/// The process with this id, unless it has ended.
pub(in crate::sys) fn process(pid: Pid) -> Option<Process> {
    let stat = read(pid, "stat")?;
    let fields = stat_fields(&stat)?;
    let id = |index: usize| fields.get(index)?.parse().ok().map(Pid);
    let state = *fields.get(field::STATE)?;
    // A process whose first thread has ended is shown as a zombie while its other threads still run.
    let has_other_threads = *fields.get(field::THREADS)? != "1";
    if matches!(state, "Z" | "X") && !has_other_threads {
        return None;
    }
    let started = fields.get(field::START_TIME)?.parse().ok()?;
    Some(Process {
        pid,
        parent: id(field::PARENT)?,
        group: id(field::GROUP)?,
        session: id(field::SESSION)?,
        started,
        is_stopped: state == "T",
    })
}

/// The present, as the start of a process is given: in clock ticks since the machine started.
pub(crate) fn process_clock() -> u64 {
    const NANOSECONDS: u64 = 1_000_000_000;
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
    let ticks_per_second = rustix::param::clock_ticks_per_second();
    now.tv_sec as u64 * ticks_per_second + now.tv_nsec as u64 * ticks_per_second / NANOSECONDS
}

/// The device of the process's controlling terminal, and that terminal's foreground process group.
pub(super) fn controlling_terminal(pid: Pid) -> Option<(u64, Pid)> {
    let stat = read(pid, "stat")?;
    let fields = stat_fields(&stat)?;
    let device = fields.get(field::TERMINAL)?.parse().ok()?;
    let group = fields.get(field::FOREGROUND_GROUP)?.parse().ok()?;
    Some((device, Pid(group)))
}

/// The fields of a `stat` file from the state on. The name before them may hold anything, brackets too.
pub(super) fn stat_fields(stat: &[u8]) -> Option<Vec<&str>> {
    let name_end = memchr::memrchr(b')', stat)?;
    let fields = str::from_utf8(&stat[name_end + 1..]).ok()?;
    Some(fields.split_whitespace().collect())
}

/// The id that the kernel has given out last, which is the last word of `/proc/loadavg`.
pub(in crate::sys) fn newest_pid() -> Option<Pid> {
    let line = fs::read_to_string("/proc/loadavg").ok()?;
    line.split_whitespace().next_back()?.parse().ok().map(Pid)
}

/// The children that the process's first thread has started, which for a shell are all of them.
pub(in crate::sys) fn children(parent: Pid) -> Vec<Pid> {
    Thread::first_of(parent).children().unwrap_or_default()
}

/// The process and its descendants, parents first. The list is cut short if it is very long.
pub(super) fn tree(root: Pid) -> Vec<Pid> {
    let mut tree = vec![root];
    let mut next = 0;
    while next < tree.len() && tree.len() < MAX_TREE {
        tree.extend(Thread::all_of(tree[next]).flat_map(|thread| thread.children().unwrap_or_default()));
        next += 1;
    }
    tree
}

/// This process with all that it has started, if it adopts orphans and the kernel lists children.
pub(in crate::sys) fn adopted_descendants() -> Option<Vec<Process>> {
    let own = Pid(std::process::id());
    let adopts = rustix::process::child_subreaper().is_ok_and(|setting| setting.is_some());
    if !adopts || Thread::first_of(own).children().is_err() {
        return None;
    }
    let tree = tree(own);
    (tree.len() < MAX_TREE).then(|| tree.into_iter().filter_map(process).collect())
}

/// Whether the process was started with `entry`, a `NAME=VALUE`, in its environment.
pub(in crate::sys) fn has_variable(pid: Pid, entry: &[u8]) -> bool {
    read(pid, "environ")
        .is_some_and(|environment| environment.split(|&byte| byte == 0).any(|variable| variable == entry))
}

/// Signals exactly this process, and never another that has got its id since.
pub(in crate::sys) fn signal(target: &Process, signal: Signal) {
    let Some(pid) = rustix::process::Pid::from_raw(target.pid.0.cast_signed()) else { return };
    let handle = rustix::process::pidfd_open(pid, PidfdFlags::empty());
    // The check comes after the descriptor was opened, so that both are about the same process.
    if target.is_alive() {
        let result = match handle {
            Ok(handle) => rustix::process::pidfd_send_signal(handle, signal),
            // Kernels before 5.3 have no process descriptors.
            Err(_) => rustix::process::kill_process(pid, signal),
        };
        log_unsent_signal(target.pid, result);
    }
}

/// The numbers among the names in a folder of `/proc`. There are none if its process has ended, or is another user's.
pub(super) fn numbered_entries(folder: &str) -> impl Iterator<Item = u32> + use<> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

fn read(pid: Pid, file: &str) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{}/{file}", pid.0)).ok()
}
