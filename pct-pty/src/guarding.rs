//! What a front end that runs commands for untrusted callers needs from the system.

use std::io::{self, Read};
use std::net::SocketAddr;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::sys::{self, Pid, ProcessTree};
use crate::{Cancel, Error, Sessions};

/// Whether a TCP connection comes over loopback from a process of this user, or `None` if the system does not tell.
pub fn is_same_user(local: SocketAddr, peer: SocketAddr) -> Option<bool> {
    if peer.ip().to_canonical().is_loopback() { sys::callers::owns_peer(local, peer) } else { Some(false) }
}

/// Whether this process runs in a session or under [`run_once`], going by its variables and by its ancestors.
pub fn is_under_pct(sessions: &Sessions) -> Result<bool, Error> {
    if std::env::var_os(sys::MARKER_VARIABLE).is_some() {
        return Ok(true);
    }
    let ancestors = sys::callers::ancestors();
    let mut servers = sessions.list()?.into_iter().filter_map(|client| client.status().ok()?.server_pid);
    Ok(servers.any(|server| ancestors.contains(&Pid(server))))
}

/// What [`run_once`] gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished {
    /// The start of its standard output.
    pub stdout: Vec<u8>,
    /// The start of its standard error.
    pub stderr: Vec<u8>,
    /// How it ended, or `None` if it ran out of time or was cancelled.
    pub status: Option<ExitStatus>,
}

/// Runs a program with no terminal or input, and keeps the first `keep` bytes of each stream.
///
/// After `timeout`, or on `cancel`, it and every process that it started are ended.
pub fn run_once(command: &mut Command, timeout: Duration, keep: usize, cancel: &Cancel) -> io::Result<Finished> {
    const LONGEST_PAUSE: Duration = Duration::from_millis(100);
    /// How long the streams get to close after the processes were ended.
    const LAST_WORDS: Duration = Duration::from_secs(1);
    if cancel.is_cancelled() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let began = Instant::now();
    let marker = format!("pct-once-{:x}", getrandom::u64().map_err(|cause| io::Error::other(cause.to_string()))?);
    command.env(sys::MARKER_VARIABLE, &marker).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, _tie) = sys::spawn_process_tree(command, &marker)?;
    let streams = [collect(child.stdout.take(), keep), collect(child.stderr.take(), keep)];
    let left = || if cancel.is_cancelled() { Duration::ZERO } else { timeout.saturating_sub(began.elapsed()) };
    let mut texts = streams.each_ref().map(|stream| {
        loop {
            match stream.recv_timeout(left().min(LONGEST_PAUSE)) {
                Err(mpsc::RecvTimeoutError::Timeout) if !left().is_zero() => {}
                text => break text.ok(),
            }
        }
    });
    let (mut status, mut pause) = (None, Duration::from_micros(50));
    // It is reaped only when nothing is left to end, since its id names its processes until then.
    while texts.iter().all(Option::is_some) {
        status = child.try_wait()?;
        if status.is_some() || left().is_zero() {
            break;
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
    if status.is_none() {
        sys::end_process_tree(&ProcessTree { marker, shell: Some(Pid(child.id())), includes_own_descendants: false });
        let _ = child.kill().and_then(|()| child.wait());
        for (text, stream) in texts.iter_mut().zip(&streams) {
            *text = text.take().or_else(|| stream.recv_timeout(LAST_WORDS).ok());
        }
    }
    let [stdout, stderr] = texts.map(Option::unwrap_or_default);
    Ok(Finished { stdout, stderr, status })
}

/// Reads a stream to its end on a thread, so that the program never blocks on it.
fn collect(stream: Option<impl Read + Send + 'static>, keep: usize) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    // Without a thread nothing is ever sent, and the program is ended as if its time were up.
    let _ = std::thread::Builder::new().name("pct-collect".into()).spawn(move || {
        let mut kept = Vec::new();
        if let Some(mut stream) = stream {
            let _ = stream.by_ref().take(keep as u64).read_to_end(&mut kept);
            let _ = io::copy(&mut stream, &mut io::sink());
        }
        sender.send(kept)
    });
    receiver
}
