//! The terminal that this process itself runs on.
//!
//! Signals are caught with `sigaction` and not with signal-hook, which never gives a signal its earlier action back.
//! After a console was dropped, Ctrl-C would no longer end the process, and an embedder's handlers would have lost
//! their flags.

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::Mutex;
use pct_core::Size;
use rustix::event::PollFlags;
use rustix::stdio::{stderr, stdin, stdout};
use rustix::termios::{self, OptionalActions, Termios};

use super::readiness::ready;
use super::wakeup::Wakeup;
use crate::sys::ConsoleEvent;
use crate::sys::best_effort::warn_on_failure;

const SIGNALS: [libc::c_int; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGWINCH, libc::SIGCONT];
/// What is sent in place of a signal's number for a plain wake-up.
const WAKE: u8 = 0;
const TERMINAL_GONE: ConsoleEvent = ConsoleEvent::Ended(128 + libc::SIGHUP);

/// Carries signals' numbers from their handler. It is never closed, since a handler may run at any time.
static WAKEUP: OnceLock<Wakeup> = OnceLock::new();

extern "C" fn on_signal(signal: libc::c_int) {
    if let Some(wakeup) = WAKEUP.get() {
        wakeup.send(signal as u8);
    }
}

/// Only one exists at a time. Dropping it puts the line settings and the signal handlers back.
pub(crate) struct ConsoleDevice {
    wakeup: &'static Wakeup,
    /// The line settings to go back to, while the keyboard is taken.
    cooked: Mutex<Option<Termios>>,
    /// The line settings at the start, which a child that is killed may leave changed.
    original: Option<Termios>,
    /// What each signal did before: its handler, flags and mask.
    handlers: Vec<(libc::c_int, libc::sigaction)>,
}

impl ConsoleDevice {
    /// Whether standard input is a terminal that this process may read. A background job may not.
    pub(crate) fn has_keyboard() -> bool {
        io::stdin().is_terminal()
            && termios::tcgetpgrp(stdin()).ok().is_none_or(|group| group == rustix::process::getpgrp())
    }

    pub(crate) fn size() -> Option<Size> {
        let size = termios::tcgetwinsize(display()).ok()?;
        if size.ws_col == 0 || size.ws_row == 0 {
            return None;
        }
        Some(Size::new(size.ws_col, size.ws_row))
    }

    /// Starts to catch signals.
    pub(crate) fn open() -> io::Result<Self> {
        let new = Wakeup::new()?;
        let wakeup = WAKEUP.get_or_init(|| new);
        wakeup.clear();
        let original = if Self::has_keyboard() { Some(termios::tcgetattr(stdin())?) } else { None };
        Ok(Self { wakeup, original, cooked: Mutex::new(None), handlers: SIGNALS.map(catch).into() })
    }

    /// While raw, each key is an event as it is pressed, and output is shown unchanged.
    pub(crate) fn set_raw(&self, raw: bool) -> io::Result<()> {
        let mut cooked = self.cooked.lock();
        if raw {
            let mut modes = match &*cooked {
                Some(modes) => modes.clone(),
                None => termios::tcgetattr(stdin())?,
            };
            *cooked = Some(modes.clone());
            modes.make_raw();
            termios::tcsetattr(stdin(), OptionalActions::Now, &modes)?;
        } else if let Some(modes) = cooked.take() {
            termios::tcsetattr(stdin(), OptionalActions::Now, &modes)?;
        }
        Ok(())
    }

    /// The next event. None comes after `timeout`, or after a [`wake`](Self::wake).
    pub(crate) fn wait(&self, timeout: Option<Duration>) -> Option<ConsoleEvent> {
        let is_raw = self.cooked.lock().is_some();
        // Unless the keyboard is taken, the wake-up channel stands in its place in the list.
        let keyboard = if is_raw { stdin() } else { self.wakeup.as_fd() };
        let wanted = [(self.wakeup.as_fd(), PollFlags::IN), (keyboard, PollFlags::IN)];
        let Ok([_, keyboard]) = ready(wanted, timeout) else { return Some(TERMINAL_GONE) };
        match self.wakeup.receive() {
            Some(WAKE) => return None,
            Some(signal) => return Some(self.event_for(signal.into(), is_raw)),
            None if !is_raw || keyboard.is_empty() => return None,
            None => {}
        }
        let mut keys = [0; 4096];
        match rustix::io::read(stdin(), &mut keys) {
            Ok(length @ 1..) => Some(ConsoleEvent::Keys(keys[..length].to_vec())),
            Err(rustix::io::Errno::INTR | rustix::io::Errno::AGAIN) => None,
            _ => Some(TERMINAL_GONE),
        }
    }

    fn event_for(&self, signal: libc::c_int, is_raw: bool) -> ConsoleEvent {
        match signal {
            libc::SIGINT => ConsoleEvent::Interrupted,
            // Whoever had the terminal while this process was stopped has changed its settings and its screen.
            libc::SIGCONT | libc::SIGWINCH => {
                warn_on_failure("set the terminal's modes again", self.set_raw(is_raw));
                ConsoleEvent::Resized(Self::size().unwrap_or_default())
            }
            _ => ConsoleEvent::Ended(128 + signal),
        }
    }

    /// Ends the wait that is going on, or else the next one.
    pub(crate) fn wake(&self) {
        self.wakeup.send(WAKE);
    }

    /// Shows all of `bytes`, which may end inside a character.
    pub(crate) fn write(&self, mut bytes: &[u8]) -> io::Result<()> {
        let display = display();
        while !bytes.is_empty() {
            match rustix::io::write(display, bytes) {
                Ok(length) => bytes = &bytes[length..],
                // Another program has left the terminal non-blocking.
                Err(rustix::io::Errno::AGAIN | rustix::io::Errno::INTR) => {
                    ready([(display, PollFlags::OUT)], None)?;
                }
                Err(cause) => return Err(cause.into()),
            }
        }
        Ok(())
    }
}

impl Drop for ConsoleDevice {
    fn drop(&mut self) {
        warn_on_failure("give the keyboard back", self.set_raw(false));
        if let Some(modes) = &self.original
            && Self::has_keyboard()
        {
            warn_on_failure("restore the terminal's modes", termios::tcsetattr(stdin(), OptionalActions::Now, modes));
        }
        for (signal, previous) in &self.handlers {
            // SAFETY: this is the action that the signal had before.
            unsafe { libc::sigaction(*signal, previous, std::ptr::null_mut()) };
        }
    }
}

/// Sends `signal` to [`on_signal`], and returns the action that it had.
fn catch(signal: libc::c_int) -> (libc::c_int, libc::sigaction) {
    // SAFETY: all zeros is a valid `sigaction`, and the handler only reads an initialised static and makes one system
    // call.
    unsafe {
        let mut previous: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut previous);
        // Under nohup a hang-up stays ignored.
        if signal != libc::SIGHUP || previous.sa_sigaction != libc::SIG_IGN {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as extern "C" fn(libc::c_int) as libc::sighandler_t;
            action.sa_flags = libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
        (signal, previous)
    }
}

/// Standard output, unless that is redirected.
fn display() -> BorrowedFd<'static> {
    if io::stdout().is_terminal() { stdout() } else { stderr() }
}

#[cfg(test)]
mod tests {
    use super::*;

    extern "C" fn embedders_handler(_: libc::c_int, _: *mut libc::siginfo_t, _: *mut libc::c_void) {}

    /// Gives SIGWINCH this action, if any, and returns the one before.
    fn swap_action(action: Option<&libc::sigaction>) -> libc::sigaction {
        // SAFETY: all zeros is a valid `sigaction`, and the handlers given here do nothing.
        unsafe {
            let mut previous = std::mem::zeroed();
            assert_eq!(libc::sigaction(libc::SIGWINCH, action.map_or(std::ptr::null(), |it| it), &mut previous), 0);
            previous
        }
    }

    #[test]
    fn a_handler_comes_back_with_its_flags() {
        let original = swap_action(None);
        let mut own = original;
        own.sa_sigaction = embedders_handler as extern "C" fn(_, _, _) as libc::sighandler_t;
        own.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER;
        swap_action(Some(&own));
        let before = swap_action(None);

        let console = ConsoleDevice::open().unwrap();
        assert_ne!(swap_action(None).sa_sigaction, before.sa_sigaction);
        drop(console);

        let after = swap_action(Some(&original));
        assert_eq!((after.sa_sigaction, after.sa_flags), (before.sa_sigaction, before.sa_flags));
    }
}
