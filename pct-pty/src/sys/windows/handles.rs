//! The conventions of Win32 calls, as Rust types.

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null;
use std::time::Duration;

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE, WAIT_OBJECT_0};
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, ResetEvent, SetEvent, WaitForMultipleObjects};

use crate::sys::best_effort::warn_on_failure;

/// `text` in UTF-16, with a NUL after it.
pub(super) fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The result of a call that gives zero when it fails.
pub(super) fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Logs the failure of a call that gives zero when it fails, as "cannot `action`".
pub(super) fn warn_if_zero(action: &str, result: i32) {
    warn_on_failure(action, check(result));
}

/// The result of a call that gives its error's code.
pub(super) fn check_code(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code.cast_signed())) }
}

pub(super) fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}

/// The result of a call that opens something.
///
/// # Safety
///
/// Nothing else may close `handle`.
pub(super) unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: it is open, and the caller gives it up.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// The index of the first of `objects` that is signalled within `timeout`.
pub(super) fn wait_for_any(objects: &[&dyn AsRawHandle], timeout: Option<Duration>) -> Option<usize> {
    let handles: Vec<HANDLE> = objects.iter().map(|object| object.as_raw_handle()).collect();
    let milliseconds = match timeout {
        Some(timeout) => timeout.as_micros().div_ceil(1000).min((INFINITE - 1).into()) as u32,
        None => INFINITE,
    };
    // SAFETY: the array has the length given, and its handles are borrowed for the call.
    let result = unsafe { WaitForMultipleObjects(handles.len() as u32, handles.as_ptr(), 0, milliseconds) };
    let index = result.wrapping_sub(WAIT_OBJECT_0) as usize;
    (index < handles.len()).then_some(index)
}

/// An event that stays set until it is reset.
pub(super) struct EventObject(pub OwnedHandle);

impl EventObject {
    pub(super) fn new() -> io::Result<Self> {
        // SAFETY: both pointers may be null, and the new handle is ours.
        unsafe { own(CreateEventW(null(), 1, 0, null())) }.map(Self)
    }

    pub(super) fn set(&self) {
        // SAFETY: the handle is open.
        warn_if_zero("set an event", unsafe { SetEvent(self.0.as_raw_handle()) });
    }

    pub(super) fn reset(&self) {
        // SAFETY: the handle is open.
        warn_if_zero("reset an event", unsafe { ResetEvent(self.0.as_raw_handle()) });
    }
}
