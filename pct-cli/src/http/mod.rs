//! `pct mcp --http`: host-terminal-mcp's five routes, and MCP at `/mcp`.

mod access;
mod fresh;
mod listener;
mod routes;

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use pct_pty::{Console, ConsoleEvent, Error, ErrorCode};
use rmcp::model::ProtocolVersion;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;

pub use self::access::token;
use self::fresh::Shells;
use self::listener::{Listener, Peer};
use crate::exit::Exit;
use crate::guard::Guard;
use crate::mcp::{Server, unreadable};
use crate::print;

/// Room for the longest command, with its escapes.
const MAX_BODY: usize = 8 << 20;
const MAX_MCP_CONNECTIONS: usize = 1024;
const MCP_IDLE_LIMIT: Duration = Duration::from_secs(3600);

pub async fn serve(guard: Arc<Guard>, start_dir: PathBuf, address: SocketAddr) -> Result<Exit> {
    let token: Arc<str> = token(guard.sessions.places())?.into();
    let socket = tokio::net::TcpListener::bind(address).await.map_err(|cause| bind_error(address, &cause))?;
    let (shells, console) = (Arc::new(Shells::default()), Console::open().ok());
    print::note(format!("listening on http://{}", socket.local_addr()?));
    if !address.ip().is_loopback() {
        print::note("other machines can connect, and nothing is encrypted; `pct mcp --print-token` shows their token");
    }
    let app = routes::router(guard.clone(), shells.clone(), start_dir.clone())
        .merge(mcp_router(guard, start_dir))
        .fallback(async || refuse(StatusCode::NOT_FOUND, "the routes are /health /execute /cd /cwd /permissions /mcp"))
        .layer(DefaultBodyLimit::max(MAX_BODY))
        .layer(from_fn_with_state(token, access::check));
    let server = axum::serve(Listener::new(socket), app.into_make_service_with_connect_info::<Peer>());
    let farewell = tokio::task::spawn_blocking(move || {
        let exit = wait_for_signal(&console?);
        shells.end();
        Some(exit)
    });
    tokio::select! {
        served = server.into_future() => Ok(served.map(|()| Exit::SUCCESS)?),
        Ok(Some(exit)) = farewell => Ok(exit),
    }
}

fn wait_for_signal(console: &Console) -> Exit {
    loop {
        match console.next_event(None) {
            Some(ConsoleEvent::Interrupted) => return Exit(130),
            Some(ConsoleEvent::Ended(status)) => return Exit(status),
            _ => {}
        }
    }
}

fn mcp_router(guard: Arc<Guard>, start_dir: PathBuf) -> Router {
    let mut connections = LocalSessionManager::default();
    connections.session_config.keep_alive = Some(MCP_IDLE_LIMIT);
    let connections = Arc::new(connections);
    // `access` checks Host and Origin, for every route alike.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts().with_max_request_body_bytes(MAX_BODY);
    let service = StreamableHttpService::new(Server::http_factory(guard, start_dir), connections.clone(), config);
    Router::new()
        .route_service("/mcp", service)
        .route_layer(from_fn(refuse_unreadable))
        .route_layer(from_fn_with_state(connections, limit_connections))
}

async fn refuse_unreadable(request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, MAX_BODY).await else {
        return refuse(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over {MAX_BODY} bytes, or was cut off"));
    };
    match unreadable::refusal(&body) {
        Some(reply) => (StatusCode::BAD_REQUEST, Json(reply)).into_response(),
        None => next.run(Request::from_parts(head, body.into())).await,
    }
}

async fn limit_connections(State(open): State<Arc<LocalSessionManager>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let stateless = ProtocolVersion::V_2026_07_28;
    let opens_one = request.method() == Method::POST
        && !headers.contains_key("mcp-session-id")
        && headers.get("mcp-protocol-version").is_none_or(|version| version.as_bytes() < stateless.as_str().as_bytes());
    if opens_one && open.sessions.read().await.len() >= MAX_MCP_CONNECTIONS {
        return refuse(StatusCode::SERVICE_UNAVAILABLE, format!("{MAX_MCP_CONNECTIONS} MCP clients are connected"));
    }
    next.run(request).await
}

/// A refusal of the request itself, in the shape of the routes' own errors.
fn refuse(status: StatusCode, message: impl ToString) -> Response {
    let body = Json(json!({ "status": "error", "error": message.to_string() }));
    match status {
        StatusCode::UNAUTHORIZED => (status, [(header::WWW_AUTHENTICATE, "Bearer")], body).into_response(),
        StatusCode::SERVICE_UNAVAILABLE => (status, [(header::RETRY_AFTER, "1")], body).into_response(),
        _ => (status, body).into_response(),
    }
}

fn bind_error(address: SocketAddr, cause: &io::Error) -> Error {
    if cause.kind() == io::ErrorKind::AddrInUse {
        let message = format!("port {} of {} is taken", address.port(), address.ip());
        let hint = "stop the program that listens there (host-terminal-mcp, or another pct), or choose a --port";
        return Error::new(ErrorCode::Busy, message, hint);
    }
    Error::usage(format!("cannot listen on {address}: {cause}"), "choose another --bind or --port")
}
