//! What the server remembers about one client.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use pct_pty::gate::ConnectionState;
use pct_pty::{Client, SessionName};

#[derive(Default)]
pub struct ClientState {
    /// Its mode and approvals. A stateless request has none.
    pub connection: Option<ConnectionState>,
    /// The session of calls that name none.
    pub default_session: Mutex<Option<Client>>,
    /// Such a call holds this from choosing a session until its command has started there, so that concurrent calls
    /// each find a free one.
    pub choosing: Mutex<()>,
    /// The sessions in which it has run commands.
    pub used_sessions: Mutex<BTreeSet<SessionName>>,
    /// The copy that took its latest command for the default session, if that session was busy.
    pub latest_copy: Mutex<Option<SessionName>>,
}

impl ClientState {
    pub fn connected() -> Self {
        Self { connection: Some(ConnectionState::default()), ..Self::default() }
    }

    /// The state of one stateless HTTP request. Nothing tells its client from another, so it shares nothing.
    pub fn stateless() -> Self {
        Self::default()
    }

    /// Whether nothing of it reaches the client's next request.
    pub fn is_stateless(&self) -> bool {
        self.connection.is_none()
    }
}
