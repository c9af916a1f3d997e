//! Tests that stand at one end of a session's Unix socket.
#![cfg(unix)]

mod limits;
mod old_server;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::lab::Lab;

/// The session's folder, by a path that is short enough for a socket on every system.
struct Shortcut(TempDir);

impl Shortcut {
    fn new(lab: &Lab) -> Self {
        let place = tempfile::tempdir_in("/tmp").unwrap();
        std::os::unix::fs::symlink(lab.session_folder(), place.path().join("folder")).unwrap();
        Self(place)
    }

    fn join(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join("folder").join(name)
    }
}

struct Peer(BufReader<UnixStream>);

impl Peer {
    fn connect(socket: &Path) -> Self {
        Self(BufReader::new(UnixStream::connect(socket).unwrap()))
    }

    /// Whether the other end took all of it.
    fn send(&mut self, line: &str) -> bool {
        self.0.get_mut().write_all(format!("{line}\n").as_bytes()).is_ok()
    }

    /// The next message, unless the other end has gone.
    fn receive(&mut self) -> Option<Value> {
        let mut line = String::new();
        self.0.read_line(&mut line).ok().filter(|&length| length > 0).map(|_| serde_json::from_str(&line).unwrap())
    }

    fn ask(&mut self, line: &str) -> Value {
        self.send(line);
        self.receive().unwrap()
    }
}
