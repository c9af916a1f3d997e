//! The same calls for async code.

use pct_core::command::CommandId;
use pct_core::screen::Snapshot;
use pct_core::{Error, JobName, Size};
use tokio::sync::mpsc;

use super::{Event, Follow, History, Input, Job, JobCommand, Log, Outcome, Run, Status, Terminal, Wait};
use crate::cancel::{Cancel, cancelled};
use crate::store::SessionEvent;

/// A [`Terminal`] whose calls run on tokio's blocking threads. Dropping a future ends its wait, and never the command.
///
/// ```no_run
/// # async fn example() -> Result<(), pct_pty::Error> {
/// let session = pct_pty::Session::open()?;
/// let result = session.to_async().run("echo hello").await?;
/// assert_eq!(result.output, "hello\n");
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct AsyncTerminal(pub(super) Terminal);

impl AsyncTerminal {
    /// See [`Terminal::run`].
    pub async fn run(&self, command: impl Into<Run>) -> Result<Outcome, Error> {
        self.run_with(command, &Wait::new()).await
    }

    /// See [`Terminal::run_with`].
    pub async fn run_with(&self, command: impl Into<Run>, wait: &Wait) -> Result<Outcome, Error> {
        let command = command.into();
        let (wait, _guard) = CancelOnDrop::guard(wait);
        self.call(move |terminal| terminal.run_with(command, &wait)).await
    }

    /// See [`Terminal::stream`].
    pub async fn stream(&self, command: impl Into<Run>, wait: &Wait) -> Result<AsyncFollow, Error> {
        let command = command.into();
        let (wait, guard) = CancelOnDrop::guard(wait);
        let follow = self.call(move |terminal| terminal.stream(command, &wait)).await?;
        Ok(AsyncFollow::new(follow, guard))
    }

    /// See [`Terminal::send`]. Dropping the future withdraws a command that still waits for its turn.
    pub async fn send(&self, command: impl Into<Run>) -> Result<CommandId, Error> {
        let command = command.into();
        let guard = CancelOnDrop(Cancel::new());
        let cancel = guard.0.clone();
        self.call(move |terminal| terminal.send_unless_cancelled(command, Some(&cancel))).await
    }

    /// See [`Terminal::wait`].
    pub async fn wait(&self, id: impl Into<Option<CommandId>>, wait: &Wait) -> Result<Outcome, Error> {
        let id = id.into();
        let (wait, _guard) = CancelOnDrop::guard(wait);
        self.call(move |terminal| terminal.wait(id, &wait)).await
    }

    /// See [`Terminal::follow`].
    pub async fn follow(&self, id: impl Into<Option<CommandId>>, wait: &Wait) -> Result<AsyncFollow, Error> {
        let id = id.into();
        let (wait, guard) = CancelOnDrop::guard(wait);
        let follow = self.call(move |terminal| terminal.follow(id, &wait)).await?;
        Ok(AsyncFollow::new(follow, guard))
    }

    /// See [`Terminal::input`].
    pub async fn input(&self, input: &Input, wait: &Wait) -> Result<Outcome, Error> {
        let input = input.clone();
        let (wait, _guard) = CancelOnDrop::guard(wait);
        self.call(move |terminal| terminal.input(&input, &wait)).await
    }

    /// See [`Terminal::stop`].
    pub async fn stop(&self, id: impl Into<Option<CommandId>>) -> Result<CommandId, Error> {
        let id = id.into();
        self.call(move |terminal| terminal.stop(id)).await
    }

    /// See [`Terminal::stop_background`].
    pub async fn stop_background(&self) -> Result<usize, Error> {
        self.call(Terminal::stop_background).await
    }

    /// See [`Terminal::job`].
    pub async fn job(&self, name: &JobName) -> Result<Self, Error> {
        let name = name.clone();
        self.call(move |terminal| terminal.job(&name).map(Self)).await
    }

    /// See [`Terminal::jobs`].
    pub async fn jobs(&self) -> Result<Vec<Job>, Error> {
        self.call(Terminal::jobs).await
    }

    /// See [`Terminal::job_command`].
    pub async fn job_command(&self, name: &JobName) -> Result<JobCommand, Error> {
        let name = name.clone();
        self.call(move |terminal| terminal.job_command(&name)).await
    }

    /// See [`Terminal::restart_job`].
    pub async fn restart_job(&self, name: &JobName, wait: &Wait) -> Result<Outcome, Error> {
        let name = name.clone();
        let (wait, _guard) = CancelOnDrop::guard(wait);
        self.call(move |terminal| terminal.restart_job(&name, &wait)).await
    }

    /// See [`Terminal::ports`].
    pub async fn ports(&self) -> Result<Vec<u16>, Error> {
        self.call(Terminal::ports).await
    }

    /// See [`Terminal::log`].
    pub async fn log(&self, log: &Log) -> Result<Outcome, Error> {
        let guard = CancelOnDrop(Cancel::new());
        let log = log.clone().cancel(&guard.0);
        self.call(move |terminal| terminal.log(&log)).await
    }

    /// See [`Terminal::history`].
    pub async fn history(&self, redact: bool) -> Result<History, Error> {
        self.call(move |terminal| terminal.history(redact)).await
    }

    /// See [`Terminal::events`].
    pub async fn events(&self, after: u64) -> Result<Vec<SessionEvent>, Error> {
        self.call(move |terminal| terminal.events(after)).await
    }

    /// See [`Terminal::status`].
    pub async fn status(&self) -> Result<Status, Error> {
        self.call(Terminal::status).await
    }

    /// See [`Terminal::screen`].
    pub async fn screen(&self) -> Result<Snapshot, Error> {
        self.call(Terminal::screen).await
    }

    /// See [`Terminal::scrollback`].
    pub async fn scrollback(&self, rows: usize) -> Result<Snapshot, Error> {
        self.call(move |terminal| terminal.scrollback(rows)).await
    }

    /// See [`Terminal::resize`].
    pub async fn resize(&self, size: Size) -> Result<(), Error> {
        self.call(move |terminal| terminal.resize(size)).await
    }

    async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Terminal) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let terminal = self.0.clone();
        blocking(move || work(&terminal)).await
    }
}

/// Does `work` on one of tokio's blocking threads.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let runtime = tokio::runtime::Handle::try_current().map_err(|_| {
        Error::usage("there is no tokio runtime here", "await this inside one, or use the blocking calls")
    })?;
    runtime.spawn_blocking(work).await.map_err(|_| cancelled())?
}

/// A [`Follow`] for async code.
#[derive(Debug)]
pub struct AsyncFollow {
    events: mpsc::Receiver<Result<Event, Error>>,
    _guard: CancelOnDrop,
}

impl AsyncFollow {
    fn new(follow: Follow, guard: CancelOnDrop) -> Self {
        let (sender, events) = mpsc::channel(2);
        tokio::task::spawn_blocking(move || {
            for event in follow {
                if sender.blocking_send(event).is_err() {
                    // The `AsyncFollow` was dropped.
                    break;
                }
            }
        });
        Self { events, _guard: guard }
    }

    /// The next event, or none after the last.
    pub async fn next(&mut self) -> Option<Result<Event, Error>> {
        self.events.recv().await
    }
}

#[derive(Debug)]
pub(super) struct CancelOnDrop(pub Cancel);

impl CancelOnDrop {
    /// A wait like `wait` that also ends when the guard is dropped.
    pub(super) fn guard(wait: &Wait) -> (Wait, Self) {
        let cancel = wait.cancel.as_ref().map_or_else(Cancel::new, Cancel::child);
        (wait.clone().cancel(&cancel), Self(cancel))
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
