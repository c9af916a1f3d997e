//! The named pipes between a shell's hooks and the server. What passes through them never touches a disk.
//!
//! A hook writes its report and opens the release pipe before it prints a mark. So by the time that a mark is seen,
//! both can be served without waiting.

use std::fs::File;
use std::io::{self, Write};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use parking_lot::Mutex;
use pct_core::limits;
use windows_sys::Win32::Foundation::{ERROR_NO_DATA, ERROR_PIPE_CONNECTED};
use windows_sys::Win32::Storage::FileSystem::ReadFile;
use windows_sys::Win32::System::Pipes::{ConnectNamedPipe, PIPE_NOWAIT};

use super::handles::{check, has_code};
use super::socket::{create_pipe, random_pipe_path};
use crate::sys::best_effort::warn_on_failure;

/// An instance serves one opening, and some shells open a file several times to use it once.
const INSTANCES: usize = 8;

pub(crate) struct Pipes {
    report: Pipe,
    release: Pipe,
}

struct Pipe {
    path: PathBuf,
    /// In the order in which clients get them.
    instances: Mutex<Vec<File>>,
}

/// Whether an instance has a client.
#[derive(PartialEq, Eq)]
enum PipeState {
    Absent,
    Present,
    Gone,
}

impl Pipe {
    fn create() -> io::Result<Self> {
        let pipe = Self { path: random_pipe_path()?, instances: Mutex::default() };
        pipe.replenish(&mut pipe.instances.lock())?;
        Ok(pipe)
    }

    fn replenish(&self, instances: &mut Vec<File>) -> io::Result<()> {
        while instances.len() < INSTANCES {
            // The capacity is only a quota. With it, a hook never waits for its report to be read.
            instances.push(create_pipe(&self.path, 0, PIPE_NOWAIT, limits::REPORT as u32)?.into());
        }
        Ok(())
    }

    /// Hands each instance that was opened to `serve`, which says whether its client still needs it.
    fn serve(&self, mut serve: impl FnMut(&File, PipeState) -> bool) {
        let mut instances = self.instances.lock();
        instances.retain(|instance| match client_of(instance) {
            PipeState::Absent => true,
            client => serve(instance, client),
        });
        warn_on_failure("create a pipe for the hooks", self.replenish(&mut instances));
    }
}

fn client_of(instance: &File) -> PipeState {
    // SAFETY: the handle is open and does not block, so the call only reports.
    match check(unsafe { ConnectNamedPipe(instance.as_raw_handle(), null_mut()) }) {
        Err(state) if has_code(&state, ERROR_PIPE_CONNECTED) => PipeState::Present,
        Err(state) if has_code(&state, ERROR_NO_DATA) => PipeState::Gone,
        _ => PipeState::Absent,
    }
}

impl Pipes {
    pub(crate) fn create(_folder: &Path) -> io::Result<Self> {
        Ok(Self { report: Pipe::create()?, release: Pipe::create()? })
    }

    /// What the hooks open to write a report.
    pub(crate) fn report_path(&self) -> &Path {
        &self.report.path
    }

    /// What the hooks open to wait for their release.
    pub(crate) fn release_path(&self) -> &Path {
        &self.release.path
    }

    /// Nobody can delete a named pipe.
    pub(crate) fn is_intact(&self) -> bool {
        true
    }

    /// Hands over what the hooks have reported so far, without waiting.
    pub(crate) fn read_reports(&self, mut sink: impl FnMut(&[u8])) {
        self.report.serve(|instance, client| {
            let mut buffer = [0; 4096];
            let mut length = 0;
            let handle = instance.as_raw_handle();
            let room = buffer.len() as u32;
            // SAFETY: the handle is open, and `buffer` has that much room.
            while unsafe { ReadFile(handle, buffer.as_mut_ptr(), room, &mut length, null_mut()) } != 0 && length > 0 {
                sink(&buffer[..length as usize]);
            }
            client == PipeState::Present
        });
    }

    /// Lets the hook that waits go on with `line`, which stays readable after this end is closed.
    pub(crate) fn release(&self, line: &str) {
        self.release.serve(|mut instance, _| {
            // A shell that opens the pipe several times has closed some of the instances already.
            if let Err(cause) = instance.write_all(line.as_bytes()) {
                tracing::debug!("cannot write a release: {cause}");
            }
            false
        });
    }

    /// A release goes only to a hook that waits, so none is ever left over.
    pub(crate) fn withdraw_release(&self) {}
}
