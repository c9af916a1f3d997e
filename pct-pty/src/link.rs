//! The two ways to reach a session: a call into its engine, or its server's socket.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pct_core::wire::{Request, Response, Viewing};
use pct_core::{Error, ErrorCode, SessionName};

use crate::cancel::{Cancel, cancelled};
use crate::engine::{Caller, Engine};
use crate::message::{Answer, Call};
use crate::server::{Connection, Failure};
use crate::store::{Archive, Folder};
use crate::sys;
use crate::terminal::wrong_answer;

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

    /// Makes a request that the first release had.
    pub(crate) fn call(&self, request: Request, cancel: Option<&Cancel>) -> Result<Response, Error> {
        match self.exchange(&request.into(), cancel)? {
            Answer::First(response) => Ok(response),
            Answer::Later(_) => Err(wrong_answer()),
        }
    }

    pub(crate) fn exchange(&self, call: &Call, cancel: Option<&Cancel>) -> Result<Answer, Error> {
        if cancel.is_gone() {
            return Err(cancelled());
        }
        match self {
            Self::Engine(engine) => engine.handle(call, &cancel),
            Self::Socket(remote) => remote.call(call, cancel),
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

    fn call(&self, call: &Call, cancel: Option<&Cancel>) -> Result<Answer, Error> {
        let is_repeatable = call.submit().is_none() && !matches!(call, Call::First(Request::Input { .. }));
        let ends_session = matches!(call, Call::First(Request::Kill {} | Request::Retire { .. }));
        // A server that dies in mid-call is gone, or replaced, by the next attempt.
        for _ in 0..5 {
            let Some(mut connection) = self.connection()? else {
                return Archive::open(&self.folder).answer(&self.name, call).map(Answer::First);
            };
            let was_sent = connection.send(call).is_ok();
            self.await_answer(&connection, call, cancel)?;
            match connection.receive(Answer::decode) {
                Ok(answer) => {
                    let mut idle = self.idle.lock();
                    idle.truncate(MAX_IDLE_CONNECTIONS - 1);
                    idle.push(connection);
                    return if let Answer::First(Response::Refused(error)) = answer { Err(error) } else { Ok(answer) };
                }
                Err(Failure::Unreadable(error)) => return Err(error),
                // The server may exit before it has answered, and a successor must not be ended in its place.
                Err(Failure::Broken) if was_sent && ends_session => return Ok(Answer::First(Response::Done {})),
                Err(Failure::Broken) if was_sent && !is_repeatable => break,
                Err(Failure::Broken) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
        let message = format!("the server of {} went away before it answered", self.name);
        Err(Error::new(ErrorCode::Server, message, "`pct history` shows what it had accepted"))
    }

    fn await_answer(&self, connection: &Connection, call: &Call, cancel: Option<&Cancel>) -> Result<(), Error> {
        let deadline = timeout_for(call).and_then(|timeout| Instant::now().checked_add(timeout));
        loop {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let pause = [left, cancel.map(|_| CANCEL_CHECK)].into_iter().flatten().min();
            let has_news = connection.has_news_within(pause).map_err(|cause| {
                let message = format!("cannot wait for the server of {}: {cause}", self.name);
                Error::new(ErrorCode::Server, message, "`pct history` shows what it has accepted")
            })?;
            if has_news {
                return Ok(());
            } else if cancel.is_gone() {
                return Err(cancelled());
            } else if left == Some(Duration::ZERO) {
                return Err(self.unresponsive());
            }
        }
    }

    /// A connection, or none if the session has no server.
    fn connection(&self) -> Result<Option<Connection>, Error> {
        // An idle connection has nothing to say, unless its server has gone.
        if let Some(idle) = self.idle.lock().pop().filter(Connection::is_silent) {
            return Ok(Some(idle));
        }
        let began = Instant::now();
        loop {
            let cause = match sys::connect(self.folder.path()) {
                Ok(stream) => return Ok(Some(Connection::new(stream))),
                Err(cause) => cause,
            };
            if let Ok(stream) = sys::connect_fallback(&self.folder.marker()) {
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

/// How long a healthy server on a loaded machine may take, or none if there is no limit.
fn timeout_for(call: &Call) -> Option<Duration> {
    const GRACE: Duration = Duration::from_secs(8);
    let asked = match (call, call.submit()) {
        // A nested shell may be far away, and its command is typed.
        (_, Some(submit)) if submit.inside => 120_000,
        (_, Some(submit)) => submit.queue_ms.unwrap_or(0),
        (Call::First(Request::Watch(watch)), _) => watch.patience_ms?,
        (Call::First(Request::Input { .. } | Request::Stop { .. }), _) => 12_000,
        (Call::First(Request::Kill {} | Request::Retire { .. }), _) => 6_000,
        (Call::First(Request::Viewing(Viewing::Next { .. })), _) => return None,
        _ => 0,
    };
    Some(Duration::from_millis(asked) + GRACE)
}
