//! The callers that wait for their turn in a busy session.

use std::collections::VecDeque;

use crate::limits;

/// A caller's place in the [`Queue`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket(u64);

#[derive(Default)]
pub struct Queue {
    waiting: VecDeque<Ticket>,
    issued: u64,
}

impl Queue {
    /// A place at the end, or none if the queue is full.
    pub fn join(&mut self) -> Option<Ticket> {
        if self.waiting.len() >= limits::QUEUE {
            return None;
        }
        self.issued += 1;
        let ticket = Ticket(self.issued);
        self.waiting.push_back(ticket);
        Some(ticket)
    }

    pub fn leave(&mut self, ticket: Ticket) {
        self.waiting.retain(|&waiting| waiting != ticket);
    }

    pub fn is_first(&self, ticket: Ticket) -> bool {
        self.waiting.front() == Some(&ticket)
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }
}
