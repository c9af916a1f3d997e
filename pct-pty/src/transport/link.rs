//! The two ways to reach a session: a call into its engine, or its server's socket.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pct_core::wire::{Request, Response, Viewing};
use pct_core::{Error, ErrorCode, Remedy, SessionName};

use super::{Connection, ReceiveError};
use crate::cancel::{Cancel, cancelled};
use crate::engine::{Engine, Requester};
use crate::message::{AnyRequest, AnyResponse, LaterRequest, PipeRequest};
use crate::store::{Archive, Folder};
use crate::sys;

/// How long a server that holds its lock gets to start listening, or to finish exiting.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);
const CANCEL_CHECK: Duration = Duration::from_millis(100);
const MAX_IDLE_CONNECTIONS: usize = 2;
/// How often a request is sent to a server that dies before it answers.
const MAX_ATTEMPTS: usize = 5;
const RETRY_INTERVAL: Duration = Duration::from_millis(2);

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

    /// As [`duplicate`](Self::duplicate), but it takes an idle connection along, which saves making a new one.
    pub(crate) fn split_off(&self) -> Self {
        let link = self.duplicate();
        if let (Self::Socket(from), Self::Socket(to)) = (self, &link) {
            to.idle.lock().extend(from.idle.lock().pop());
        }
        link
    }

    /// Makes a request that the first release had.
    pub(crate) fn call(&self, request: Request, cancel: Option<&Cancel>) -> Result<Response, Error> {
        match self.exchange(&request.into(), cancel)? {
            AnyResponse::First(response) => Ok(response),
            AnyResponse::Later(_) => Err(wrong_answer()),
        }
    }

    pub(crate) fn exchange(&self, request: &AnyRequest, cancel: Option<&Cancel>) -> Result<AnyResponse, Error> {
        if cancel.is_gone() {
            return Err(cancelled());
        }
        match self {
            Self::Engine(engine) => engine.handle(request, &cancel),
            Self::Socket(remote) => remote.call(request, cancel),
        }
    }
}

impl Requester for Option<&Cancel> {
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
        let Some(connection) = self.connection()? else { return Ok(false) };
        self.keep(connection);
        Ok(true)
    }

    fn call(&self, request: &AnyRequest, cancel: Option<&Cancel>) -> Result<AnyResponse, Error> {
        let ends_session = matches!(request, AnyRequest::First(Request::Kill {} | Request::Retire { .. }));
        // A server that dies in mid-call is gone, or replaced, by the next attempt.
        for _ in 0..MAX_ATTEMPTS {
            let Some(mut connection) = self.connection()? else {
                return Archive::open(&self.folder).answer(&self.name, request).map(AnyResponse::First);
            };
            let was_sent = connection.send(request).is_ok();
            self.await_answer(&connection, request, cancel)?;
            match connection.receive() {
                Ok(answer) => {
                    self.keep(connection);
                    return match answer {
                        AnyResponse::First(Response::Refused(error)) => Err(error),
                        answer => Ok(answer),
                    };
                }
                Err(ReceiveError::Unreadable(error)) => return Err(error),
                // The server may exit before it has answered, and a successor must not be ended in its place.
                Err(ReceiveError::Closed) if was_sent && ends_session => {
                    return Ok(AnyResponse::First(Response::Done {}));
                }
                Err(ReceiveError::Closed) if was_sent && !request.is_repeatable() => break,
                Err(ReceiveError::Closed) => std::thread::sleep(RETRY_INTERVAL),
            }
        }
        let message = format!("the server of {} went away before it answered", self.name);
        Err(Error::with_remedy(ErrorCode::Server, message, Remedy::CheckEndedServer))
    }

    fn keep(&self, connection: Connection) {
        let mut idle = self.idle.lock();
        idle.truncate(MAX_IDLE_CONNECTIONS - 1);
        idle.push(connection);
    }

    fn await_answer(
        &self,
        connection: &Connection,
        request: &AnyRequest,
        cancel: Option<&Cancel>,
    ) -> Result<(), Error> {
        let deadline = timeout_for(request).and_then(|timeout| Instant::now().checked_add(timeout));
        loop {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let pause = match cancel {
                Some(_) => Some(left.map_or(CANCEL_CHECK, |left| left.min(CANCEL_CHECK))),
                None => left,
            };
            let has_news = connection.has_news_within(pause).map_err(|cause| {
                let message = format!("cannot wait for the server of {}: {cause}", self.name);
                Error::with_remedy(ErrorCode::Server, message, Remedy::CheckSilentServer)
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
                let message = format!("cannot connect to {}: {cause}", self.name);
                return Err(Error::with_remedy(ErrorCode::Denied, message, Remedy::UseMcp));
            } else if began.elapsed() > CONNECT_TIMEOUT {
                return Err(self.unresponsive());
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
    }

    fn unresponsive(&self) -> Error {
        let hint =
            format!("if its process (pct {} {}) is stopped, resume it or end it", sys::SERVE_ARGUMENT, self.name);
        Error::new(ErrorCode::Server, format!("the server of {} does not answer", self.name), hint)
    }
}

/// The error for a response of another kind than the request calls for.
pub(crate) fn wrong_answer() -> Error {
    let message = "the session's server gave the wrong kind of answer";
    Error::with_remedy(ErrorCode::Server, message, Remedy::KillFaultyServer)
}

/// How long a healthy server on a loaded machine may take, or none if there is no limit.
fn timeout_for(request: &AnyRequest) -> Option<Duration> {
    const GRACE: Duration = Duration::from_secs(8);
    const STOP_MS: u64 = 12_000;
    const END_MS: u64 = 6_000;
    let asked_ms = match (request, request.submit()) {
        // A nested shell may be far away, and its command is typed.
        (_, Some(submit)) if submit.inside => 120_000,
        (_, Some(submit)) => submit.queue_ms.unwrap_or(0),
        (AnyRequest::First(Request::Watch(watch)), _) => watch.patience_ms?,
        (AnyRequest::Later(LaterRequest::Pipes(request)), _) => match request {
            PipeRequest::Watch(watch) => watch.patience_ms?,
            PipeRequest::Feed { .. } => return None,
            PipeRequest::Leave { .. } => STOP_MS,
            PipeRequest::EndInput { .. } | PipeRequest::CloseOutput { .. } => 0,
        },
        (AnyRequest::First(Request::Input { .. } | Request::Stop { .. }), _) => STOP_MS,
        (AnyRequest::First(Request::Kill {} | Request::Retire { .. }), _) => END_MS,
        (AnyRequest::Later(LaterRequest::StopBackground {}), _) => END_MS,
        (AnyRequest::First(Request::Viewing(Viewing::Next { .. })), _) => return None,
        _ => 0,
    };
    Some(Duration::from_millis(asked_ms) + GRACE)
}
