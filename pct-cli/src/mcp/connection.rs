//! What the server remembers about one client.

use std::collections::BTreeSet;
use std::path::PathBuf;

use parking_lot::Mutex;
use pct_pty::{Client, SessionName};

use crate::guard::Grants;

pub struct Connection {
    /// Where its new sessions start, and so whose project they belong to.
    pub start_dir: PathBuf,
    pub grants: Mutex<Grants>,
    /// The session of calls that name none. The lock is held from choosing a session until a command has started in
    /// it, so that calls side by side each find a free one.
    pub default: Mutex<Option<Client>>,
    /// The sessions in which it has run commands.
    pub used: Mutex<BTreeSet<SessionName>>,
}

impl Connection {
    pub fn new(start_dir: PathBuf) -> Self {
        Self { start_dir, grants: Mutex::default(), default: Mutex::default(), used: Mutex::default() }
    }
}
