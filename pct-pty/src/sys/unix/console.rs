//! The terminal that this process itself runs on.

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::Mutex;
use pct_core::Size;
use rustix::event::PollFlags;
use rustix::stdio::{stderr, stdin, stdout};
use rustix::termios::{self, OptionalActions, Termios};

use super::readiness::ready;
use crate::console::ConsoleEvent;

const SIGNALS: [libc::c_int; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGWINCH, libc::SIGCONT];
const WAKE: u8 = 0;

/// Carries signals' numbers from their handler. It is never closed, since a handler may run at any time.
static ALARM: OnceLock<(UnixStream, UnixStream)> = OnceLock::new();

extern "C" fn on_signal(signal: libc::c_int) {
    ring(signal as u8);
}

fn ring(byte: u8) {
    if let Some((_, writer)) = ALARM.get() {
        let _ = rustix::io::write(writer, &[byte]);
    }
}

/// Only one exists at a time. Dropping it puts the line settings and the signal handlers back.
pub(crate) struct Console {
    alarm: &'static UnixStream,
    /// The line settings to go back to, while the keyboard is taken.
    cooked: Mutex<Option<Termios>>,
    /// The line settings at the start, which a child that is killed may leave changed.
    found: Option<Termios>,
    handlers: Vec<(libc::c_int, libc::sighandler_t)>,
}

impl Console {
    /// Whether standard input is a terminal that this process may read. A background job may not.
    pub(crate) fn has_keyboard() -> bool {
        io::stdin().is_terminal()
            && termios::tcgetpgrp(stdin()).ok().is_none_or(|group| group == rustix::process::getpgrp())
    }

    pub(crate) fn size() -> Option<Size> {
        let size = termios::tcgetwinsize(display()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0)?;
        Some(Size::new(size.ws_col, size.ws_row))
    }

    /// Starts to catch signals.
    pub(crate) fn open() -> io::Result<Self> {
        let pair = UnixStream::pair()?;
        pair.0.set_nonblocking(true)?;
        pair.1.set_nonblocking(true)?;
        let alarm = &ALARM.get_or_init(|| pair).0;
        while rustix::io::read(alarm, &mut [0; 64]).is_ok_and(|length| length > 0) {}
        let catch = |signal| {
            // SAFETY: the handler only reads an initialised static and makes one system call.
            let old = unsafe { libc::signal(signal, on_signal as extern "C" fn(libc::c_int) as libc::sighandler_t) };
            // Under nohup a hang-up stays ignored.
            if old == libc::SIG_IGN && signal == libc::SIGHUP {
                // SAFETY: ignoring a signal installs no handler.
                unsafe { libc::signal(signal, old) };
            }
            (signal, old)
        };
        let found = termios::tcgetattr(stdin()).ok().filter(|_| Self::has_keyboard());
        Ok(Self { alarm, found, cooked: Mutex::new(None), handlers: SIGNALS.map(catch).into() })
    }

    /// While raw, each key is an event as it is pressed, and output is shown unchanged.
    pub(crate) fn set_raw(&self, raw: bool) -> io::Result<()> {
        let mut cooked = self.cooked.lock();
        if raw {
            let mut modes = cooked.clone().map_or_else(|| termios::tcgetattr(stdin()), Ok)?;
            *cooked = Some(modes.clone());
            modes.make_raw();
            termios::tcsetattr(stdin(), OptionalActions::Now, &modes)?;
        } else if let Some(modes) = cooked.take() {
            termios::tcsetattr(stdin(), OptionalActions::Now, &modes)?;
        }
        Ok(())
    }

    /// The next event. None comes after `patience`, or after a [`wake`](Self::wake).
    pub(crate) fn wait(&self, patience: Option<Duration>) -> Option<ConsoleEvent> {
        let is_raw = self.cooked.lock().is_some();
        let alarm = self.alarm.as_fd();
        let [_, keyboard] =
            ready([alarm, if is_raw { stdin() } else { alarm }].map(|fd| (fd, PollFlags::IN)), patience);
        let mut signal = [WAKE];
        if rustix::io::read(self.alarm, &mut signal).is_ok() {
            return match libc::c_int::from(signal[0]) {
                0 => None,
                libc::SIGINT => Some(ConsoleEvent::Interrupted),
                // Whoever had the terminal while this process was stopped has changed its settings and its screen.
                libc::SIGCONT | libc::SIGWINCH => {
                    let _ = self.set_raw(is_raw);
                    Some(ConsoleEvent::Resized(Self::size().unwrap_or_default()))
                }
                signal => Some(ConsoleEvent::Ended(128 + signal)),
            };
        } else if !is_raw || keyboard.is_empty() {
            return None;
        }
        let mut keys = [0; 4096];
        match rustix::io::read(stdin(), &mut keys) {
            Ok(length @ 1..) => Some(ConsoleEvent::Keys(keys[..length].to_vec())),
            Err(rustix::io::Errno::INTR | rustix::io::Errno::AGAIN) => None,
            _ => Some(ConsoleEvent::Ended(128 + libc::SIGHUP)),
        }
    }

    /// Ends the wait that is going on, or else the next one.
    pub(crate) fn wake(&self) {
        ring(WAKE);
    }

    /// Shows all of `bytes`, which may end inside a character.
    pub(crate) fn write(&self, mut bytes: &[u8]) -> io::Result<()> {
        let display = display();
        while !bytes.is_empty() {
            match rustix::io::write(display, bytes) {
                Ok(length) => bytes = &bytes[length..],
                // Another program has left the terminal non-blocking.
                Err(rustix::io::Errno::AGAIN | rustix::io::Errno::INTR) => {
                    ready([(display, PollFlags::OUT)], None);
                }
                Err(cause) => return Err(cause.into()),
            }
        }
        Ok(())
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = self.set_raw(false);
        if let Some(modes) = self.found.as_ref().filter(|_| Self::has_keyboard()) {
            let _ = termios::tcsetattr(stdin(), OptionalActions::Now, modes);
        }
        for &(signal, handler) in &self.handlers {
            // SAFETY: this is the handler that the signal had before.
            unsafe { libc::signal(signal, handler) };
        }
    }
}

/// Standard output, unless that is redirected.
fn display() -> BorrowedFd<'static> {
    if io::stdout().is_terminal() { stdout() } else { stderr() }
}
