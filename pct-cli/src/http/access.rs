//! Who may call: the token, and the rules that keep web pages out.

use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use pct_pty::{Error, ErrorCode, Places};

use super::listener::Peer;
use super::{MAX_BODY, refuse};
use crate::guard::random_token;

const TOKEN_FILE: &str = "http-token";
/// A proxy that runs as this user would lend its identity to everyone behind it.
const PROXY_HEADERS: [&str; 4] = ["forwarded", "x-forwarded-for", "x-real-ip", "via"];

/// `PCT_HTTP_TOKEN`, else the stored token, which is made at first use.
pub fn token(places: &Places) -> Result<String, Error> {
    if let Some(token) = std::env::var("PCT_HTTP_TOKEN").ok().filter(|token| !token.trim().is_empty()) {
        return Ok(token.trim().into());
    }
    let unusable = |cause: io::Error| {
        let message = format!("cannot use {}: {cause}", places.state_dir().join(TOKEN_FILE).display());
        Error::new(ErrorCode::Storage, message, "delete it to get a new token, or set PCT_HTTP_TOKEN")
    };
    let (mut file, mut token) = (places.lock_state_file(TOKEN_FILE)?, String::new());
    file.read_to_string(&mut token).map_err(unusable)?;
    if token.trim().is_empty() {
        token = random_token()?;
        file.write_all(token.as_bytes()).map_err(unusable)?;
    }
    Ok(token.trim().into())
}

pub async fn check(
    State(token): State<Arc<str>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    if !headers.get_all(header::ORIGIN).iter().all(|origin| is_own_origin(origin, peer.local)) {
        return last(refuse(StatusCode::FORBIDDEN, "web pages may not call this server"));
    }
    if !has_token(headers, &token) {
        let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        if !host.is_some_and(|host| is_own_host(&host, peer.local)) {
            return last(refuse(StatusCode::FORBIDDEN, "under this host name, send Authorization: Bearer TOKEN"));
        } else if request.uri().path() == "/health" {
            return last(next.run(request).await);
        }
        if PROXY_HEADERS.iter().any(|name| headers.contains_key(*name)) || !peer.is_same_user().await {
            let message = "send Authorization: Bearer TOKEN; `pct mcp --print-token` shows it";
            return last(refuse(StatusCode::UNAUTHORIZED, message));
        }
    }
    peer.trust();
    let length = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if length.is_some_and(|length| length > MAX_BODY as u64) {
        return refuse(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over the limit of {MAX_BODY} bytes"));
    }
    next.run(request).await
}

/// Closes a stranger's connection after this reply, and not later in the middle of another request.
fn last(mut response: Response) -> Response {
    response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    response
}

fn has_token(headers: &HeaderMap, token: &str) -> bool {
    let credentials = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let Some((_, given)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
        return false;
    };
    // The time taken does not tell how much of it was right.
    let differences =
        given.trim().bytes().zip(token.bytes()).fold(0, |all, (a, b)| std::hint::black_box(all | (a ^ b)));
    given.trim().len() == token.len() && differences == 0
}

/// Any other name may be one that a web page has pointed at this machine.
fn is_own_host(authority: &Authority, local: SocketAddr) -> bool {
    let is_own = |ip: IpAddr| ip.is_loopback() || ip == local.ip().to_canonical();
    let host = authority.host();
    host.eq_ignore_ascii_case("localhost") || host.trim_matches(['[', ']']).parse().is_ok_and(is_own)
}

/// A page on another port of this machine, such as a dev server's, is foreign too.
fn is_own_origin(origin: &HeaderValue, local: SocketAddr) -> bool {
    let authority = origin.as_bytes().strip_prefix(b"http://").and_then(|rest| Authority::try_from(rest).ok());
    authority.is_some_and(|own| is_own_host(&own, local) && own.port_u16().unwrap_or(80) == local.port())
}
