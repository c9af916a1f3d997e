//! The background process that holds one session.

mod connection;
mod launch;

pub(crate) use connection::{Connection, Failure};
pub(crate) use launch::{Order, launch};

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use pct_core::wire::{self, Request, Response, Viewing};
use pct_core::{Error, ErrorCode, limits};

use crate::engine::{Engine, Setup};
use crate::message::{Answer, Call};
use crate::places::storage_error;
use crate::store::Folder;
use crate::sys::{self, LocalListener};

/// Serves a session if this process was started for that, and then returns the code to exit with.
///
/// A program that names itself in [`Sessions::server_program`](crate::Sessions::server_program) calls this first in
/// `main`. In any other process it returns `None` at once and changes nothing.
#[must_use]
pub fn serve_if_asked() -> Option<ExitCode> {
    std::env::args_os().nth(1).filter(|word| word == sys::SERVE_ARGUMENT)?;
    let started = Server::start();
    let answer = started.as_ref().map_or_else(|error| Response::Refused(error.clone()), |_| Response::Done {});
    // The caller may have died; the session is served all the same.
    let _ = io::stdout().write_all(&wire::encode(&answer));
    let _ = sys::release_standard_streams();
    let Ok(server) = started else { return Some(ExitCode::FAILURE) };
    server.engine.wait_until_closed();
    server.listeners.lock().iter().flatten().for_each(|listener| listener.close());
    Some(ExitCode::SUCCESS)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Endpoint {
    Socket,
    FallbackSocket,
}

struct Server {
    engine: Arc<Engine>,
    folder: Folder,
    /// By [`Endpoint`].
    listeners: Mutex<[Option<Arc<LocalListener>>; 2]>,
    connections: AtomicUsize,
}

impl Server {
    fn start() -> Result<Arc<Self>, Error> {
        let Order { name, folder, project_dir, kind, blueprint } = Order::receive()?;
        let (folder, variables) = (Folder::new(folder.into()), std::env::vars_os().collect());
        sys::become_server();
        let setup = Setup { name, folder: folder.clone(), project_dir, kind, blueprint, variables, owns_process: true };
        let engine = Engine::start(setup)?;
        let server = Arc::new(Self { engine, folder, listeners: Mutex::default(), connections: AtomicUsize::new(0) });
        // Either door is enough: a path may be too long for a socket, and another user may have taken the beacon.
        if let (Err(cause), Err(_)) = (server.open(Endpoint::Socket), server.open(Endpoint::FallbackSocket)) {
            server.engine.close();
            return Err(storage_error(server.folder.path())(cause));
        }
        Ok(server)
    }

    /// Listens at `door`, unless callers can already find it.
    fn open(self: &Arc<Self>, door: Endpoint) -> io::Result<()> {
        let slot = &mut self.listeners.lock()[door as usize];
        if slot.as_ref().is_some_and(|listener| listener.is_reachable()) {
            return Ok(());
        }
        slot.take().inspect(|deleted| deleted.close());
        let listener = match door {
            Endpoint::Socket => LocalListener::bind(self.folder.path())?,
            Endpoint::FallbackSocket => LocalListener::bind_fallback(&self.folder.marker())?,
        };
        let (server, listener) = (Arc::clone(self), Arc::clone(slot.insert(Arc::new(listener))));
        std::thread::Builder::new().name("pct-accept".into()).spawn(move || server.accept(&listener, door)).map(drop)
    }

    fn accept(self: Arc<Self>, listener: &LocalListener, door: Endpoint) {
        loop {
            match listener.accept() {
                Ok(stream) => self.admit(Connection::new(stream), door),
                Err(cause) if cause.kind() == io::ErrorKind::InvalidInput => return,
                // Out of descriptors, most likely. Some will be freed.
                Err(_) => std::thread::sleep(Duration::from_millis(50)),
            }
        }
    }

    fn admit(self: &Arc<Self>, mut connection: Connection, door: Endpoint) {
        // A caller comes to the beacon when something in the folder is gone.
        if door == Endpoint::FallbackSocket && self.engine.repair() {
            let _ = self.open(Endpoint::Socket);
        }
        if self.connections.load(Ordering::Relaxed) >= limits::CONNECTIONS {
            let message = format!("the session already has {} callers", limits::CONNECTIONS);
            let _ = connection.send(&Response::Refused(Error::new(ErrorCode::Busy, message, "try again later")));
            return;
        }
        let seat = Seat::take(self);
        let _ = std::thread::Builder::new().name("pct-caller".into()).spawn(move || seat.0.converse(connection));
    }

    fn converse(&self, mut connection: Connection) {
        let mut viewers = Vec::new();
        loop {
            let request = match connection.receive(Call::decode) {
                Ok(request) => Ok(request),
                Err(Failure::Unreadable(error)) => Err(error),
                Err(Failure::Broken) => break,
            };
            let answer = request.and_then(|request| self.engine.handle(&request, &connection));
            if let Ok(Answer::First(Response::Attached(viewer))) = answer {
                viewers.push(viewer);
            }
            if connection.send(&answer.unwrap_or_else(|error| Answer::First(Response::Refused(error)))).is_err() {
                break;
            }
        }
        for viewer in viewers {
            let _ = self.engine.handle(&Request::Viewing(Viewing::Detach { viewer }).into(), &connection);
        }
    }
}

/// Counts a connection for as long as it lives.
struct Seat(Arc<Server>);

impl Seat {
    fn take(server: &Arc<Server>) -> Self {
        server.connections.fetch_add(1, Ordering::Relaxed);
        Self(Arc::clone(server))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.connections.fetch_sub(1, Ordering::Relaxed);
    }
}
