//! Reads from `/proc` whether a shell's output is still on its way through a pipe, as after `exec > >(tee log)`.

use std::fs::{self, File};
use std::os::fd::BorrowedFd;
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

/// A child of the shell with its descendants, and the pipes that they hold.
struct ShellChild {
    processes: Vec<Pid>,
    ends: Vec<PipeEnd>,
}

/// Whether a pipe that `shell` writes to holds unread bytes, or a program that its output passes through is at work.
pub(in crate::sys) fn has_piped_output(shell: Pid) -> Option<bool> {
    let mut pipes = pipe_ends(shell);
    pipes.retain(|end| end.is_writable);
    // The pipes come first: once they are empty, a reader that is found asleep has dealt with all that it took.
    if pipes.iter().any(has_unread_bytes) {
        return Some(true);
    }
    let mut threads = readers(shell, pipes).into_iter().flat_map(Thread::all_of);
    Some(threads.any(|thread| thread.is_busy()))
}

/// Lets a pipe hold `bytes`. That is refused once a user's pipes hold too much together.
pub(in crate::sys) fn enlarge_pipe(pipe: BorrowedFd<'_>, bytes: usize) {
    if let Err(cause) = rustix::pipe::fcntl_setpipe_size(pipe, bytes) {
        tracing::debug!("cannot enlarge a pipe: {cause}");
    }
}

/// The processes under `shell` that read `pipes`, then those that read what these write, and so on. In a job such as
/// `cat fifo | tee log &`, each stage is a child of its own.
fn readers(shell: Pid, mut pipes: Vec<PipeEnd>) -> Vec<Pid> {
    let mut candidates = Vec::new();
    for child in children(shell) {
        let processes = tree(child);
        let ends = processes.iter().copied().flat_map(pipe_ends).collect();
        candidates.push(ShellChild { processes, ends });
    }
    let mut readers = Vec::new();
    loop {
        let reads_one = |end: &PipeEnd| !end.is_writable && pipes.iter().any(|pipe| pipe.inode == end.inode);
        let Some(index) = candidates.iter().position(|child| child.ends.iter().any(reads_one)) else { return readers };
        let reader = candidates.remove(index);
        readers.extend(reader.processes);
        pipes.extend(reader.ends.into_iter().filter(|end| end.is_writable));
    }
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

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn each_stage_of_a_pipeline_counts_as_a_reader() {
        let mut command = Command::new("sh");
        command.args(["-c", "cat | cat | cat; exit"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut shell = command.spawn().unwrap();
        // Once a byte has come through, every stage has started.
        shell.stdin.as_mut().unwrap().write_all(b"x").unwrap();
        shell.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

        let mut own_pipes = pipe_ends(Pid(std::process::id()));
        own_pipes.retain(|end| end.is_writable);
        let found = readers(Pid(shell.id()), own_pipes);

        shell.wait().unwrap();
        assert_eq!(found.len(), 3);
    }
}
