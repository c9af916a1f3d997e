//! Running ssh once, and passing its output on without the protocol's markers.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use pct_pty::{Console, ConsoleEvent, Display, Error, ErrorCode};

use super::protocol::{self, RemoteProgress};
use crate::exit::Exit;
use crate::render::print;

/// What ssh exits with when it could not connect, or was cut off.
pub const SSH_FAILED: i32 = 255;
/// A proxy or a master connection may keep ssh's streams open after it has ended.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_LINE_BYTES: u64 = 1 << 20;

pub struct SshExit {
    pub code: i32,
    pub progress: RemoteProgress,
}

/// Leaves standard input and output to ssh, and takes the markers out of standard error.
pub fn on_pipes(mut ssh: Command) -> Result<SshExit> {
    let mut child = spawn(ssh.stderr(Stdio::piped()))?;
    let errors = child.stderr.take().context("ssh has no standard error")?;
    let (sender, markers) = mpsc::channel();
    std::thread::spawn(move || relay_errors(errors, &sender));

    let code = child.wait()?.code().unwrap_or(SSH_FAILED);
    let deadline = Instant::now() + DRAIN_TIMEOUT;
    let mut progress = RemoteProgress::default();
    while !progress.has_ended
        && let Ok(marker) = markers.recv_timeout(deadline.saturating_duration_since(Instant::now()))
    {
        progress.feed(&marker);
    }
    Ok(SshExit { code, progress })
}

fn relay_errors(errors: ChildStderr, markers: &Sender<Vec<u8>>) {
    let mut errors = BufReader::new(errors);
    let mut line = Vec::new();
    while let Ok(1..) = errors.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
        let marker = protocol::split_off_marker(&mut line);
        print::to_stderr(&line);
        line.clear();
        if let Some(marker) = marker
            && markers.send(marker).is_err()
        {
            return;
        }
    }
}

/// Leaves the keyboard to ssh, and shows its output through a console, which undoes the modes if it is cut off.
pub fn on_terminal(mut ssh: Command) -> Result<SshExit> {
    let console = Console::open()?;
    let mut child = spawn(ssh.stdout(Stdio::piped()))?;
    let output = child.stdout.take().context("ssh has no standard output")?;
    let display = console.display();
    let (sender, finished) = mpsc::channel();
    std::thread::spawn(move || {
        let progress = relay_output(output, &display);
        if sender.send(progress).is_ok() {
            display.wake();
        }
    });

    let signal_status = loop {
        match console.next_event(None) {
            Some(ConsoleEvent::Interrupted) => break Exit::INTERRUPTED.0,
            Some(ConsoleEvent::Ended(status)) => break status,
            _ => {}
        }
        if let Ok(progress) = finished.try_recv() {
            let code = child.wait()?.code().unwrap_or(SSH_FAILED);
            return Ok(SshExit { code, progress });
        }
    };
    child.kill()?;
    child.wait()?;
    Ok(SshExit { code: signal_status, progress: RemoteProgress::ended() })
}

/// Reads to the end even if the terminal has gone, so that ssh is never blocked.
fn relay_output(mut output: ChildStdout, display: &Display) -> RemoteProgress {
    let mut progress = RemoteProgress::default();
    let mut buffer = [0; 16 << 10];
    while let Ok(length @ 1..) = output.read(&mut buffer) {
        progress.feed(&buffer[..length]);
        if let Err(cause) = display.show(&buffer[..length]) {
            tracing::debug!("cannot show ssh's output: {cause}");
        }
    }
    progress
}

fn spawn(ssh: &mut Command) -> Result<Child, Error> {
    ssh.spawn()
        .map_err(|cause| Error::new(ErrorCode::Unsupported, format!("cannot run ssh: {cause}"), "install OpenSSH"))
}
