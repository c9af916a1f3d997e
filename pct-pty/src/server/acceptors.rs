//! The threads that wait for callers.
//!
//! The thread that accepts a caller serves it too, and another one waits meanwhile. So a call that comes alone waits
//! neither for a new thread nor for a hand-over.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::sys::{LocalListener, LocalStream};

/// How long to wait after a connection could not be accepted.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
/// One takes the next caller, and the other waits while that is served.
const MAX_WAITING: usize = 2;

pub(super) struct Acceptors<F> {
    listener: Arc<LocalListener>,
    serve: F,
    /// The threads that have no caller.
    waiting: AtomicUsize,
}

impl<F: Fn(LocalStream) + Send + Sync + 'static> Acceptors<F> {
    /// Has `serve` called for each caller, side by side, until the listener is closed.
    pub(super) fn start(listener: Arc<LocalListener>, serve: F) -> io::Result<()> {
        Arc::new(Self { listener, serve, waiting: AtomicUsize::new(1) }).spawn()
    }

    /// Starts a thread that is already counted as waiting.
    fn spawn(self: &Arc<Self>) -> io::Result<()> {
        let acceptors = Arc::clone(self);
        std::thread::Builder::new().name("pct-caller".into()).spawn(move || acceptors.work())?;
        Ok(())
    }

    fn work(self: Arc<Self>) {
        while let Some(stream) = self.accept() {
            if let Err(cause) = self.stop_waiting() {
                // Serving this caller would leave nobody to answer the next, who may have come to stop it.
                tracing::warn!("cannot start a thread for a caller: {cause}");
                continue;
            }
            (self.serve)(stream);
            if !self.change_waiting(|count| (count < MAX_WAITING).then_some(count + 1)) {
                return;
            }
        }
    }

    /// Leaves the waiting to another thread, which is started if there is none.
    fn stop_waiting(self: &Arc<Self>) -> io::Result<()> {
        if self.change_waiting(|count| (count > 1).then(|| count - 1)) { Ok(()) } else { self.spawn() }
    }

    /// Returns whether `change` has given a new count.
    fn change_waiting(&self, change: impl Fn(usize) -> Option<usize>) -> bool {
        self.waiting.fetch_update(Ordering::SeqCst, Ordering::SeqCst, change).is_ok()
    }

    /// None once the listener is closed.
    fn accept(&self) -> Option<LocalStream> {
        loop {
            match self.listener.accept() {
                Ok(stream) => return Some(stream),
                Err(cause) if cause.kind() == io::ErrorKind::InvalidInput => return None,
                Err(cause) => {
                    // Most likely the process is out of descriptors, and some will be freed.
                    tracing::warn!("cannot accept a connection: {cause}");
                    std::thread::sleep(ACCEPT_RETRY);
                }
            }
        }
    }
}
