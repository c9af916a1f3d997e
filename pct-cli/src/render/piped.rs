//! Joining a command's pipes to this process's own streams.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::sync::mpsc::{self, Receiver};

use anyhow::{Context as _, Result};
use pct_pty::{PipeEvent, Piped, PipedStdin, Stream, Summary};

use super::print;

/// Each piece of input is a request to the session, so large ones are faster.
const INPUT_BUFFER: usize = 256 << 10;

/// Standard input on its way to a command.
pub struct Forwarding {
    failure: Receiver<anyhow::Error>,
}

impl Forwarding {
    /// Starts to forward, if the command takes input. The thread is never joined, since the input may never end.
    pub fn start(piped: &mut Piped) -> Result<Self> {
        let (sender, failure) = mpsc::channel();
        if let Some(mut stdin) = piped.take_stdin() {
            let forwarder = move || {
                // The failure is sent before the input ends, so it is there by the time that the command has ended.
                if let Err(cause) = forward(&mut stdin)
                    && sender.send(cause).is_err()
                {
                    tracing::debug!("the input has failed after the wait was over");
                }
            };
            std::thread::Builder::new().spawn(forwarder).context("cannot start a thread to forward stdin")?;
        }
        Ok(Self { failure })
    }

    /// Fails if the command has had an end of input that was not the real one.
    pub fn check(self) -> Result<()> {
        match self.failure.try_recv() {
            Ok(cause) => Err(cause.context("the command has had only a part of its input")),
            Err(_) => Ok(()),
        }
    }
}

fn forward(stdin: &mut PipedStdin) -> Result<()> {
    let mut input = BufReader::with_capacity(INPUT_BUFFER, io::stdin().lock());
    loop {
        let bytes = match input.fill_buf() {
            Ok([]) => return Ok(()),
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            Err(cause) => return Err(cause).context("cannot read stdin"),
        };
        match stdin.write(bytes) {
            Ok(written) => input.consume(written),
            // The command has stopped reading, as `head` does.
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => return Ok(()),
            Err(cause) => return Err(cause.into()),
        }
    }
}

/// Writes each stream to this process's own. One that cannot be written is closed for the command too.
pub fn print(mut piped: Piped) -> Result<Summary> {
    let mut summary = piped.summary();
    let mut failure = None;
    while let Some(event) = piped.next() {
        match event? {
            PipeEvent::Output(stream, bytes) => {
                let Err(cause) = print::stream(stream, &bytes) else { continue };
                piped.close(stream)?;
                // A reader that has gone is the command's business, as it is in a pipeline.
                if cause.kind() != ErrorKind::BrokenPipe {
                    failure = Some((stream, cause));
                }
            }
            PipeEvent::Finished(last) => summary = *last,
            _ => {}
        }
    }
    match failure {
        Some((stream, cause)) => Err(write_failure(stream, cause)),
        None => Ok(summary),
    }
}

fn write_failure(stream: Stream, cause: io::Error) -> anyhow::Error {
    anyhow::Error::new(cause).context(format!("cannot write the command's {stream}"))
}
