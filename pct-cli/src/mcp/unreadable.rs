//! Requests that are JSON in shape and cannot be read, as with half a surrogate pair in a string. The protocol library
//! cannot find their id, so their callers would wait for ever.

use std::io;

use pct_core::limits::FRAME;
use rmcp::model::{RequestId, ServerJsonRpcMessage};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::mpsc;

/// The reply to `message`, if it is a request of which only the id can be read.
pub fn refusal(message: &[u8]) -> Option<ServerJsonRpcMessage> {
    #[derive(Deserialize)]
    struct Envelope {
        id: RequestId,
        #[serde(rename = "method")]
        _method: IgnoredAny,
    }
    let cause = serde_json::from_slice::<serde_json::Value>(message).err()?;
    let Envelope { id, .. } = serde_json::from_slice(message).ok()?;
    let text = format!("the request cannot be read ({cause}); its strings must be whole Unicode characters");
    Some(ServerJsonRpcMessage::error(ErrorData::parse_error(text, None), Some(id)))
}

/// The protocol on two streams, with a reply to each unreadable request.
pub struct Streams<W: AsyncWrite> {
    transport: AsyncRwTransport<RoleServer, DuplexStream, W>,
    refusals: mpsc::Receiver<ServerJsonRpcMessage>,
}

impl<W: AsyncWrite + Send + Unpin + 'static> Streams<W> {
    pub fn new(input: impl AsyncRead + Send + Unpin + 'static, output: W) -> Self {
        let (passed_on, readable) = tokio::io::duplex(64 << 10);
        let (sender, refusals) = mpsc::channel(1);
        // When the input ends or fails, the transport sees the end of its own.
        tokio::spawn(log_failure("read the requests", sort_lines(input, passed_on, sender)));
        Self { transport: AsyncRwTransport::new_server(readable, output).with_max_line_length(FRAME), refusals }
    }
}

async fn log_failure(action: &str, work: impl Future<Output = io::Result<()>>) {
    if let Err(cause) = work.await {
        tracing::debug!("cannot {action}: {cause}");
    }
}

/// Passes each line on to the transport, unless it is an unreadable request.
async fn sort_lines(
    input: impl AsyncRead + Unpin,
    mut passed_on: DuplexStream,
    refusals: mpsc::Sender<ServerJsonRpcMessage>,
) -> io::Result<()> {
    let mut input = BufReader::new(input);
    let mut is_line_start = true;
    loop {
        // A longer line is passed on in pieces, for the transport to refuse.
        let mut piece = Vec::new();
        if (&mut input).take(FRAME as u64).read_until(b'\n', &mut piece).await? == 0 {
            return Ok(());
        }
        let ends_line = piece.ends_with(b"\n");
        let refused = if is_line_start && ends_line { refusal(&piece) } else { None };
        match refused {
            Some(reply) => refusals.send(reply).await.map_err(io::Error::other)?,
            None => passed_on.write_all(&piece).await?,
        }
        is_line_start = ends_line;
    }
}

impl<W: AsyncWrite + Send + Unpin + 'static> Transport<RoleServer> for Streams<W> {
    type Error = io::Error;

    fn send(&mut self, message: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            tokio::select! {
                biased;
                // This call may be dropped at any moment, so a task of its own sends the reply.
                Some(reply) = self.refusals.recv() => {
                    tokio::spawn(log_failure("send a refusal", self.transport.send(reply)));
                }
                message = self.transport.receive() => return message,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.transport.close().await
    }
}
