//! The two ways to reach a session: a call into its engine, or its server's socket.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pct_core::wire::{Request, Response, Viewing};
use pct_core::{Error, ErrorCode, SessionName};

use crate::cancel::{Cancel, cancelled};
use crate::engine::{Caller, Engine};
use crate::server::{Connection, Failure};
use crate::store::{Archive, Folder};
use crate::sys;

/// How long a server that holds its lock gets to start listening, or to finish exiting.
const CONNECT_PATIENCE: Duration = Duration::from_secs(8);
const CANCEL_CHECK: Duration = Duration::from_millis(100);
const MAX_IDLE_CONNECTIONS: usize = 2;

pub(crate) enum Link {
    Engine(Arc<Engine>),
    Socket(Remote),
}

impl Link {
    /// Another way to the same session, which shares no connection with this one.
    pub(crate) fn duplicate(&self) -> Self {
        match self {
            Self::Engine(engine) => Self::Engine(Arc::clone(engine)),
            Self::Socket(remote) => Self::Socket(Remote::new(remote.name.clone(), remote.folder.clone())),
        }
    }

    pub(crate) fn call(&self, request: &Request, cancel: Option<&Cancel>) -> Result<Response, Error> {
        match self {
            Self::Engine(engine) => engine.handle(request, &cancel),
            Self::Socket(remote) => remote.call(request, cancel),
        }
    }
}

impl Caller for Option<&Cancel> {
    fn is_gone(&self) -> bool {
        self.is_some_and(Cancel::is_cancelled)
    }
}

/// A background session. When it has no server, its files answer instead.
pub(crate) struct Remote {
    name: SessionName,
    folder: Folder,
    idle: Mutex<Vec<Connection>>,
}

impl Remote {
    pub(crate) fn new(name: SessionName, folder: Folder) -> Self {
        Self { name, folder, idle: Mutex::default() }
    }

    /// Whether a server listens. The connection is kept for the next call.
    pub(crate) fn is_alive(&self) -> Result<bool, Error> {
        let connection = self.connection()?;
        Ok(connection.map(|connection| self.idle.lock().push(connection)).is_some())
    }

    fn call(&self, request: &Request, cancel: Option<&Cancel>) -> Result<Response, Error> {
        let is_repeatable = !matches!(request, Request::Submit(_) | Request::Input { .. });
        // A server that dies in mid-call is gone, or replaced, by the next attempt.
        for _ in 0..5 {
            let Some(mut connection) = self.connection()? else {
                return Archive::open(&self.folder).answer(&self.name, request);
            };
            let was_sent = connection.send(request).is_ok();
            self.await_answer(&connection, request, cancel)?;
            match connection.receive() {
                Ok(answer) => {
                    let mut idle = self.idle.lock();
                    idle.truncate(MAX_IDLE_CONNECTIONS - 1);
                    idle.push(connection);
                    return if let Response::Refused(error) = answer { Err(error) } else { Ok(answer) };
                }
                Err(Failure::Unreadable(error)) => return Err(error),
                // The server may exit before it has answered, and a successor must not be ended in its place.
                Err(Failure::Broken) if was_sent && matches!(request, Request::Kill {} | Request::Retire { .. }) => {
                    return Ok(Response::Done {});
                }
                Err(Failure::Broken) if was_sent && !is_repeatable => break,
                Err(Failure::Broken) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
        let message = format!("the server of {} went away before it answered", self.name);
        Err(Error::new(ErrorCode::Server, message, "`pct history` shows what it had accepted"))
    }

    fn await_answer(&self, connection: &Connection, request: &Request, cancel: Option<&Cancel>) -> Result<(), Error> {
        let (began, patience) = (Instant::now(), patience_for(request));
        loop {
            let left = patience.saturating_sub(began.elapsed());
            if connection.has_news_within(if cancel.is_some() { left.min(CANCEL_CHECK) } else { left }) {
                return Ok(());
            } else if cancel.is_gone() {
                return Err(cancelled());
            } else if left.is_zero() {
                return Err(self.unresponsive());
            }
        }
    }

    /// A connection, or none if the session has no server.
    fn connection(&self) -> Result<Option<Connection>, Error> {
        // An idle connection has nothing to say, unless its server has gone.
        if let Some(idle) = self.idle.lock().pop().filter(|idle| !idle.has_news_within(Duration::ZERO)) {
            return Ok(Some(idle));
        }
        let began = Instant::now();
        loop {
            let cause = match sys::connect(self.folder.path()) {
                Ok(stream) => return Ok(Some(Connection::new(stream))),
                Err(cause) => cause,
            };
            if let Ok(stream) = sys::connect_beacon(&self.folder.marker()) {
                return Ok(Some(Connection::new(stream)));
            } else if !self.folder.is_claimed() {
                return Ok(None);
            } else if cause.kind() == io::ErrorKind::PermissionDenied {
                return Err(Error::new(
                    ErrorCode::Denied,
                    format!("cannot connect to {}: {cause}", self.name),
                    "if a sandbox forbids sockets, use pct's MCP tools instead (`pct setup` adds them)",
                ));
            } else if began.elapsed() > CONNECT_PATIENCE {
                return Err(self.unresponsive());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn unresponsive(&self) -> Error {
        let hint =
            format!("if its process (pct {} {}) is stopped, resume it or end it", sys::SERVE_ARGUMENT, self.name);
        Error::new(ErrorCode::Server, format!("the server of {} does not answer", self.name), hint)
    }
}

/// How long a healthy server on a loaded machine may take.
fn patience_for(request: &Request) -> Duration {
    const GRACE: Duration = Duration::from_secs(8);
    let asked = match request {
        // A nested shell may be far away, and its command is typed.
        Request::Submit(submit) if submit.inside => 120_000,
        Request::Submit(submit) => submit.queue_ms.unwrap_or(0),
        Request::Watch(watch) => watch.patience_ms.unwrap_or(u64::MAX),
        Request::Input { .. } | Request::Stop { .. } => 12_000,
        Request::Kill {} | Request::Retire { .. } => 6_000,
        Request::Viewing(Viewing::Next { .. }) => u64::MAX,
        _ => 0,
    };
    Duration::from_millis(asked) + GRACE
}
