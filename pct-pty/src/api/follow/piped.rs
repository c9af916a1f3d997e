//! A command whose streams are pipes, as its caller has it.

use pct_core::Error;
use pct_core::command::CommandId;
use pct_core::redact::RawRedactor;
use pct_core::streams::{Stream, StreamExcerpt};

use super::subscription::Subscription;
use super::{Advance, Follow, FollowPhase, TextDelivery};
use crate::api::outcome::masked;
use crate::api::{Outcome, PipedStdin, Pipes, Summary, Terminal};
use crate::message::{Chunk, PipeRequest};
use crate::store::secrets_from;

/// What a [`Piped`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum PipeEvent {
    /// More of one stream.
    Output(Stream, Vec<u8>),
    /// The wait is over. This comes last.
    Finished(Box<Summary>),
}

/// A wait for a command whose streams are pipes. Iterate over it for their bytes, or take its
/// [`outcome`](Self::outcome).
///
/// The command waits while its output is not taken. Once the wait is over, or this is dropped, it goes on alone: its
/// input ends, and its output is only stored.
#[must_use]
pub struct Piped {
    follow: Follow,
    stdin: Option<PipedStdin>,
    /// By [`Stream::index`], if the bytes are to be masked.
    redactors: Option<[RawRedactor; 2]>,
    secrets_known: usize,
    is_closed: [bool; 2],
}

impl Piped {
    pub(in crate::api) fn new(mut follow: Follow, pipes: &Pipes) -> Self {
        let id = follow.known.record.id;
        follow.subscription = Some(Subscription::new(&follow.terminal, id));
        let redactor = || RawRedactor::new(secrets_from(&follow.known.secrets));
        Self {
            stdin: pipes.settings.has_input.then(|| PipedStdin::new(&follow.terminal, id)),
            redactors: pipes.redact.then(|| [redactor(), redactor()]),
            secrets_known: follow.known.secrets.len(),
            is_closed: [false; 2],
            follow,
        }
    }

    /// The command as it stood at the last news.
    pub fn summary(&self) -> Summary {
        self.follow.summary()
    }

    /// The command's input, once, if [`Pipes::stdin`] has asked for it. Write to it on another thread, since the command
    /// may not read on until its output is taken. If it has not been taken when the wait begins, the input is empty.
    pub fn take_stdin(&mut self) -> Option<PipedStdin> {
        self.stdin.take()
    }

    /// Gives no more of `stream`, and makes the command's next write to it fail, as when a pipeline's reader has gone.
    pub fn close(&mut self, stream: Stream) -> Result<(), Error> {
        self.is_closed[stream.index()] = true;
        self.closer().close(stream)
    }

    /// Waits, and gives each stream beside the text of both. They are masked and shortened as the wait says.
    pub fn outcome(mut self) -> Result<Outcome, Error> {
        self.stdin = None;
        let follow = &mut self.follow;
        let mut excerpts = Stream::BOTH.map(|_| StreamExcerpt::new(follow.wait.max_output, follow.secrets()));
        let mut outcome = follow.gather(follow.log_call(), |follow| {
            while let Some(Chunk { stream, payload }) = follow.next_chunk() {
                excerpts[stream.index()].push(&payload.bytes());
            }
        })?;
        // A secret that the command has exported is only known at its end.
        let late_secrets = follow.secrets().filter(|_| follow.known.secrets.len() > self.secrets_known);
        let [stdout, stderr] = excerpts;
        let text = |excerpt, stream| masked(&follow.finish_stream(excerpt, stream), late_secrets.as_ref());
        outcome.stdout = Some(text(stdout, Stream::Stdout));
        outcome.stderr = Some(text(stderr, Stream::Stderr));
        Ok(outcome)
    }

    /// What closes a stream from another thread.
    pub(in crate::api) fn closer(&self) -> OutputCloser {
        OutputCloser { terminal: self.follow.terminal.with_private_link(), id: self.follow.known.record.id }
    }

    fn next_event(&mut self) -> Result<Option<PipeEvent>, Error> {
        self.stdin = None;
        // Only a pattern needs the text, and making that would be most of the work.
        self.follow.skips_text = self.follow.until.is_none();
        loop {
            if let Some((stream, bytes)) = self.next_output() {
                if !bytes.is_empty() && !self.is_closed[stream.index()] {
                    return Ok(Some(PipeEvent::Output(stream, bytes)));
                }
                continue;
            }
            match self.follow.phase {
                FollowPhase::Watching | FollowPhase::Finishing => {
                    if self.follow.step(&mut String::new(), TextDelivery::Live)? == Advance::Finished {
                        self.follow.phase = FollowPhase::Finished;
                    }
                }
                FollowPhase::Finished => {
                    self.follow.phase = FollowPhase::Closed;
                    return Ok(Some(PipeEvent::Finished(Box::new(self.summary()))));
                }
                FollowPhase::Closed => return Ok(None),
            }
        }
    }

    /// The next bytes that have been fetched, and after the last of them those that masking has held back.
    fn next_output(&mut self) -> Option<(Stream, Vec<u8>)> {
        let chunk = self.follow.next_chunk();
        let Some(redactors) = &mut self.redactors else {
            return chunk.map(|chunk| (chunk.stream, chunk.payload.into_vec()));
        };
        let secrets = &self.follow.known.secrets;
        if self.secrets_known != secrets.len() {
            self.secrets_known = secrets.len();
            for redactor in redactors.iter_mut() {
                redactor.set_secrets(secrets_from(secrets));
            }
        }
        let mut masked = Vec::new();
        if let Some(Chunk { stream, payload }) = chunk {
            redactors[stream.index()].feed(&payload.bytes(), &mut masked);
            return Some((stream, masked));
        }
        if self.follow.phase != FollowPhase::Finished {
            return None;
        }
        let stream = Stream::BOTH.into_iter().find(|stream| redactors[stream.index()].is_holding())?;
        redactors[stream.index()].flush(&mut masked);
        Some((stream, masked))
    }
}

impl Follow {
    fn next_chunk(&mut self) -> Option<Chunk> {
        self.subscription.as_mut()?.chunks.pop_front()
    }
}

impl Iterator for Piped {
    type Item = Result<PipeEvent, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let event = self.next_event();
        if event.is_err() {
            self.follow.phase = FollowPhase::Closed;
            self.follow.subscription = None;
        }
        event.transpose()
    }
}

impl std::fmt::Debug for Piped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Piped").field(&self.follow).finish()
    }
}

/// Closes the output streams of one command.
#[derive(Clone, Debug)]
pub(in crate::api) struct OutputCloser {
    terminal: Terminal,
    id: CommandId,
}

impl OutputCloser {
    pub(in crate::api) fn close(&self, stream: Stream) -> Result<(), Error> {
        self.terminal.tell_about_pipes(PipeRequest::CloseOutput { id: self.id, stream })
    }
}
