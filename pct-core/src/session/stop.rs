//! Ending a command with ever more force.

use std::time::{Duration, Instant};

use super::SessionMachine;
use crate::command::{CommandId, Event, Verdict};
use crate::keys::{CTRL_BACKSLASH, CTRL_C};

/// How hard to ask a process to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Force {
    Interrupt,
    Terminate,
    Kill,
}

/// Each signal for the foreground job, and how long it gets to work. A shell's loop may need several.
const SIGNALS: [(Force, Duration); 5] = [
    (Force::Interrupt, Duration::from_millis(1500)),
    (Force::Terminate, Duration::from_millis(1500)),
    (Force::Kill, Duration::from_millis(300)),
    (Force::Kill, Duration::from_millis(300)),
    (Force::Kill, Duration::from_millis(900)),
];
/// Each key for a command in a nested shell, and the signal that takes its place if that shell is a local one. Behind
/// ssh a signal would end ssh, and not the command.
const NESTED_KEYS: [(u8, Option<Force>); 3] =
    [(CTRL_C, None), (CTRL_C, Some(Force::Terminate)), (CTRL_BACKSLASH, Some(Force::Kill))];
/// How long a shell gets to show a mark that is due, or to die.
const MARK_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a shell gets to reach its prompt, after the command that waited for it was withdrawn.
const PROMPT_TIMEOUT: Duration = Duration::from_millis(500);

/// One call of `stop`. The caller does what [`poll`](Self::poll) says, and polls again.
pub struct Stop {
    id: CommandId,
    stage: StopStage,
}

/// What the caller of [`Stop::poll`] does next, after it has carried out the session's effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopStep {
    /// Wait for any change in the session, until this time at the latest.
    Sleep(Instant),
    /// Read all that the terminal holds.
    Flush,
    /// Run a [`Probe`](super::Probe).
    Probe,
    /// Signal the foreground job, and end the shell's script.
    Signal(Force),
    /// Signal the foreground job if the nested shell is a local one, and else type the key.
    SignalOrType(Force, u8),
    /// Kill the shell itself.
    KillShell,
    /// The command has its result.
    Ended,
    /// The command does not end, even when it is killed.
    Failed,
}

#[derive(Clone, Copy)]
enum StopStage {
    /// A triggered command may be about to show its start mark.
    AwaitingStart { deadline: Instant },
    /// The terminal has been read, so a command that had just ended keeps its own result.
    Flushed,
    /// The command was withdrawn before it started. What held it up may be stuck: a start-up file, or a prompt hook.
    AwaitingPrompt { deadline: Instant },
    /// This one of [`SIGNALS`] is next.
    Escalating { next: usize },
    /// It was sent.
    Signalled { sent: usize, deadline: Instant },
    /// What was left is the shell's own work, or a program that took its place.
    ShellKilled { deadline: Instant },
    /// The command runs in a nested shell, and this one of [`NESTED_KEYS`] is due at the deadline.
    Nested { next: usize, deadline: Instant },
}

impl Stop {
    pub fn new(id: CommandId, machine: &SessionMachine, now: Instant) -> Self {
        if machine.lifecycle().inner() == Some(id) {
            return Self { id, stage: StopStage::Nested { next: 0, deadline: now } };
        }
        Self { id, stage: StopStage::AwaitingStart { deadline: now + MARK_TIMEOUT } }
    }

    pub fn poll(&mut self, machine: &mut SessionMachine, now: Instant) -> StopStep {
        loop {
            if let Some(step) = self.advance(machine, now) {
                return step;
            }
        }
    }

    /// Returns none if it has moved to a stage that can be taken at once.
    fn advance(&mut self, machine: &mut SessionMachine, now: Instant) -> Option<StopStep> {
        let has_ended = machine.has_ended(self.id);
        match self.stage {
            StopStage::AwaitingStart { deadline } => {
                if machine.lifecycle().is_triggered() && now < deadline {
                    return Some(StopStep::Sleep(deadline));
                }
                self.stage = StopStage::Flushed;
                Some(StopStep::Flush)
            }
            StopStage::AwaitingPrompt { deadline } => {
                let is_in_hooks = machine.lifecycle().is_starting() || machine.lifecycle().is_settling();
                if is_in_hooks && now < deadline {
                    return Some(StopStep::Sleep(deadline));
                }
                self.stage = StopStage::Escalating { next: 0 };
                if !is_in_hooks {
                    return None;
                }
                machine.keys.note_interrupt();
                Some(StopStep::Signal(Force::Interrupt))
            }
            _ if has_ended => Some(StopStep::Ended),
            StopStage::Flushed if machine.lifecycle().pending() == Some(self.id) => {
                machine.advance(Event::Withdrawn, now);
                self.stage = StopStage::AwaitingPrompt { deadline: now + PROMPT_TIMEOUT };
                None
            }
            StopStage::Flushed => Some(self.escalate(0, machine, now)),
            StopStage::Escalating { next } => Some(self.escalate(next, machine, now)),
            StopStage::Signalled { deadline, .. }
            | StopStage::ShellKilled { deadline }
            | StopStage::Nested { deadline, .. }
                if now < deadline =>
            {
                Some(StopStep::Sleep(deadline))
            }
            StopStage::Signalled { sent, .. } => {
                self.stage = StopStage::Escalating { next: sent + 1 };
                // A shell that is back at its prompt without its hooks is only noticed by a probe.
                Some(StopStep::Probe)
            }
            StopStage::ShellKilled { .. } => Some(StopStep::Failed),
            StopStage::Nested { next, .. } => self.escalate_nested(next, machine, now),
        }
    }

    fn escalate(&mut self, next: usize, machine: &mut SessionMachine, now: Instant) -> StopStep {
        let Some(&(force, timeout)) = SIGNALS.get(next) else {
            self.stage = StopStage::ShellKilled { deadline: now + MARK_TIMEOUT };
            return StopStep::KillShell;
        };
        machine.commands.note_stop(self.id);
        machine.keys.note_interrupt();
        self.stage = StopStage::Signalled { sent: next, deadline: now + timeout };
        StopStep::Signal(force)
    }

    fn escalate_nested(&mut self, next: usize, machine: &mut SessionMachine, now: Instant) -> Option<StopStep> {
        let Some(&(key, force)) = NESTED_KEYS.get(next) else {
            machine.advance(Event::InnerEnded(self.id, Verdict::Abandoned), now);
            return Some(StopStep::Ended);
        };
        machine.commands.note_stop(self.id);
        self.stage = StopStage::Nested { next: next + 1, deadline: now + MARK_TIMEOUT };
        if machine.is_in_handshake() {
            return None;
        }
        if let Some(force) = force {
            return Some(StopStep::SignalOrType(force, key));
        }
        machine.type_keys(&[key]);
        None
    }
}
