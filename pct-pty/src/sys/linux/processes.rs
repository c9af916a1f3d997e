//! The process table.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustix::process::{PidfdFlags, Signal};

use crate::sys::unix::Process;
use crate::sys::{Image, Pid};

/// Makes this process the parent of its descendants' orphans, so that none leaves the tree.
pub(in crate::sys) fn adopt_orphans() {
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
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
    // The name before these fields may hold anything, brackets too.
    let fields: Vec<&str> =
        str::from_utf8(&stat[memchr::memrchr(b')', &stat)? + 1..]).ok()?.split_whitespace().collect();
    let id = |index: usize| fields.get(index)?.parse().ok().map(Pid);
    let has_other_threads = *fields.get(17)? != "1";
    if matches!(*fields.first()?, "Z" | "X") && !has_other_threads {
        return None;
    }
    Some(Process { pid, parent: id(1)?, group: id(2)?, session: id(3)?, started: fields.get(19)?.parse().ok()? })
}

/// Whether the process was started with `entry`, a `NAME=VALUE`, in its environment.
pub(in crate::sys) fn has_variable(pid: Pid, entry: &[u8]) -> bool {
    read(pid, "environ").is_some_and(|all| all.split(|&byte| byte == 0).any(|one| one == entry))
}

/// Signals exactly this process, and never another that has got its id since.
pub(in crate::sys) fn signal(target: &Process, signal: Signal) {
    let Some(pid) = rustix::process::Pid::from_raw(target.pid.0.cast_signed()) else { return };
    let handle = rustix::process::pidfd_open(pid, PidfdFlags::empty());
    if process(target.pid).is_some_and(|now| now.started == target.started) {
        let _ = match handle {
            Ok(handle) => rustix::process::pidfd_send_signal(handle, signal),
            // Kernels before 5.3 have no process descriptors.
            Err(_) => rustix::process::kill_process(pid, signal),
        };
    }
}

pub(super) fn numbered_entries(folder: &str) -> impl Iterator<Item = u32> + use<> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

fn read(pid: Pid, file: &str) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{}/{file}", pid.0)).ok()
}
