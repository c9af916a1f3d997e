//! Accepting a bounded number of connections, and knowing who is behind each.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use pct_pty::guarding;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};

const MAX_CONNECTIONS: usize = 512;
const FULL: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

pub struct Listener {
    socket: TcpListener,
    places: Arc<Semaphore>,
}

/// One connection. It gives up its place when the last clone is dropped, which is when it closes.
#[derive(Clone, Debug)]
pub struct Peer {
    pub local: SocketAddr,
    remote: SocketAddr,
    is_same_user: Arc<OnceCell<bool>>,
    _place: Option<Arc<OwnedSemaphorePermit>>,
}

impl Listener {
    pub fn new(socket: TcpListener) -> Self {
        Self { socket, places: Arc::new(Semaphore::new(MAX_CONNECTIONS)) }
    }
}

impl axum::serve::Listener for Listener {
    type Io = TcpStream;
    type Addr = Peer;

    async fn accept(&mut self) -> (TcpStream, Peer) {
        loop {
            let (stream, remote) = axum::serve::Listener::accept(&mut self.socket).await;
            if let (Ok(place), Ok(local)) = (self.places.clone().try_acquire_owned(), stream.local_addr()) {
                // A reply is a few small writes, which must not wait for each other's acknowledgement.
                let _ = stream.set_nodelay(true);
                return (stream, Peer { local, remote, is_same_user: Arc::default(), _place: Some(place.into()) });
            }
            let _ = stream.into_std().and_then(|mut stream| stream.write(FULL));
        }
    }

    fn local_addr(&self) -> io::Result<Peer> {
        let local = self.socket.local_addr()?;
        Ok(Peer { local, remote: local, is_same_user: Arc::default(), _place: None })
    }
}

impl Connected<IncomingStream<'_, Listener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, Listener>) -> Self {
        stream.remote_addr().clone()
    }
}

impl Peer {
    /// Whether the system shows the caller to be this user, on loopback.
    pub async fn is_same_user(&self) -> bool {
        let (local, remote) = (self.local, self.remote);
        let look = async || {
            matches!(tokio::task::spawn_blocking(move || guarding::is_same_user(local, remote)).await, Ok(Some(true)))
        };
        *self.is_same_user.get_or_init(look).await
    }
}
