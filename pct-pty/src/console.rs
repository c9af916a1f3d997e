//! The terminal that the caller itself runs on, for front ends that show a session to a person.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use pct_core::screen::Relay;
use pct_core::{Error, ErrorCode, Size};

use crate::sys;
pub use crate::sys::ConsoleEvent;

/// Output is shown in pieces of this size, so that closing need not wait for all of it.
const PIECE: usize = 8 << 10;
/// A frozen terminal must not keep the process from ending.
const RESTORE_TIMEOUT: Duration = Duration::from_secs(3);

static IS_OPEN: AtomicBool = AtomicBool::new(false);

/// The caller's own terminal. Dropping it, in a panic too, leaves the terminal as it was.
///
/// This is the one type that changes the process: while it lives, the signals that would end the process are
/// [events](ConsoleEvent) instead. Only one can be open at a time.
pub struct Console(Display);

/// Shows output on a [`Console`], from any thread.
#[derive(Clone)]
pub struct Display(Arc<ConsoleState>);

struct ConsoleState {
    /// None once the console is closed.
    device: Mutex<Option<Arc<sys::ConsoleDevice>>>,
    /// None until something has been shown.
    relay: Mutex<Option<Relay>>,
}

impl Console {
    /// Whether standard input is a terminal that this process may read.
    pub fn has_keyboard() -> bool {
        sys::ConsoleDevice::has_keyboard()
    }

    /// Whether a person is at the keyboard: there is one, and it is not a session's, into which programs can type.
    pub fn is_persons() -> bool {
        Self::has_keyboard() && std::env::var_os(sys::MARKER_VARIABLE).is_none()
    }

    /// The terminal's size, if it knows one.
    pub fn size() -> Option<Size> {
        sys::ConsoleDevice::size()
    }

    /// Opens the terminal of standard output, else of standard error. The keyboard is left alone.
    pub fn open() -> Result<Self, Error> {
        if IS_OPEN.swap(true, Ordering::SeqCst) {
            return Err(Error::new(ErrorCode::Busy, "the console is already open", "drop the other Console first"));
        }
        let device =
            sys::ConsoleDevice::open().inspect_err(|_| IS_OPEN.store(false, Ordering::SeqCst)).map_err(unusable)?;
        Ok(Self(Display(Arc::new(ConsoleState {
            device: Mutex::new(Some(Arc::new(device))),
            relay: Mutex::default(),
        }))))
    }

    /// Takes the keyboard, so that every key is an event and none is echoed, or gives it back.
    pub fn take_keyboard(&self, take: bool) -> Result<(), Error> {
        self.0.device().and_then(|device| device.set_raw(take)).map_err(unusable)
    }

    /// The next event. None comes after `timeout`, or after a [`Display::wake`].
    pub fn next_event(&self, timeout: Option<Duration>) -> Option<ConsoleEvent> {
        self.0.device().ok()?.wait(timeout)
    }

    /// A handle for showing output.
    pub fn display(&self) -> Display {
        self.0.clone()
    }
}

impl Display {
    /// Shows a session's output, less what would make the terminal answer. Fails once the console is closed.
    pub fn show(&self, bytes: &[u8]) -> io::Result<()> {
        let mut filtered = Vec::new();
        bytes.chunks(PIECE).try_for_each(|piece| {
            let mut relay = self.0.relay.lock();
            let device = self.device()?;
            filtered.clear();
            relay.get_or_insert_default().feed(piece, &mut filtered);
            device.write(&filtered)
        })
    }

    /// Ends the [`Console::next_event`] that is waiting, or else the next one.
    pub fn wake(&self) {
        self.device().iter().for_each(|device| device.wake());
    }

    fn device(&self) -> io::Result<Arc<sys::ConsoleDevice>> {
        self.0.device.lock().clone().ok_or_else(|| io::ErrorKind::BrokenPipe.into())
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let Some(device) = self.0.0.device.lock().take() else { return };
        let (shared, writer, (done, finished)) = (Arc::clone(&self.0.0), Arc::clone(&device), mpsc::channel::<()>());
        let _ = std::thread::Builder::new().name("pct-restore".into()).spawn(move || {
            shared.relay.lock().take().map(|relay| writer.write(&relay.restore()));
            drop((writer, done));
        });
        let _ = finished.recv_timeout(RESTORE_TIMEOUT);
        let _ = device.set_raw(false);
        drop(device);
        IS_OPEN.store(false, Ordering::SeqCst);
    }
}

fn unusable(cause: io::Error) -> Error {
    Error::usage(format!("cannot use the terminal: {cause}"), "run this on a terminal; over ssh, use `ssh -t`")
}
