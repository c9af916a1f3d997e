//! A command whose streams are pipes, for async code.

use std::sync::Arc;

use pct_core::Error;
use pct_core::streams::Stream;
use tokio::sync::mpsc;

use super::asynchronous::{CancelOnDrop, blocking};
use super::follow::OutputCloser;
use super::{AsyncTerminal, Outcome, PipeEvent, Piped, PipedStdin, Pipes, Run, Wait};
use crate::cancel::{Cancel, cancelled};

impl AsyncTerminal {
    /// See [`Terminal::pipe`](super::Terminal::pipe).
    pub async fn pipe(&self, command: impl Into<Run>, pipes: &Pipes, wait: &Wait) -> Result<AsyncPiped, Error> {
        let (command, pipes, terminal) = (command.into(), pipes.clone(), self.0.clone());
        let (wait, guard) = CancelOnDrop::guard(wait);
        let mut piped = blocking(move || terminal.pipe(command, &pipes, &wait)).await?;
        Ok(AsyncPiped {
            stdin: piped.take_stdin().map(|stdin| AsyncPipedStdin(DropAside(Some(Arc::new(stdin))))),
            closer: piped.closer(),
            is_closed: [false; 2],
            unstarted: DropAside(Some(piped)),
            events: None,
            _guard: guard,
        })
    }
}

/// A [`Piped`] for async code.
#[derive(Debug)]
#[must_use]
pub struct AsyncPiped {
    /// Empty once its events are being read.
    unstarted: DropAside<Piped>,
    events: Option<mpsc::Receiver<Result<PipeEvent, Error>>>,
    stdin: Option<AsyncPipedStdin>,
    closer: OutputCloser,
    is_closed: [bool; 2],
    _guard: CancelOnDrop,
}

impl AsyncPiped {
    /// See [`Piped::take_stdin`]. Write to it in another task, or beside the wait in a `join!`.
    pub fn take_stdin(&mut self) -> Option<AsyncPipedStdin> {
        self.stdin.take()
    }

    /// The next event, or none after the last.
    pub async fn next(&mut self) -> Option<Result<PipeEvent, Error>> {
        self.stdin = None;
        if let Some(piped) = self.unstarted.0.take() {
            self.events = Some(forward(piped));
        }
        loop {
            match self.events.as_mut()?.recv().await {
                Some(Ok(PipeEvent::Output(stream, _))) if self.is_closed[stream.index()] => {}
                event => return event,
            }
        }
    }

    /// See [`Piped::close`].
    pub async fn close(&mut self, stream: Stream) -> Result<(), Error> {
        self.is_closed[stream.index()] = true;
        let closer = self.closer.clone();
        blocking(move || closer.close(stream)).await
    }

    /// See [`Piped::outcome`]. It is refused once [`next`](Self::next) has been called.
    pub async fn outcome(mut self) -> Result<Outcome, Error> {
        self.stdin = None;
        let Some(piped) = self.unstarted.0.take() else {
            return Err(Error::usage("the command's events are being read", "read on, or wait for the command anew"));
        };
        blocking(move || piped.outcome()).await
    }
}

fn forward(piped: Piped) -> mpsc::Receiver<Result<PipeEvent, Error>> {
    let (sender, events) = mpsc::channel(2);
    tokio::task::spawn_blocking(move || {
        for event in piped {
            if sender.blocking_send(event).is_err() {
                // The `AsyncPiped` was dropped.
                break;
            }
        }
    });
    events
}

/// A [`PipedStdin`] for async code. Dropping it ends the input.
#[derive(Debug)]
pub struct AsyncPipedStdin(DropAside<Arc<PipedStdin>>);

impl AsyncPipedStdin {
    /// Waits until the command's pipe has taken `bytes`. Returns false if the command takes no more input.
    ///
    /// If the future is dropped, any first part of the bytes may have been written.
    pub async fn write_all(&mut self, bytes: impl Into<Vec<u8>>) -> Result<bool, Error> {
        let bytes = bytes.into();
        let stdin = self.0.0.clone().ok_or_else(cancelled)?;
        let guard = CancelOnDrop(Cancel::new());
        let cancel = guard.0.clone();
        blocking(move || stdin.feed(&bytes, Some(&cancel))).await
    }
}

/// Holds a value whose drop makes a request, and keeps that off the runtime's own threads.
#[derive(Debug)]
struct DropAside<T: Send + 'static>(Option<T>);

impl<T: Send + 'static> Drop for DropAside<T> {
    fn drop(&mut self) {
        if let Some(value) = self.0.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn_blocking(move || drop(value));
        }
    }
}
