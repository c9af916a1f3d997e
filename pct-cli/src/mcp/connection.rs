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
    /// The session of calls that name none.
    pub default: Mutex<Option<Client>>,
    /// Held by such a call from choosing a session until its command has started there, so that calls side by side each
    /// find a free one.
    pub choosing: Mutex<()>,
    /// The sessions in which it has run commands.
    pub used: Mutex<BTreeSet<SessionName>>,
    /// Whether it lasts for one request, so that nothing of it reaches the client's next.
    pub is_one_request: bool,
}

impl Connection {
    pub fn new(start_dir: PathBuf) -> Self {
        Self {
            start_dir,
            grants: Mutex::default(),
            default: Mutex::default(),
            choosing: Mutex::default(),
            used: Mutex::default(),
            is_one_request: false,
        }
    }

    /// The connection of a stateless HTTP request. Nothing tells its client from another, so it shares nothing.
    pub fn for_one_request(&self) -> Self {
        Self { is_one_request: true, ..Self::new(self.start_dir.clone()) }
    }
}
