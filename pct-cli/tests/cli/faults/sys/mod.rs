//! Tests that speak the wire protocol themselves, over a session's Unix socket.
#![cfg(unix)]

mod limits;
mod old_server;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::Fixture;

/// The session's folder, by a path that is short enough for a socket on every system.
struct ShortPath(TempDir);

impl ShortPath {
    fn new(fixture: &Fixture) -> Self {
        let place = tempfile::tempdir_in("/tmp").unwrap();
        std::os::unix::fs::symlink(fixture.session_folder(), place.path().join("folder")).unwrap();
        Self(place)
    }

    fn join(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join("folder").join(name)
    }
}

/// One end of a connection, which sends and receives lines of JSON.
struct WireSocket(BufReader<UnixStream>);

impl WireSocket {
    fn connect(socket: &Path) -> Self {
        Self(BufReader::new(UnixStream::connect(socket).unwrap()))
    }

    /// Sends a line, and returns whether the other end took all of it.
    fn send(&mut self, line: &str) -> bool {
        self.0.get_mut().write_all(format!("{line}\n").as_bytes()).is_ok()
    }

    /// The next message, unless the other end has gone.
    fn receive(&mut self) -> Option<Value> {
        let mut line = String::new();
        match self.0.read_line(&mut line) {
            Ok(0) | Err(_) => None,
            Ok(_) => Some(serde_json::from_str(&line).unwrap()),
        }
    }

    fn ask(&mut self, line: &str) -> Value {
        self.send(line);
        self.receive().unwrap()
    }
}
