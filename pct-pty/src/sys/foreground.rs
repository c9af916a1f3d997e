//! What a process needs that runs another program in its place on a terminal.

use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicI32, Ordering};

/// The number of the signal that last asked this process to end, or 0.
static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// Makes this process outlive an interrupt or a request to terminate. Its children do not inherit that.
#[cfg(unix)]
pub(crate) fn note_interrupts() {
    extern "C" fn note(signal: libc::c_int) {
        SIGNAL.store(signal, Ordering::Relaxed);
    }
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::signal(signal, note as extern "C" fn(libc::c_int) as libc::sighandler_t) };
    }
}

#[cfg(windows)]
pub(crate) fn note_interrupts() {
    const INTERRUPT: i32 = 2;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetConsoleCtrlHandler(handler: Option<unsafe extern "system" fn(u32) -> i32>, add: i32) -> i32;
    }
    extern "system" fn note(_event: u32) -> i32 {
        SIGNAL.store(INTERRUPT, Ordering::Relaxed);
        1
    }
    // SAFETY: the handler only stores to an atomic, and lives as long as the process.
    unsafe { SetConsoleCtrlHandler(Some(note), 1) };
}

/// A child's code as a shell gives it. After an interrupt it is the signal's, whatever the child made of that.
pub(crate) fn shell_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    let fatal = std::os::unix::process::ExitStatusExt::signal(&status);
    #[cfg(windows)]
    let fatal = None;
    let noted = Some(SIGNAL.load(Ordering::Relaxed)).filter(|&signal| signal != 0);
    noted.or(fatal).map(|signal| 128 + signal).or(status.code()).unwrap_or(1)
}

#[cfg(unix)]
pub(crate) fn make_executable(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

/// Git for Windows runs any file that starts with `#!`.
#[cfg(windows)]
pub(crate) fn make_executable(_path: &Path) -> io::Result<()> {
    Ok(())
}
