//! A pseudo-terminal.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use parking_lot::Mutex;
use pct_core::Size;
use pct_core::command::{Discipline, KernelWait};
use rustix::event::PollFlags;
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, OutputModes, SpecialCodeIndex};

use super::process::detach;
use super::readiness::ready;
use super::{Child, Pipes, family};
use crate::sys::{Fallback, Force, Pid, Program, kernel};

/// A terminal that outlives the shells started on it, so that background jobs keep their output.
pub(crate) struct Pty {
    master: OwnedFd,
    path: PathBuf,
    /// Held open so that the master never reports a hang-up between shells.
    slave: Mutex<File>,
    size: Mutex<Size>,
    /// The two ends of a channel that cuts [`Pty::wait`] short.
    alarm: (UnixStream, UnixStream),
}

/// A terminal's line settings.
#[derive(Clone)]
pub(crate) struct Modes(termios::Termios);

impl Modes {
    pub(crate) fn discipline(&self) -> Discipline {
        let has = |mode| self.0.local_modes.contains(mode);
        Discipline { canonical: has(LocalModes::ICANON), echo: has(LocalModes::ECHO) }
    }

    /// Whether a command could run as usual with these.
    pub(crate) fn is_usable(&self) -> bool {
        self.0.local_modes.contains(LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG)
            && self.0.input_modes.contains(InputModes::ICRNL)
            && self.0.output_modes.contains(OutputModes::OPOST | OutputModes::ONLCR)
    }

    /// Whether these are the modes of a shell's line editor. A `read` of one key changes fewer.
    pub(crate) fn is_line_editor(&self) -> bool {
        let is_plain = self.0.local_modes.contains(LocalModes::ISIG)
            && self.0.input_modes & (InputModes::ICRNL | InputModes::INLCR) == InputModes::ICRNL;
        !self.discipline().canonical && !is_plain
    }

    /// The key that hands over a line without ending it, where the terminal collects lines.
    pub(crate) fn push_key(&self) -> Option<u8> {
        self.discipline().canonical.then(|| self.0.special_codes[SpecialCodeIndex::VEOF])
    }
}

impl Pty {
    pub(crate) fn open(size: Size) -> io::Result<Self> {
        let pair =
            portable_pty::native_pty_system().openpty(portable_pty::PtySize::default()).map_err(io::Error::other)?;
        let (fd, path) = pair.master.as_raw_fd().zip(pair.master.tty_name()).ok_or(io::ErrorKind::NotFound)?;
        // portable-pty's own reader blocks, and dropping its writer would submit a half-typed line.
        // SAFETY: `pair` keeps the descriptor open until it has been duplicated.
        let master = unsafe { BorrowedFd::borrow_raw(fd) }.try_clone_to_owned()?;
        rustix::io::ioctl_fionbio(&master, true)?;
        let alarm = UnixStream::pair()?;
        alarm.0.set_nonblocking(true)?;
        alarm.1.set_nonblocking(true)?;
        let pty = Self { master, slave: Mutex::new(open_slave(&path)?), size: Mutex::new(size), path, alarm };
        // Other users must not write into a command's output.
        let _ = rustix::fs::chmod(&pty.path, rustix::fs::Mode::RUSR | rustix::fs::Mode::WUSR);
        if let Some(mut modes) = pty.modes() {
            modes.0.input_modes |= InputModes::IUTF8;
            pty.set_modes(&modes);
        }
        pty.resize(size);
        Ok(pty)
    }

    /// Starts `program` with this as its controlling terminal.
    pub(crate) fn spawn(&self, program: &Program) -> io::Result<Child> {
        self.hold_slave()?;
        let slave = open_slave(&self.path)?;
        let mut command = Command::new(&program.path);
        command.args(&program.arguments).env_clear().envs(program.variables.iter().cloned()).current_dir(&program.dir);
        command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave);
        detach(&mut command);
        // SAFETY: the closure makes one system call, on the standard input that was just set up.
        unsafe { command.pre_exec(|| Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)) };
        command.spawn().map(Child)
    }

    /// macOS revokes the terminal's descriptors when a shell ends, and forgets its size.
    fn hold_slave(&self) -> io::Result<()> {
        *self.slave.lock() = open_slave(&self.path)?;
        let size = *self.size.lock();
        self.resize(size);
        Ok(())
    }

    /// Reads what has been written so far, without waiting.
    pub(crate) fn read(&self, buffer: &mut [u8]) -> usize {
        let result = rustix::io::retry_on_intr(|| rustix::io::read(&self.master, &mut *buffer));
        if matches!(result, Ok(0) | Err(rustix::io::Errno::IO)) {
            let _ = self.hold_slave();
        }
        result.unwrap_or(0)
    }

    /// Types as much as the terminal takes, without waiting.
    pub(crate) fn write(&self, bytes: &[u8]) -> usize {
        rustix::io::retry_on_intr(|| rustix::io::write(&self.master, bytes)).unwrap_or(0)
    }

    /// Sleeps until there is output, room for input if that is wanted, a report, or a [`wake`](Self::wake).
    /// Returns whether there may be more to attend to than output.
    pub(crate) fn wait(&self, pipes: &Pipes, wants_room: bool, patience: Option<Duration>) -> bool {
        let room = if wants_room { PollFlags::OUT } else { PollFlags::empty() };
        let wanted = [
            (self.master.as_fd(), PollFlags::IN | room),
            (self.alarm.0.as_fd(), PollFlags::IN),
            (pipes.report_fd(), PollFlags::IN),
        ];
        let [mut master, mut alarm, report] = ready(wanted, patience);
        // A shell writes its report a line at a time and then a mark, which is worth one wake-up and not one a line.
        if !report.is_empty() && master.is_empty() && alarm.is_empty() {
            [master, alarm] = ready([wanted[0], wanted[1]], Some(Duration::from_millis(1)));
        }
        if !alarm.is_empty() {
            let _ = rustix::io::read(&self.alarm.0, &mut [0; 64]);
        }
        master != PollFlags::IN || !alarm.is_empty() || !report.is_empty()
    }

    pub(crate) fn wake(&self) {
        let _ = rustix::io::write(&self.alarm.1, &[0]);
    }

    pub(crate) fn resize(&self, size: Size) {
        *self.size.lock() = size;
        let size = termios::Winsize { ws_row: size.rows(), ws_col: size.columns(), ws_xpixel: 0, ws_ypixel: 0 };
        let _ = termios::tcsetwinsize(&self.master, size);
    }

    pub(crate) fn modes(&self) -> Option<Modes> {
        termios::tcgetattr(&self.master).ok().map(Modes)
    }

    pub(crate) fn set_modes(&self, modes: &Modes) {
        let _ = termios::tcsetattr(&self.master, OptionalActions::Now, &modes.0);
    }

    /// Throws away what was typed and not read.
    pub(crate) fn discard_input(&self) {
        let _ = termios::tcflush(&*self.slave.lock(), termios::QueueSelector::IFlush);
    }

    /// Whether a read of the terminal would return at once.
    pub(crate) fn has_input_ready(&self) -> bool {
        ready([(self.slave.lock().as_fd(), PollFlags::IN)], Some(Duration::ZERO))[0].contains(PollFlags::IN)
    }

    /// Whether anything typed is unread, half a line too. Nothing may be reading, since this changes the modes.
    pub(crate) fn has_unread_input(&self) -> bool {
        let Some(modes) = self.modes() else { return false };
        let mut bytewise = modes.clone();
        bytewise.0.local_modes -= LocalModes::ICANON;
        bytewise.0.special_codes[SpecialCodeIndex::VMIN] = 1;
        // The first look also makes the terminal take in what is on its way, while it still has its own modes.
        self.has_input_ready() || {
            self.set_modes(&bytewise);
            let has_part_of_a_line = self.has_input_ready();
            self.set_modes(&modes);
            has_part_of_a_line
        }
    }

    /// Undoes Ctrl-S.
    pub(crate) fn resume_output(&self) {
        // Linux only resumes output that the same call has suspended.
        for action in [termios::Action::OOff, termios::Action::OOn] {
            let _ = termios::tcflow(&*self.slave.lock(), action);
        }
    }

    /// What the foreground processes under `shell` wait for.
    pub(crate) fn kernel_wait(&self, shell: Pid) -> KernelWait {
        let device = self.slave.lock().metadata().map(|slave| slave.rdev());
        match (self.foreground(), device) {
            (Some(group), Ok(device)) if !Fallback::Waiting.is_on() => kernel::wait_of(shell, group, device),
            _ => KernelWait::Unknown,
        }
    }

    /// Whether `shell` has handed the terminal to no job.
    pub(crate) fn is_held_by(&self, shell: Pid) -> bool {
        self.foreground() == Some(shell)
    }

    /// Whether `pid` is a live child of `shell` that does not have the terminal.
    pub(crate) fn is_background_job(&self, shell: Pid, pid: Pid) -> bool {
        kernel::process(pid).is_some_and(|job| job.parent == shell && Some(job.group) != self.foreground())
    }

    /// Signals the job in the foreground, and spares `shell` itself.
    pub(crate) fn signal_foreground(&self, shell: Pid, force: Force) {
        if let Some(group) = self.foreground() {
            family::signal_group(group, shell, force);
        }
    }

    /// Signals the shell alone.
    pub(crate) fn signal_shell(&self, shell: &Child, force: Force) {
        if let Some(pid) = rustix::process::Pid::from_raw(shell.pid().0.cast_signed()) {
            let _ = rustix::process::kill_process(pid, family::signal_for(force));
        }
    }

    fn foreground(&self) -> Option<Pid> {
        termios::tcgetpgrp(&self.master).ok().map(|group| Pid(group.as_raw_pid().cast_unsigned()))
    }
}

fn open_slave(path: &std::path::Path) -> io::Result<File> {
    File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path)
}
