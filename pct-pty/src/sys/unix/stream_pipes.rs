//! The named pipes that are a command's standard streams.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::io::{Errno, retry_on_intr};

use super::pipes::create_fifo;
use crate::sys::best_effort::remove_if_present;
use crate::sys::kernel;

const NULL_DEVICE: &str = "/dev/null";

/// Whether this process's standard input is the null device.
pub(crate) fn is_stdin_null() -> bool {
    match (rustix::fs::fstat(io::stdin()), rustix::fs::stat(NULL_DEVICE)) {
        (Ok(stdin), Ok(null)) => (stdin.st_dev, stdin.st_ino) == (null.st_dev, null.st_ino),
        _ => false,
    }
}

/// Makes `path` lead to the null device. The link is left in place for the next command.
pub(crate) fn link_to_null(path: &Path) -> io::Result<()> {
    if path.read_link().is_ok_and(|target| target == Path::new(NULL_DEVICE)) {
        return Ok(());
    }
    remove_if_present(path);
    std::os::unix::fs::symlink(NULL_DEVICE, path)
}

/// A pipe's name, which lasts until the shell has opened it.
pub(crate) struct PipeName {
    path: PathBuf,
    /// With both ends held, the shell's open never blocks, and early input is kept for it.
    _both_ends: File,
}

impl PipeName {
    pub(crate) fn create(path: PathBuf) -> io::Result<Self> {
        Ok(Self { _both_ends: create_fifo(&path)?, path })
    }

    pub(crate) fn open_reader(&self) -> io::Result<PipeEnd> {
        File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&self.path).map(PipeEnd)
    }

    pub(crate) fn open_writer(&self) -> io::Result<PipeEnd> {
        File::options().write(true).custom_flags(libc::O_NONBLOCK).open(&self.path).map(PipeEnd)
    }
}

impl Drop for PipeName {
    fn drop(&mut self) {
        remove_if_present(&self.path);
    }
}

/// pct's end of a pipe. No call on it blocks.
pub(crate) struct PipeEnd(File);

impl PipeEnd {
    /// Appends all that the pipe holds, as far as `buffer` has spare capacity. Returns false if the pipe is empty and
    /// has no writer left.
    pub(crate) fn read(&self, buffer: &mut Vec<u8>) -> bool {
        match retry_on_intr(|| rustix::io::read(&self.0, rustix::buffer::spare_capacity(buffer))) {
            Ok(length) => length > 0,
            Err(Errno::AGAIN) => true,
            Err(cause) => {
                tracing::warn!("cannot read a command's pipe: {cause}");
                false
            }
        }
    }

    /// How many bytes wait to be read.
    pub(crate) fn unread(&self) -> usize {
        rustix::io::ioctl_fionread(&self.0).map_or(0, |length| length as usize)
    }

    /// Writes what there is room for. Returns how much that was, or none if the pipe has no reader left.
    pub(crate) fn write(&self, bytes: &[u8]) -> Option<usize> {
        match retry_on_intr(|| rustix::io::write(&self.0, bytes)) {
            Ok(length) => Some(length),
            Err(Errno::AGAIN) => Some(0),
            Err(_) => None,
        }
    }

    /// Makes the pipe hold `bytes`, where the system allows that. It works either way.
    pub(crate) fn enlarge(&self, bytes: usize) {
        kernel::enlarge_pipe(self.0.as_fd(), bytes);
    }

    pub(super) fn fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
