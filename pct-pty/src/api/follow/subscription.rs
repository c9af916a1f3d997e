//! A caller's claim on the output of a command whose streams are pipes.

use std::collections::VecDeque;

use pct_core::command::CommandId;
use pct_core::wire::{Progress, Response, Watch};
use pct_core::{Error, ErrorCode};

use crate::api::Terminal;
use crate::cancel::Cancel;
use crate::message::{AnyResponse, Chunk, LaterResponse, PipeRequest};
use crate::transport::wrong_answer;

/// While this lasts, the session keeps the command's output for it, and holds the command up rather than lose any.
pub(super) struct Subscription {
    /// It has the one connection that submitted the command, by whose end a server knows that the caller has died.
    terminal: Terminal,
    id: CommandId,
    /// What has been fetched, and not handed on yet.
    pub chunks: VecDeque<Chunk>,
    is_open: bool,
}

impl Subscription {
    pub(super) fn new(terminal: &Terminal, id: CommandId) -> Self {
        Self { terminal: terminal.clone(), id, chunks: VecDeque::new(), is_open: true }
    }

    /// Waits for news, and fetches the output that has come with it.
    pub(super) fn watch(&mut self, watch: Watch, cancel: Option<&Cancel>) -> Result<Progress, Error> {
        let seen = watch.seen;
        match self.terminal.ask_about_pipes(PipeRequest::Watch(watch), cancel)? {
            AnyResponse::Later(LaterResponse::Piped { progress, chunks }) => {
                self.is_open = progress.ending.is_none();
                self.chunks.extend(chunks);
                Ok(*progress)
            }
            // The server that had the output is gone. That is only harmless if it had given all of it, or if the
            // command is lost anyway.
            AnyResponse::First(Response::Progress(progress)) => {
                self.is_open = false;
                match &progress.ending {
                    Some(ending) if ending.code.is_none() || ending.end.offset <= seen => Ok(progress),
                    _ => Err(self.broken()),
                }
            }
            _ => Err(wrong_answer()),
        }
    }

    /// Lets the command go on alone. One that is to stop with its caller stops if this `abandons` it.
    pub(super) fn leave(&mut self, abandons: bool) -> Result<(), Error> {
        if !std::mem::take(&mut self.is_open) {
            return Ok(());
        }
        self.terminal.tell_about_pipes(PipeRequest::Leave { id: self.id, abandons })
    }

    fn broken(&self) -> Error {
        let message =
            format!("the session's server went away before it had passed on all output of command {}", self.id);
        Error::new(ErrorCode::Server, message, "read that command's streams from the log")
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        if let Err(error) = self.leave(true) {
            tracing::warn!("cannot leave command {}: {}", self.id, error.message);
        }
    }
}
