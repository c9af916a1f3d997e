//! Waiting for news of a command.

use std::time::{Duration, Instant};

use pct_core::Error;
use pct_core::command::{Ending, Position};
use pct_core::wire::{Progress, Watch};

use super::submit::CALLER_CHECK;
use super::{Caller, Engine, Guard, Life, State};

impl Engine {
    pub(super) fn watch(&self, state: &mut Guard<'_>, watch: &Watch, caller: &dyn Caller) -> Result<Progress, Error> {
        let deadline = watch.patience_ms.and_then(|time| Instant::now().checked_add(Duration::from_millis(time)));
        let is_current = |state: &State| watch.id.is_some() && state.lifecycle.current() == watch.id;
        let mut check_at = Instant::now() + CALLER_CHECK;
        loop {
            if is_current(state) && Instant::now() >= state.asking.next_look() {
                self.look(state);
            }
            let (start, ending) = state.extent(watch)?;
            let available = state.capture.end();
            let prompt = state.asking.prompt.clone().filter(|_| watch.questions && is_current(state));
            let has_output = start.is_some_and(|start| available > start.offset.max(watch.seen));
            let now = Instant::now();
            if has_output || ending.is_some() || prompt.is_some() || deadline.is_some_and(|deadline| now >= deadline) {
                let masks = &state.capture.masks;
                let secrets = (masks.known().values().count() > watch.secrets_known).then(|| masks.values());
                let output_missing = is_current(state) && state.capture.has_dropped();
                return Ok(Progress { start, ending, available, prompt, secrets, output_missing });
            }
            if now >= check_at {
                if caller.is_gone() {
                    return Err(crate::cancel::cancelled());
                }
                check_at = now + CALLER_CHECK;
            }
            let look_at = is_current(state).then(|| state.asking.next_look());
            self.changed.wait_until(state, [deadline, look_at].into_iter().flatten().fold(check_at, Instant::min));
        }
    }
}

impl State {
    /// Where the watched output starts, and how it ended.
    fn extent(&self, watch: &Watch) -> Result<(Option<Position>, Option<Ending>), Error> {
        let Some(id) = watch.id else {
            let ending =
                (self.life == Life::Closed).then(|| Ending { end: self.capture.position(), ..Ending::default() });
            return Ok((Some(Position::default()), ending));
        };
        self.ledger.find(id).map(|record| (record.start, record.ending.clone()))
    }
}
