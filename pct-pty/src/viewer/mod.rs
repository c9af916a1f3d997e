//! A person's terminal in a session.

mod attach;
mod frames;
mod prefix;

pub use attach::{Attach, Parting};
pub use frames::Frames;

use std::sync::Arc;

use parking_lot::Mutex;
use pct_core::wire::{Request, Response, ViewerId, Viewing};
use pct_core::{Error, Size};

use crate::api::Terminal;
use crate::transport::{Link, wrong_answer};

/// The keyboard and the size of a terminal that is attached to a session. Dropping it detaches.
///
/// This is for a terminal that you drive yourself, such as one in a web page. [`Terminal::attach`] does it all for
/// the caller's own.
///
/// ```no_run
/// # use pct_pty::{Attach, Session, Size};
/// let session = Session::open()?;
/// let (viewer, frames) = session.view(Size::new(80, 24), &Attach::new())?;
/// viewer.press(b"ls\r")?;
/// for bytes in frames.take(3) {
///     std::io::Write::write_all(&mut std::io::stdout(), &bytes?)?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Viewer {
    id: ViewerId,
    /// Has one connection, whose end tells a server that the viewer has gone.
    link: Mutex<Link>,
    size: Arc<Mutex<Size>>,
}

impl Terminal {
    /// Attaches a terminal of this size. The [`Frames`] are what it should show, and are best read on another thread.
    pub fn view(&self, size: Size, options: &Attach) -> Result<(Viewer, Frames), Error> {
        let link = self.private_link();
        let request = Viewing::Attach { size: (!options.read_only).then_some(size), exit_keys: options.exit_keys() };
        let Response::Attached(id) = link.call(Request::Viewing(request), None)? else { return Err(wrong_answer()) };
        let size = Arc::new(Mutex::new(size));
        let frames = Frames::new(self, id, Arc::clone(&size), options.history);
        Ok((Viewer { id, link: Mutex::new(link), size }, frames))
    }
}

impl Viewer {
    /// Presses keys, as an xterm encodes them. They go to the running command, or else to the shell's prompt.
    pub fn press(&self, keys: &[u8]) -> Result<(), Error> {
        self.call(Viewing::Press { viewer: self.id, keys: keys.to_vec() })
    }

    /// Tells the terminal's size. A repaint follows, even if the size is the same.
    pub fn resize(&self, size: Size) -> Result<(), Error> {
        *self.size.lock() = size;
        self.call(Viewing::Resize { viewer: self.id, size })
    }

    fn repaint(&self) -> Result<(), Error> {
        let size = *self.size.lock();
        self.resize(size)
    }

    fn call(&self, request: Viewing) -> Result<(), Error> {
        self.link.lock().call(Request::Viewing(request), None).map(drop)
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        if let Err(error) = self.call(Viewing::Detach { viewer: self.id }) {
            // A server also detaches a terminal whose connection has ended.
            tracing::debug!("cannot detach: {}", error.message);
        }
    }
}

impl std::fmt::Debug for Viewer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Viewer").field("size", &self.size).finish_non_exhaustive()
    }
}
