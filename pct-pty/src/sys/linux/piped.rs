//! Reads from `/proc` whether a shell's output is still on its way through a pipe, as after `exec > >(tee log)`.

use std::fs::{self, File};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};

use super::processes::{children, numbered_entries, tree};
use super::thread::{MAX_DESCRIPTORS, Thread};
use crate::sys::Pid;

/// A descriptor of a process that leads to a pipe.
struct PipeEnd {
    link: String,
    inode: u64,
    is_writable: bool,
}

/// Whether a pipe that `shell` writes to holds unread bytes, or a program that reads one is at work.
pub(in crate::sys) fn has_piped_output(shell: Pid) -> Option<bool> {
    let mut pipes = pipe_ends(shell);
    pipes.retain(|end| end.is_writable);
    let reads_one = |pid: Pid| {
        pipe_ends(pid).iter().any(|end| !end.is_writable && pipes.iter().any(|pipe| pipe.inode == end.inode))
    };
    // The pipes come first: once they are empty, a reader that is found asleep has dealt with all that it took.
    if pipes.iter().any(has_unread_bytes) {
        return Some(true);
    }
    let jobs = children(shell).into_iter().map(tree);
    let reading_jobs = jobs.filter(|job| job.iter().copied().any(reads_one));
    let mut threads = reading_jobs.flatten().flat_map(Thread::all_of);
    Some(threads.any(|thread| thread.is_busy()))
}

fn pipe_ends(pid: Pid) -> Vec<PipeEnd> {
    let folder = format!("/proc/{}/fd", pid.0);
    let ends = numbered_entries(&folder).take(MAX_DESCRIPTORS as usize).filter_map(|fd| {
        let link = format!("{folder}/{fd}");
        let inode = fs::metadata(&link).ok().filter(|file| file.file_type().is_fifo())?.ino();
        // The link's own mode says how the descriptor was opened.
        let is_writable = fs::symlink_metadata(&link).ok()?.mode() & libc::S_IWUSR != 0;
        Some(PipeEnd { link, inode, is_writable })
    });
    ends.collect()
}

fn has_unread_bytes(end: &PipeEnd) -> bool {
    let pipe = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&end.link);
    pipe.is_ok_and(|pipe| rustix::io::ioctl_fionread(&pipe).is_ok_and(|unread| unread > 0))
}
