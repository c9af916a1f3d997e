//! When to probe whether the running command waits for input, and the question that the last probe found.
//!
//! This is the only thing that a session samples, and it does so only while a caller waits.

use std::time::{Duration, Instant};

/// A question usually follows output, so the first probe comes soon after it.
const FIRST_PROBE: Duration = Duration::from_millis(20);
const EAGER_INTERVAL: Duration = Duration::from_millis(55);
const EAGER_FOR: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(150);

pub(super) struct InputWait {
    question: QuestionState,
    /// Whether input was the last thing to happen, so that the reaction to it may be on its way.
    is_unanswered: bool,
    /// When there was last output or input.
    active_at: Instant,
    probed_at: Instant,
}

enum QuestionState {
    /// The command has not asked since it started, or since it was last given input.
    None,
    /// The last probe found this prompt, and nothing has happened since.
    Standing(String),
    /// An earlier probe found this prompt. Output has come since, or a new probe has begun.
    Unconfirmed(String),
}

impl InputWait {
    pub(super) fn new(now: Instant) -> Self {
        Self { question: QuestionState::None, is_unanswered: false, active_at: now, probed_at: now }
    }

    pub(super) fn handle_output(&mut self, now: Instant) {
        self.doubt_question();
        self.is_unanswered = false;
        self.active_at = now;
    }

    pub(super) fn handle_input(&mut self, now: Instant) {
        *self = Self::new(now);
        self.is_unanswered = true;
    }

    pub(super) fn begin_probe(&mut self, now: Instant) {
        self.doubt_question();
        self.probed_at = now;
    }

    /// Takes in the prompt that a probe has found. Returns whether it is a new question, and not one seen again.
    pub(super) fn handle_question(&mut self, prompt: String) -> bool {
        let is_new = match &self.question {
            QuestionState::None => true,
            QuestionState::Standing(earlier) | QuestionState::Unconfirmed(earlier) => *earlier != prompt,
        };
        self.question = QuestionState::Standing(prompt);
        is_new
    }

    pub(super) fn prompt(&self) -> Option<&str> {
        match &self.question {
            QuestionState::Standing(prompt) => Some(prompt),
            QuestionState::None | QuestionState::Unconfirmed(_) => None,
        }
    }

    pub(super) fn is_unanswered(&self) -> bool {
        self.is_unanswered
    }

    /// When there was last output or input.
    pub(super) fn active_at(&self) -> Instant {
        self.active_at
    }

    pub(super) fn next_probe(&self) -> Instant {
        if self.probed_at <= self.active_at {
            // Output that never pauses must not put the probe off for ever.
            return (self.active_at + FIRST_PROBE).min(self.probed_at + INTERVAL);
        }
        if self.probed_at - self.active_at < EAGER_FOR {
            return self.probed_at + EAGER_INTERVAL;
        }
        self.probed_at + INTERVAL
    }

    fn doubt_question(&mut self) {
        if let QuestionState::Standing(prompt) = &mut self.question {
            self.question = QuestionState::Unconfirmed(std::mem::take(prompt));
        }
    }
}
