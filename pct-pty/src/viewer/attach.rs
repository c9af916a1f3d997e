//! Showing a session, or one command, on the caller's own terminal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, TryRecvError};

use pct_core::keys::Key;
use pct_core::{Error, ErrorCode};

use super::Viewer;
use super::prefix::{Order, Prefix};
use crate::console::{Console, ConsoleEvent, Display};
use crate::sessions::ssh_agent;
use crate::terminal::{Follow, Input, Summary, Terminal};

/// What a shell reports for a process that was hung up on, and for one that was interrupted.
const HUNG_UP: i32 = 129;
const INTERRUPTED: i32 = 130;
const INTERRUPT_KEY: u8 = 0x03;

/// How to attach. The default may type, shows 1,000 rows of history, and has no prefix key.
#[derive(Clone, Debug)]
#[must_use]
pub struct Attach {
    pub(super) read_only: bool,
    pub(super) history: usize,
    prefix: Option<Key>,
}

impl Default for Attach {
    fn default() -> Self {
        Self { read_only: false, history: 1000, prefix: None }
    }
}

impl Attach {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only watches: no key reaches the session, and its size stays as it is.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.read_only = read_only;
        self
    }

    /// How many rows from above the screen go into the terminal's own scrollback.
    pub fn history(mut self, rows: usize) -> Self {
        self.history = rows;
        self
    }

    /// On the caller's own terminal, this key and then `d` detaches, and then `r` repaints. Twice, it is sent once.
    pub fn prefix(mut self, key: Key) -> Self {
        self.prefix = Some(key);
        self
    }

    pub(super) fn exit_keys(&self) -> Option<String> {
        self.prefix.as_ref().map(|key| format!("{key} d"))
    }
}

/// Why the caller has its terminal back.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Parting {
    /// The person detached.
    Detached,
    /// The session has ended.
    SessionEnded,
    /// The wait for the command is over.
    Finished(Box<Summary>),
    /// A signal asked the process to end, or its terminal is gone. It should exit with this status.
    Signalled(i32),
}

impl Terminal {
    /// Joins the session on the caller's own terminal, until the person detaches. It opens a [`Console`] meanwhile.
    pub fn attach(&self, options: &Attach) -> Result<Parting, Error> {
        let console = open_console()?;
        let (viewer, frames) = self.view(Console::size().unwrap_or_default(), options)?;
        let show = move |display: &Display| {
            for bytes in frames {
                if display.show(&bytes?).is_err() {
                    return Ok(Parting::Signalled(HUNG_UP));
                }
            }
            Ok(Parting::SessionEnded)
        };
        converse(console, &viewer, options, show, |keys| {
            // Another connection may have taken the agent's link since, and gone.
            if keys.contains(&b'\r') {
                ssh_agent::lend(self.folder());
            }
            viewer.press(keys)
        })
    }

    /// Shows one command on the caller's own terminal, in colour, and passes the keyboard to it. `begin` starts the
    /// wait, once the session has that terminal's size. It opens a [`Console`] meanwhile.
    pub fn attend(&self, options: &Attach, begin: impl FnOnce() -> Result<Follow, Error>) -> Result<Parting, Error> {
        let seat =
            |terminal: &Self| terminal.view(Console::size().unwrap_or_default(), options).map(|(viewer, _)| viewer);
        // A session that has ended takes no viewer, and still has its output.
        let mut viewer = seat(self).ok();
        let mut raw = begin()?.raw();
        let (terminal, id) = (raw.terminal().clone(), raw.summary().id);
        if terminal.name() != self.name() {
            viewer = seat(&terminal).ok();
        }
        let console = open_console()?;
        let was_interrupted = Arc::new(AtomicBool::new(false));
        let is_in_a_hurry = Arc::clone(&was_interrupted);
        let show = move |display: &Display| {
            while let Some(bytes) = raw.next() {
                let mut bytes = bytes?;
                if is_in_a_hurry.load(Ordering::Relaxed) && raw.skip_backlog() {
                    bytes.extend_from_slice(b"\x18\x1b[m\r\n[pct: output skipped; `pct log` has it]\r\n");
                }
                if display.show(&bytes).is_err() {
                    return Ok(Parting::Signalled(HUNG_UP));
                }
            }
            Ok(Parting::Finished(Box::new(raw.summary())))
        };
        converse(console, viewer.as_ref(), options, show, |keys| {
            was_interrupted.fetch_or(keys.contains(&INTERRUPT_KEY), Ordering::Relaxed);
            terminal.send_input(&Input::new().bytes(keys).only_into(id)).map(drop)
        })
    }
}

fn open_console() -> Result<Console, Error> {
    let console = Console::open()?;
    console.take_keyboard(true)?;
    Ok(console)
}

/// Runs `show` on a thread of its own, so that keys and signals are heard while the terminal takes no output.
fn converse<'a>(
    console: Console,
    viewer: impl Into<Option<&'a Viewer>>,
    options: &Attach,
    show: impl FnOnce(&Display) -> Result<Parting, Error> + Send + 'static,
    press: impl Fn(&[u8]) -> Result<(), Error>,
) -> Result<Parting, Error> {
    let failed = |what: &str| Error::new(ErrorCode::Other, format!("showing the session failed: {what}"), "try again");
    let (viewer, display, (sender, shown)) = (viewer.into(), console.display(), mpsc::channel());
    let thread = std::thread::Builder::new().name("pct-show".into()).spawn(move || {
        // Locals are dropped last first, so even after a panic the channel is closed before the wake-up.
        let (waker, sender) = (WakeOnDrop(display), sender);
        let _ = sender.send(show(&waker.0));
    });
    thread.map_err(|cause| failed(&cause.to_string()))?;
    let mut prefix = Prefix::new(options.prefix.as_ref());
    loop {
        match shown.try_recv() {
            Ok(parting) => return parting,
            Err(TryRecvError::Disconnected) => return Err(failed("it panicked")),
            Err(TryRecvError::Empty) => {}
        }
        // A call fails when the command or the session is over, which `show` finds out and tells.
        match console.next_event(None) {
            Some(ConsoleEvent::Keys(pressed)) => {
                let mut keys = Vec::new();
                let order = prefix.sift(&pressed, &mut keys);
                if !options.read_only && !keys.is_empty() {
                    let _ = press(&keys);
                }
                match order {
                    Some(Order::Detach) => return Ok(Parting::Detached),
                    Some(Order::Repaint) => drop(viewer.map(Viewer::repaint)),
                    None if options.read_only && keys == [INTERRUPT_KEY] => return Ok(Parting::Detached),
                    None => {}
                }
            }
            Some(ConsoleEvent::Resized(size)) => drop(viewer.map(|viewer| viewer.resize(size))),
            Some(ConsoleEvent::Interrupted) => return Ok(Parting::Signalled(INTERRUPTED)),
            Some(ConsoleEvent::Ended(status)) => return Ok(Parting::Signalled(status)),
            None => {}
        }
    }
}

struct WakeOnDrop(Display);

impl Drop for WakeOnDrop {
    fn drop(&mut self) {
        self.0.wake();
    }
}
