//! Which questions a wait goes through, so that the caller of a watcher need not poll.

use std::time::{Duration, Instant};

use pct_core::command::Offset;
use pct_core::wire::Found;
use pct_core::{Error, ErrorCode};

use super::{Extent, Occasion, Selection};
use crate::api::{Terminal, Wait};
use crate::message::{LaterRequest, LaterResponse};
use crate::transport::wrong_answer;

/// A program that only listens for keys has to be quiet for two seconds before that counts as a question. So one that
/// is found this soon, with no output in between, already stood when the wait began.
const NOTICE_DELAY: Duration = Duration::from_secs(3);

pub(super) struct QuestionFilter {
    /// Set if the question that stood at the beginning is passed.
    beginning: Option<Beginning>,
    passes_key_menus: bool,
    /// The journal's end at the last question that was passed.
    passed_at: Option<Offset>,
}

struct Beginning {
    at: Instant,
    journal: Offset,
    prompt: Option<String>,
}

impl QuestionFilter {
    pub(super) fn new(terminal: &Terminal, found: &Found, selection: &Selection, wait: &Wait) -> Self {
        // Input answers the question that stood, so the same prompt after it asks again.
        let passes_standing = wait.only_new && wait.awaits_match() && selection.occasion == Occasion::Wait;
        let beginning =
            || Beginning { at: Instant::now(), journal: found.journal.offset, prompt: found.prompt.clone() };
        Self {
            beginning: passes_standing.then(beginning),
            passes_key_menus: selection.extent == Extent::JobStart || (wait.awaits_match() && terminal.is_job()),
            passed_at: None,
        }
    }

    /// Whether a question could be a new one, with the journal at `end`.
    pub(super) fn is_listening(&self, end: Offset) -> bool {
        self.passed_at != Some(end)
    }

    /// Whether the wait goes on, although the command shows `prompt` with the journal at `end`.
    pub(super) fn passes(&mut self, prompt: &str, end: Offset, terminal: &Terminal) -> Result<bool, Error> {
        let passes = self.has_stood(prompt, end) || (self.passes_key_menus && !needs_answer(terminal, end)?);
        if passes {
            self.passed_at = Some(end);
        }
        Ok(passes)
    }

    fn has_stood(&mut self, prompt: &str, end: Offset) -> bool {
        let Some(beginning) = &mut self.beginning else { return false };
        if end == beginning.journal && beginning.at.elapsed() < NOTICE_DELAY {
            beginning.prompt = Some(prompt.to_owned());
        }
        beginning.prompt.as_deref() == Some(prompt)
    }
}

fn needs_answer(terminal: &Terminal, seen: Offset) -> Result<bool, Error> {
    match terminal.call_later(LaterRequest::NeedsAnswer { seen }) {
        Ok(LaterResponse::NeedsAnswer(needs_answer)) => Ok(needs_answer),
        Ok(_) => Err(wrong_answer()),
        // The next news is the command's end.
        Err(error) if error.code == ErrorCode::NoSession => Ok(false),
        Err(error) => Err(error),
    }
}
