//! The named pipes between a shell's hooks and the server. What passes through them never touches a disk.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::is_same_file;
use crate::sys::best_effort::{remove_if_present, warn_on_failure};

/// The server holds both ends of each pipe, so a hook never blocks in opening one, and sees the end of the file only
/// when the server has closed it.
pub(crate) struct Pipes {
    report: Pipe,
    release: Pipe,
}

struct Pipe {
    path: PathBuf,
    file: File,
}

impl Pipe {
    fn create(path: PathBuf) -> io::Result<Self> {
        Ok(Self { file: create_fifo(&path)?, path })
    }

    /// Hands over all that the pipe holds, without waiting.
    fn drain(&self, mut sink: impl FnMut(&[u8])) {
        let mut buffer = [0; 4096];
        loop {
            let length = match (&self.file).read(&mut buffer) {
                Ok(0) => return,
                Ok(length) => length,
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => return,
                Err(cause) => {
                    tracing::warn!("cannot read {}: {cause}", self.path.display());
                    return;
                }
            };
            sink(&buffer[..length]);
            // A short read has emptied the pipe.
            if length < buffer.len() {
                return;
            }
        }
    }
}

impl Pipes {
    pub(crate) fn create(folder: &Path) -> io::Result<Self> {
        Ok(Self { report: Pipe::create(folder.join("report"))?, release: Pipe::create(folder.join("release"))? })
    }

    /// What the hooks open to write a report.
    pub(crate) fn report_path(&self) -> &Path {
        &self.report.path
    }

    /// What the hooks open to wait for their release.
    pub(crate) fn release_path(&self) -> &Path {
        &self.release.path
    }

    pub(crate) fn is_intact(&self) -> bool {
        [&self.report, &self.release].iter().all(|pipe| is_same_file(&pipe.file, &pipe.path))
    }

    /// Hands over what the hooks have reported so far, without waiting.
    pub(crate) fn read_reports(&self, sink: impl FnMut(&[u8])) {
        self.report.drain(sink);
    }

    /// Lets a hook that waits, or is about to, go on with `line`.
    pub(crate) fn release(&self, line: &str) {
        self.withdraw_release();
        warn_on_failure("release the shell", (&self.release.file).write_all(line.as_bytes()));
    }

    /// Takes back a release that an interrupted hook did not read, so that the next one still waits.
    pub(crate) fn withdraw_release(&self) {
        self.release.drain(|_| {});
    }

    pub(super) fn report_fd(&self) -> BorrowedFd<'_> {
        self.report.file.as_fd()
    }
}

/// Makes a new named pipe, and opens both of its ends so that neither blocks.
pub(super) fn create_fifo(path: &Path) -> io::Result<File> {
    remove_if_present(path);
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: `name` is a NUL-terminated string that outlives the call.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path)
}
