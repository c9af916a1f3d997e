//! The thread that reads the terminal.

use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use pct_core::command::Event;
use pct_core::marks::Piece;

use super::{Engine, Guard, Life};
use crate::sys::Pipes;

/// More than a terminal holds, so a full batch includes all that was written before it was begun.
const BATCH: usize = 128 << 10;
/// A terminal hands over at most this much at a time.
const READ: usize = 4096;
/// After this many bytes with no pause or mark, output is gathered into batches.
const FLOOD: usize = 8 << 10;
/// How long output may wait for its batch to fill.
const LINGER: Duration = Duration::from_millis(4);

impl Engine {
    /// Runs the pump. Nothing else reads the terminal, so if it fails the session ends as it does in a crash.
    pub(super) fn supervise(&self, pump: fn(&Self) -> io::Result<()>) {
        match std::panic::catch_unwind(AssertUnwindSafe(|| pump(self))) {
            Ok(Ok(())) => {}
            Ok(Err(cause)) => self.crash(&format!("pct could not read the session's terminal ({cause})")),
            Err(_) => self.crash("pct's reader of the session's terminal has panicked"),
        }
    }

    pub(super) fn pump(&self) -> io::Result<()> {
        let state = self.state.lock();
        let (mut scanner, exit) = (state.shell.scanner(), Arc::clone(&state.shell.exit));
        let (mut pipes, mut wants_room) = (Arc::clone(&state.shell.pipes), false);
        drop(state);
        let mut batch = vec![0; BATCH];
        let (mut burst, mut was_interrupted) = (0, false);
        let mut timeout = None;
        loop {
            let idle_since = Instant::now();
            let is_urgent = was_interrupted || self.pty.wait(&pipes, wants_room, timeout)?;
            if idle_since.elapsed() > LINGER {
                burst = 0;
            }
            // Both are noted before reading, so that the batch holds all the output that came before them.
            let (exited, syncs) = (exit.lock().take(), self.syncs_asked.load(Ordering::SeqCst));
            let length;
            (length, was_interrupted) = self.gather(&mut batch, &pipes, burst >= FLOOD && !is_urgent)?;
            burst += length;

            let mut state = self.state.lock();
            let has_urgent_report = state.shell.collect_reports();
            let has_news = length > 0 || has_urgent_report || exited.is_some() || state.syncs_done != syncs;
            scanner.feed(&batch[..length], |piece| {
                if let Piece::Mark(_) = piece {
                    burst = 0;
                }
                state.receive(piece);
            });
            if has_urgent_report && state.shell.apply_reports() {
                state.learn_secrets();
            }
            state.give_up_if_faulty();
            if let Some(code) = exited {
                state.receive(Piece::Output(&scanner.take_held()));
                state.shell.child = None;
                state.shell.restarted = state.life == Life::Open && state.shell.dialect().is_some();
                state.dispatch(Event::Exited(code));
            }
            timeout = state.check_drain(&self.pty);
            state.keyboard.flush();
            state.syncs_done = syncs;
            (pipes, wants_room) = (Arc::clone(&state.shell.pipes), state.keyboard.has_backlog());
            let life = state.life;
            drop(state);
            if has_news {
                self.changed.notify_all();
            }
            if life == Life::Closed {
                return Ok(());
            }
        }
    }

    /// Reads what there is, and in a flood what follows shortly. Returns the length, and whether a wake-up was used
    /// up meanwhile.
    fn gather(&self, batch: &mut [u8], pipes: &Pipes, is_flood: bool) -> io::Result<(usize, bool)> {
        let (mut length, deadline) = (0, Instant::now() + LINGER);
        while batch.len() - length >= READ {
            let read = self.pty.read(&mut batch[length..]);
            length += read;
            if read > 0 {
                continue;
            }
            // A shell waits after its end mark.
            let may_end_in_mark = batch[..length].ends_with(b"\x07") || batch[..length].ends_with(b"\x1b\\");
            let patience = deadline.saturating_duration_since(Instant::now());
            if !is_flood || may_end_in_mark || patience.is_zero() {
                break;
            }
            if self.pty.wait(pipes, false, Some(patience))? {
                return Ok((length, true));
            }
        }
        Ok((length, false))
    }

    /// Waits until everything that has been written to the terminal is in the journal and on the screen.
    pub(super) fn sync(&self, state: &mut Guard<'_>) {
        const PATIENCE: Duration = Duration::from_secs(2);
        let ticket = self.syncs_asked.fetch_add(1, Ordering::SeqCst) + 1;
        self.pty.wake();
        self.wait_until(state, PATIENCE, |state| state.syncs_done >= ticket || state.life == Life::Closed);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::{Engine, Life};
    use crate::{ErrorCode, Options, Session, State, Wait};

    /// A pump that has panicked reads no more, so the session's own must be gone before the test's takes its place.
    fn retire_pump(engine: &Engine) {
        let state = &mut engine.state.lock();
        state.life = Life::Closed;
        // The pump overwrites this in the round in which it sees that the session is closed.
        state.syncs_done = u64::MAX;
        engine.pty.wake();
        engine.wait_until(state, Duration::from_secs(90), |state| state.syncs_done != u64::MAX);
        state.life = Life::Open;
    }

    #[test]
    fn a_panic_of_the_pump_ends_the_session_and_loses_its_command() {
        let home = tempfile::tempdir().unwrap();
        let options = Options::new().shell("bash").env("HOME", home.path()).env("PCT_HOME", home.path());
        let session = Session::open_with(&options).unwrap();
        let id = session.send("sleep 600").unwrap();

        retire_pump(&session.engine);
        session.engine.supervise(|_| panic!("a fault in the pump"));

        let result = session.wait(id, &Wait::new()).unwrap();
        assert_eq!(result.state, State::Lost);
        assert!(result.note.as_ref().unwrap().contains("panicked"), "{result:?}");
        assert_eq!(session.run("true").unwrap_err().code, ErrorCode::NoSession);
    }
}
