//! The named pipes of a session's server. Only the same user can open one, a client checks who owns it, and a server
//! can never act as its client.
//!
//! A server listens on a pipe whose random name is in its session's folder, and on a fallback pipe with a fixed name.
//! Clients use the fallback when the folder was deleted.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::time::Duration;

use parking_lot::Mutex;
use windows_sys::Win32::Foundation::{
    ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, ERROR_PIPE_BUSY, ERROR_PIPE_CONNECTED,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, ReadFile, SECURITY_IDENTIFICATION,
    WriteFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{
    ConnectNamedPipe, CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, PeekNamedPipe,
    WaitNamedPipeW,
};

use super::handles::{EventObject, check, has_code, own, wait_for_any, wide};
use super::security::{Access, Descriptor};
use crate::sys::best_effort::remove_if_present;

const PIPES: &str = r"\\.\pipe\";
/// The file that holds the pipe's name.
const SOCKET: &str = "socket";
const CAPACITY: u32 = 64 << 10;
/// A stopped process at the other end must not hold a large message up for ever.
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);

/// The path of a pipe that nobody can have taken in advance.
pub(super) fn random_pipe_path() -> io::Result<PathBuf> {
    let random = || getrandom::u64().map_err(|cause| io::Error::other(cause.to_string()));
    Ok(format!("{PIPES}pct.{:016x}{:016x}", random()?, random()?).into())
}

/// One instance of a private pipe, which one client can open.
pub(super) fn create_pipe(path: &Path, flags: u32, mode: u32, capacity: u32) -> io::Result<OwnedHandle> {
    let path = wide(path);
    let flags = PIPE_ACCESS_DUPLEX | flags;
    let mode = PIPE_REJECT_REMOTE_CLIENTS | mode;
    let instances = PIPE_UNLIMITED_INSTANCES;
    let descriptor = Descriptor::for_pipe()?;
    let attributes = descriptor.attributes();
    // SAFETY: the path is NUL-terminated, the descriptor outlives the call, and the new handle is ours.
    unsafe { own(CreateNamedPipeW(path.as_ptr(), flags, mode, instances, capacity, capacity, 0, &attributes)) }
}

pub(crate) struct LocalListener {
    pipe: PathBuf,
    /// The instance that the next caller gets. There always is one, so that the name stays ours.
    next: Mutex<OwnedHandle>,
    name_file: Option<PathBuf>,
    closed: EventObject,
}

impl LocalListener {
    /// Listens for a session's folder. The caller holds the session's lock, so a name that is there is stale.
    pub(crate) fn bind(folder: &Path) -> io::Result<Self> {
        let mut listener = Self::at(random_pipe_path()?)?;
        let name = &listener.pipe.as_os_str().as_encoded_bytes()[PIPES.len()..];
        fs::write(listener.name_file.insert(folder.join(SOCKET)), name)?;
        Ok(listener)
    }

    pub(crate) fn bind_fallback(name: &str) -> io::Result<Self> {
        Self::at(format!("{PIPES}{name}").into())
    }

    fn at(pipe: PathBuf) -> io::Result<Self> {
        let first = create_pipe(&pipe, FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE, 0, CAPACITY)?;
        Ok(Self { pipe, next: Mutex::new(first), name_file: None, closed: EventObject::new()? })
    }

    /// Waits for a caller. Fails with `InvalidInput` once this is closed.
    pub(crate) fn accept(&self) -> io::Result<LocalStream> {
        let mut next = self.next.lock();
        // SAFETY: `complete` keeps the request alive until it is over.
        let connect = |request| unsafe { ConnectNamedPipe(next.as_raw_handle(), request) };
        let connected = match complete(&next, None, Some(&self.closed), connect) {
            Err(cause) if has_code(&cause, ERROR_OPERATION_ABORTED) => return Err(io::ErrorKind::InvalidInput.into()),
            Err(cause) if !has_code(&cause, ERROR_PIPE_CONNECTED) => Err(cause),
            _ => Ok(()),
        };
        let pipe = std::mem::replace(&mut *next, create_pipe(&self.pipe, FILE_FLAG_OVERLAPPED, 0, CAPACITY)?);
        connected.map(|()| LocalStream(pipe))
    }

    /// Whether callers can still find it.
    pub(crate) fn is_reachable(&self) -> bool {
        self.name_file.as_ref().is_none_or(|path| path.exists())
    }

    pub(crate) fn close(&self) {
        if let Some(path) = &self.name_file {
            remove_if_present(path);
        }
        self.closed.set();
    }
}

/// Connects to the server of the session in `folder`.
pub(crate) fn connect(folder: &Path) -> io::Result<LocalStream> {
    let name = fs::read_to_string(folder.join(SOCKET))?;
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '.') {
        return Err(io::ErrorKind::NotFound.into());
    }
    connect_fallback(&name)
}

pub(crate) fn connect_fallback(name: &str) -> io::Result<LocalStream> {
    const BUSY_TIMEOUT_MS: u32 = 200;
    let path = format!("{PIPES}{name}");
    let mut options = File::options();
    options.read(true).write(true).custom_flags(FILE_FLAG_OVERLAPPED).security_qos_flags(SECURITY_IDENTIFICATION);
    // SAFETY: the path is NUL-terminated.
    let becomes_free = || unsafe { WaitNamedPipeW(wide(&path).as_ptr(), BUSY_TIMEOUT_MS) } != 0;
    let pipe = match options.open(&path) {
        Err(cause) if has_code(&cause, ERROR_PIPE_BUSY) && becomes_free() => options.open(&path)?,
        result => result?,
    };
    if !Access::of(&pipe)?.is_ours {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the other end belongs to another user"));
    }
    Ok(LocalStream(pipe.into()))
}

/// The names of the fallback sockets that start with `prefix`.
pub(crate) fn fallback_sockets(prefix: &str) -> Vec<String> {
    let entries = fs::read_dir(PIPES).into_iter().flatten().map_while(Result::ok);
    entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| name.starts_with(prefix)).collect()
}

/// A connection between a client and a server.
pub(crate) struct LocalStream(OwnedHandle);

impl LocalStream {
    /// Waits until a read would not block, which is also so when the other end has gone.
    pub(crate) fn is_readable_within(&self, timeout: Option<Duration>) -> io::Result<bool> {
        let is_readable = || {
            let mut waiting = 0;
            // SAFETY: the handle is open, and only the count is asked for.
            let result =
                unsafe { PeekNamedPipe(self.0.as_raw_handle(), null_mut(), 0, null_mut(), &mut waiting, null_mut()) };
            result == 0 || waiting > 0
        };
        if timeout == Some(Duration::ZERO) || is_readable() {
            return Ok(is_readable());
        }
        // A read of nothing ends when there is something, and is aborted at the timeout.
        match self.receive(&mut [0][..0], timeout) {
            Err(cause) if !has_code(&cause, ERROR_OPERATION_ABORTED) && !is_readable() => Err(cause),
            _ => Ok(is_readable()),
        }
    }

    fn receive(&self, buffer: &mut [u8], timeout: Option<Duration>) -> io::Result<usize> {
        let length = buffer.len().min(CAPACITY as usize) as u32;
        // SAFETY: `buffer` has that length, and `complete` returns only when the request is over.
        let read =
            |request| unsafe { ReadFile(self.0.as_raw_handle(), buffer.as_mut_ptr(), length, null_mut(), request) };
        complete(&self.0, timeout, None, read)
    }
}

impl io::Read for LocalStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.receive(buffer, None) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(0),
            result => result,
        }
    }
}

impl io::Write for LocalStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len().min(CAPACITY as usize) as u32;
        // SAFETY: `bytes` has that length, and `complete` returns only when the request is over.
        let write = |request| unsafe { WriteFile(self.0.as_raw_handle(), bytes.as_ptr(), length, null_mut(), request) };
        complete(&self.0, Some(WRITE_TIMEOUT), None, write)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs the overlapped request that `begin` makes to its end. It is cancelled after `timeout`, or by `stop`.
fn complete(
    pipe: &OwnedHandle,
    timeout: Option<Duration>,
    stop: Option<&EventObject>,
    begin: impl FnOnce(*mut OVERLAPPED) -> i32,
) -> io::Result<usize> {
    let done = EventObject::new()?;
    let mut length = 0;
    let mut request = OVERLAPPED { hEvent: done.0.as_raw_handle(), ..OVERLAPPED::default() };
    let request = &raw mut request;
    if let Err(cause) = check(begin(request))
        && !has_code(&cause, ERROR_IO_PENDING)
    {
        return Err(cause);
    }
    let woken_by = match stop {
        Some(stop) => wait_for_any(&[&done.0, &stop.0], timeout),
        None => wait_for_any(&[&done.0], timeout),
    };
    // SAFETY: the request is live, and the second call waits until the system is done with it.
    unsafe {
        if woken_by != Some(0) {
            CancelIoEx(pipe.as_raw_handle(), request);
        }
        check(GetOverlappedResult(pipe.as_raw_handle(), request, &mut length, 1))?;
    }
    Ok(length as usize)
}
