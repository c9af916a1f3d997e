//! The thread that reads the terminal.

use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use pct_core::keys::{BEL, ESC};
use pct_core::marks::{Piece, Scanner};
use pct_core::session::Life;

use super::{Driver, Engine, Locked};
use crate::sys::{Awaited, Pty};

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
        let driver = self.driver.lock();
        let mut scanner = driver.shell.mark_scanner();
        let exit_code = Arc::clone(&driver.shell.exit_code);
        let mut interest = Interest::of(&driver);
        drop(driver);
        let mut reader = TerminalReader::new(&self.pty);
        loop {
            reader.wait(&interest)?;
            // Both are noted before reading, so that the batch holds all the output that came before them.
            let exited = exit_code.lock().take();
            let flushes = self.flushes_asked.load(Ordering::SeqCst);
            let batch = reader.read_batch(&interest.awaited)?;

            let mut driver = self.driver.lock();
            let round = take_in(&mut driver, &mut scanner, batch, exited);
            let has_flushed = self.flushes_done.swap(flushes, Ordering::SeqCst) != flushes;
            interest = Interest::of(&driver);
            let life = driver.machine.life();
            drop(driver);

            if round.has_mark {
                reader.end_flood();
            }
            if round.has_news || has_flushed {
                self.changed.notify_all();
            }
            if life == Life::Closed {
                return Ok(());
            }
        }
    }

    /// Waits until everything that has been written to the terminal is in the journal and on the screen.
    pub(super) fn flush_output(&self, driver: &mut Locked<'_>) {
        const TIMEOUT: Duration = Duration::from_secs(2);
        let ticket = self.flushes_asked.fetch_add(1, Ordering::SeqCst) + 1;
        self.pty.wake();
        let is_done = |driver: &Driver| {
            self.flushes_done.load(Ordering::SeqCst) >= ticket || driver.machine.life() == Life::Closed
        };
        if !self.wait_until(driver, TIMEOUT, is_done) {
            tracing::warn!("the terminal has not been read for {} seconds", TIMEOUT.as_secs());
        }
    }
}

/// What one round of the pump has brought.
struct Round {
    has_mark: bool,
    /// Whether a waiting request may have something to do.
    has_news: bool,
}

/// Gives the session a batch of output, the shell's reports, the shell's exit, and the time.
fn take_in(driver: &mut Driver, scanner: &mut Scanner, batch: &[u8], exited: Option<i32>) -> Round {
    let now = Instant::now();
    let has_urgent_report = driver.shell.reports.collect(&driver.shell.pipes);
    let has_stream_news = driver.exchange_streams(now);
    let mut has_mark = false;
    scanner.feed(batch, |piece| {
        has_mark |= matches!(piece, Piece::Mark(_));
        driver.receive(piece, now);
    });
    if has_urgent_report {
        driver.apply_reports(now);
    }
    driver.update(|machine, now| machine.give_up_if_faulty(now));
    if let Some(code) = exited {
        driver.receive(Piece::Output(&scanner.take_held()), now);
        driver.shell.note_exit(code);
        driver.update(|machine, now| machine.handle_exit(code, now));
    }
    let is_due = driver.machine.deadline().is_some_and(|deadline| now >= deadline);
    if is_due {
        driver.update(|machine, now| machine.handle_timeout(now));
    }
    driver.keyboard.flush();
    // Waking the waiting caller for the echo of its trigger would only delay the start mark that follows.
    let has_output = has_stream_news || (!batch.is_empty() && !driver.machine.is_holding_echo());
    Round { has_mark, has_news: has_mark || has_output || has_urgent_report || exited.is_some() || is_due }
}

/// What the pump waits for, besides output.
struct Interest {
    awaited: Awaited,
    deadline: Option<Instant>,
}

impl Interest {
    fn of(driver: &Driver) -> Self {
        let awaited = Awaited {
            pipes: Arc::clone(&driver.shell.pipes),
            wants_room: driver.keyboard.has_backlog(),
            readable: driver.streams.readable(),
            writable: driver.streams.writable(),
        };
        Self { awaited, deadline: driver.machine.deadline() }
    }
}

/// Reads the terminal: at once while output is light, and in batches during a flood.
struct TerminalReader<'a> {
    pty: &'a Pty,
    batch: Vec<u8>,
    /// The bytes since the last pause or mark.
    burst: usize,
    /// Whether something other than output may need attention, so that the next batch must not linger.
    is_urgent: bool,
    /// Whether the last batch has used up a wake-up that was meant for the next round.
    has_used_wake_up: bool,
}

impl<'a> TerminalReader<'a> {
    fn new(pty: &'a Pty) -> Self {
        Self { pty, batch: Vec::new(), burst: 0, is_urgent: false, has_used_wake_up: false }
    }

    fn wait(&mut self, interest: &Interest) -> io::Result<()> {
        if std::mem::take(&mut self.has_used_wake_up) {
            self.is_urgent = true;
            return Ok(());
        }
        let began = Instant::now();
        let timeout = interest.deadline.map(|deadline| deadline.saturating_duration_since(began));
        self.is_urgent = self.pty.wait(&interest.awaited, timeout)?;
        if began.elapsed() > LINGER {
            self.end_flood();
        }
        Ok(())
    }

    /// Reads what there is, and in a flood what follows shortly.
    fn read_batch(&mut self, awaited: &Awaited) -> io::Result<&[u8]> {
        let may_linger = self.burst >= FLOOD && !self.is_urgent;
        let deadline = Instant::now() + LINGER;
        let mut length = 0;
        while BATCH - length >= READ {
            if self.batch.len() < length + READ {
                self.batch.resize(length + READ, 0);
            }
            let read = self.pty.read(&mut self.batch[length..]);
            length += read;
            if read > 0 {
                continue;
            }
            // A shell waits after its end mark, so nothing would follow.
            let may_end_in_mark = matches!(self.batch[..length], [.., BEL] | [.., ESC, b'\\']);
            if !may_linger || may_end_in_mark {
                break;
            }
            let timeout = deadline.saturating_duration_since(Instant::now());
            if timeout.is_zero() {
                break;
            }
            if self.pty.wait(awaited, Some(timeout))? {
                self.has_used_wake_up = true;
                break;
            }
        }
        self.burst += length;
        Ok(&self.batch[..length])
    }

    fn end_flood(&mut self) {
        self.burst = 0;
        self.batch.truncate(FLOOD);
        self.batch.shrink_to(FLOOD);
    }
}

#[cfg(test)]
mod tests {
    use pct_core::command::{CommandId, Ending};
    use pct_core::wire::{Request, Submit};
    use pct_core::{Error, ErrorCode};

    use super::*;
    use crate::engine::{Hosting, Requester};
    use crate::spec::{Options, SessionSpec};
    use crate::store::Folder;

    struct Present;

    impl Requester for Present {
        fn is_gone(&self) -> bool {
            false
        }
    }

    /// An engine whose first command never ends, and its scratch folder.
    fn busy_engine() -> (Arc<Engine>, tempfile::TempDir) {
        let home = tempfile::tempdir().unwrap();
        let options = Options::new().shell("bash").env("HOME", home.path()).env("PCT_HOME", home.path());
        let plan = options.plan(SessionSpec::default()).unwrap();
        let folder = Folder::new(home.path().join("session"));
        let engine = Engine::start("test".parse().unwrap(), folder, plan, Hosting::Embedded).unwrap();
        submit(&engine, "sleep 600").unwrap();
        (engine, home)
    }

    fn submit(engine: &Engine, command: &str) -> Result<(), Error> {
        let submit = Submit { command: command.into(), ..Submit::default() };
        engine.handle(&Request::Submit(submit).into(), &Present).map(drop)
    }

    fn assert_lost_to_a_panic(engine: &Engine) {
        let record = engine.driver.lock().ledger.find(CommandId::FIRST).unwrap().into_owned();
        let Some(Ending { code: None, note: Some(note), .. }) = &record.ending else { panic!("{record:?}") };
        assert!(note.contains("panicked"), "{note}");
        assert_eq!(submit(engine, "true").unwrap_err().code, ErrorCode::NoSession);
    }

    #[test]
    fn a_panic_of_the_pump_ends_the_session_and_loses_its_command() {
        let (engine, _home) = busy_engine();
        engine.supervise(|_| panic!("a fault in the pump"));
        assert_lost_to_a_panic(&engine);
    }

    #[test]
    fn a_panic_in_a_request_does_the_same() {
        struct Panicking;
        impl Requester for Panicking {
            fn is_gone(&self) -> bool {
                panic!("a fault in a request")
            }
        }
        let (engine, _home) = busy_engine();
        let error = engine.handle(&Request::Stop { id: None }.into(), &Panicking).unwrap_err();
        assert_eq!(error.code, ErrorCode::Server);
        assert_lost_to_a_panic(&engine);
    }
}
