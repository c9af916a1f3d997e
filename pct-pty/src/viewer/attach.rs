//! Showing a session, or one command, on the caller's own terminal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, TryRecvError};

use pct_core::keys::{CTRL_C, Key};
use pct_core::{Error, ErrorCode};

use super::Viewer;
use super::prefix::{Prefix, PrefixCommand};
use crate::api::{Follow, Input, Summary, Terminal};
use crate::console::{Console, ConsoleEvent, Display};
use crate::ssh_agent;

/// What a shell reports for a process that was hung up on, and for one that was interrupted.
const HUNG_UP: i32 = 129;
const INTERRUPTED: i32 = 130;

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
        interact(console, Some(&viewer), options, show, |keys| {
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
        let mut viewer = self.join(options);
        let mut raw = begin()?.raw();
        let terminal = raw.terminal().clone();
        let id = raw.summary().id;
        if terminal.name() != self.name() {
            viewer = terminal.join(options);
        }
        let console = open_console()?;
        let was_interrupted = Arc::new(AtomicBool::new(false));
        let may_skip = Arc::clone(&was_interrupted);
        let show = move |display: &Display| {
            while let Some(bytes) = raw.next() {
                let mut bytes = bytes?;
                if may_skip.load(Ordering::Relaxed) && raw.skip_backlog() {
                    bytes.extend_from_slice(b"\x18\x1b[m\r\n[pct: output skipped; `pct log` has it]\r\n");
                }
                if display.show(&bytes).is_err() {
                    return Ok(Parting::Signalled(HUNG_UP));
                }
            }
            Ok(Parting::Finished(Box::new(raw.summary())))
        };
        interact(console, viewer.as_ref(), options, show, |keys| {
            was_interrupted.fetch_or(keys.contains(&CTRL_C), Ordering::Relaxed);
            terminal.send_input(&Input::new().bytes(keys).only_into(id)).map(drop)
        })
    }

    /// Gives the session this terminal's size. One that has ended takes no viewer, and still has its output.
    fn join(&self, options: &Attach) -> Option<Viewer> {
        match self.view(Console::size().unwrap_or_default(), options) {
            Ok((viewer, _)) => Some(viewer),
            Err(error) => {
                tracing::debug!("cannot attach: {}", error.message);
                None
            }
        }
    }
}

fn open_console() -> Result<Console, Error> {
    let console = Console::open()?;
    console.take_keyboard(true)?;
    Ok(console)
}

/// Runs `show` on a thread of its own, so that keys and signals are heard while the terminal takes no output.
fn interact(
    console: Console,
    viewer: Option<&Viewer>,
    options: &Attach,
    show: impl FnOnce(&Display) -> Result<Parting, Error> + Send + 'static,
    press: impl Fn(&[u8]) -> Result<(), Error>,
) -> Result<Parting, Error> {
    let failed = |what: &str| Error::new(ErrorCode::Other, format!("showing the session failed: {what}"), "try again");
    let display = console.display();
    let (sender, shown) = mpsc::channel();
    let thread = std::thread::Builder::new().name("pct-show".into()).spawn(move || {
        // Locals are dropped last first, so even after a panic the channel is closed before the wake-up.
        let waker = WakeOnDrop(display);
        let sender = sender;
        if sender.send(show(&waker.0)).is_err() {
            tracing::debug!("the person has detached before the output ended");
        }
    });
    thread.map_err(|cause| failed(&cause.to_string()))?;
    let mut prefix = Prefix::new(options.prefix.as_ref());
    loop {
        match shown.try_recv() {
            Ok(parting) => return parting,
            Err(TryRecvError::Disconnected) => return Err(failed("it panicked")),
            Err(TryRecvError::Empty) => {}
        }
        match console.next_event(None) {
            Some(ConsoleEvent::Keys(pressed)) => {
                let mut keys = Vec::new();
                let command = prefix.filter(&pressed, &mut keys);
                if !options.read_only && !keys.is_empty() {
                    log_refusal(press(&keys));
                }
                match (command, viewer) {
                    (Some(PrefixCommand::Detach), _) => return Ok(Parting::Detached),
                    (Some(PrefixCommand::Repaint), Some(viewer)) => log_refusal(viewer.repaint()),
                    (None, _) if options.read_only && keys == [CTRL_C] => return Ok(Parting::Detached),
                    _ => {}
                }
            }
            Some(ConsoleEvent::Resized(size)) => {
                if let Some(viewer) = viewer {
                    log_refusal(viewer.resize(size));
                }
            }
            Some(ConsoleEvent::Interrupted) => return Ok(Parting::Signalled(INTERRUPTED)),
            Some(ConsoleEvent::Ended(status)) => return Ok(Parting::Signalled(status)),
            None => {}
        }
    }
}

/// A call fails when the command or the session is over. The thread that shows the output finds that out and tells it.
fn log_refusal(result: Result<(), Error>) {
    if let Err(error) = result {
        tracing::debug!("the session has refused a call of the attached terminal: {}", error.message);
    }
}

struct WakeOnDrop(Display);

impl Drop for WakeOnDrop {
    fn drop(&mut self) {
        self.0.wake();
    }
}
