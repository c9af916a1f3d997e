//! Starting and waiting for processes.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;

use crate::sys::{EnvironmentLimits, Fallback, Pid, kernel};

/// A process on a terminal. Its id stays its own until this is dropped, so signalling it is safe until then.
pub(crate) struct Child(pub(super) std::process::Child);

impl Child {
    pub(crate) fn pid(&self) -> Pid {
        Pid(self.0.id())
    }

    pub(super) fn signal(&self, signal: Signal) {
        // A process that has just ended needs no signal.
        let _ = rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), signal);
    }

    /// A call that blocks until the process has ended, and gives its code as a shell would.
    /// With `reap_others`, it also reaps the orphans that this process adopts meanwhile.
    pub(crate) fn waiter(&self, reap_others: bool) -> impl FnOnce() -> i32 + Send + use<> {
        /// An embedder that ignores SIGCHLD has thrown the real code away.
        const UNKNOWN: i32 = 255;
        let pid = self.0.id();
        let (kind, id) = if reap_others { (libc::P_ALL, 0) } else { (libc::P_PID, pid) };
        move || loop {
            // SAFETY: all zeros is a valid siginfo_t, waitid only writes to it, and after a success its pid and
            // status are set.
            let (result, ended, status, cause) = unsafe {
                let mut info: libc::siginfo_t = std::mem::zeroed();
                let result = libc::waitid(kind, id, &mut info, libc::WEXITED | libc::WNOWAIT);
                (result, info.si_pid(), info.si_status(), info.si_code)
            };
            match result {
                0 if ended.cast_unsigned() == pid => {
                    return if cause == libc::CLD_EXITED { status } else { 128 + status };
                }
                0 => drop(rustix::process::waitpid(
                    rustix::process::Pid::from_raw(ended),
                    rustix::process::WaitOptions::NOHANG,
                )),
                _ if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
                _ => return UNKNOWN,
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.0.try_wait();
    }
}

/// Makes `command` start in a session of its own, with none of this process's signal settings or descriptors.
pub(super) fn detach(command: &mut Command) {
    // SAFETY: the closure allocates nothing and makes only calls that are safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            // A caller under nohup or `&` ignores signals, and its children would too.
            for signal in 1..32 {
                libc::signal(signal, libc::SIG_DFL);
            }
            let mut none = std::mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
            // An inherited pipe would keep whoever reads it waiting for as long as the session lives.
            if !kernel::close_inherited_on_exec() {
                for fd in 3..4096 {
                    libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
                }
            }
            rustix::process::setsid()?;
            Ok(())
        });
    }
}

pub(crate) fn environment_limits() -> EnvironmentLimits {
    // SAFETY: the call takes and gives an integer.
    let total = unsafe { libc::sysconf(libc::_SC_ARG_MAX) }.try_into().unwrap_or(usize::MAX);
    EnvironmentLimits { one_variable: if cfg!(target_os = "linux") { 128 << 10 } else { total }, total }
}

/// A running executable can be replaced here, so servers need no copy of it.
pub(crate) fn server_copy(_program: &Path, _state_dir: &Path) -> Option<PathBuf> {
    None
}

/// Starts a process that outlives this one and its terminal.
pub(crate) fn spawn_detached(command: &mut Command) -> io::Result<std::process::Child> {
    detach(command);
    command.spawn()
}

/// Starts a process with no terminal, whose [`ProcessTree`](crate::sys::ProcessTree) can be ended while the second value lives.
#[cfg(feature = "policy")]
pub(crate) fn spawn_process_tree(
    command: &mut Command,
    _marker: &str,
) -> io::Result<(std::process::Child, impl Sized + use<>)> {
    Ok((spawn_detached(command)?, ()))
}

/// Makes the process-wide changes that only a server may.
pub(crate) fn become_server() {
    if !Fallback::Orphans.is_on() {
        kernel::adopt_orphans();
    }
    // A size limit on files must fail a write, as a full disk does, and not end the server.
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Lets go of the pipes and the directory that a server was started with.
pub(crate) fn release_standard_streams() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    rustix::stdio::dup2_stdout(&null)?;
    std::env::set_current_dir("/")
}
