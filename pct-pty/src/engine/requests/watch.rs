//! Waiting for news of a command.

use std::time::{Duration, Instant};

use pct_core::Error;
use pct_core::command::{Ending, Position};
use pct_core::session::Life;
use pct_core::wire::{Progress, Watch};

use super::CALLER_CHECK;
use crate::cancel::cancelled;
use crate::engine::{Driver, Engine, Locked, Requester};

impl Engine {
    /// Waits until the journal or the command's record has news, or `has_other_news`.
    pub(super) fn watch(
        &self,
        driver: &mut Locked<'_>,
        watch: &Watch,
        caller: &dyn Requester,
        has_other_news: impl Fn(&mut Locked<'_>) -> bool,
    ) -> Result<Progress, Error> {
        let began = Instant::now();
        let deadline = watch.patience_ms.and_then(|timeout| began.checked_add(Duration::from_millis(timeout)));
        let mut check_caller_at = began + CALLER_CHECK;
        loop {
            if is_current(driver, watch) && Instant::now() >= driver.machine.next_probe() {
                self.probe(driver);
            }
            let mut progress = progress(driver, watch)?;
            let now = Instant::now();
            if has_news(&progress, watch) || has_other_news(driver) || deadline.is_some_and(|deadline| now >= deadline)
            {
                let masks = &driver.capture.masks;
                if masks.known().values().count() > watch.secrets_known {
                    progress.secrets = Some(masks.values());
                }
                return Ok(progress);
            }
            if now >= check_caller_at {
                if caller.is_gone() {
                    return Err(cancelled());
                }
                check_caller_at = now + CALLER_CHECK;
            }
            let mut wake_at = deadline.map_or(check_caller_at, |deadline| deadline.min(check_caller_at));
            if is_current(driver, watch) {
                wake_at = wake_at.min(driver.machine.next_probe());
            }
            self.changed.wait_until(driver, wake_at);
        }
    }
}

fn is_current(driver: &Driver, watch: &Watch) -> bool {
    watch.id.is_some() && driver.machine.lifecycle().current() == watch.id
}

/// How far the watched command, or the whole session, has got. The secrets are left out.
fn progress(driver: &Driver, watch: &Watch) -> Result<Progress, Error> {
    let mut progress = Progress {
        start: Some(Position::default()),
        ending: None,
        available: driver.capture.end(),
        prompt: None,
        output_missing: false,
        secrets: None,
    };
    if let Some(id) = watch.id {
        let record = driver.ledger.find(id)?;
        progress.start = record.start;
        progress.ending = record.ending.clone();
    } else if driver.machine.life() == Life::Closed {
        progress.ending = Some(Ending { end: driver.capture.position(), ..Ending::default() });
    }
    if is_current(driver, watch) {
        progress.output_missing = driver.capture.has_dropped();
        if watch.questions {
            progress.prompt = driver.machine.prompt().map(str::to_owned);
        }
    }
    Ok(progress)
}

fn has_news(progress: &Progress, watch: &Watch) -> bool {
    let has_output = progress.start.is_some_and(|start| progress.available > start.offset.max(watch.seen));
    has_output || progress.ending.is_some() || progress.prompt.is_some()
}
