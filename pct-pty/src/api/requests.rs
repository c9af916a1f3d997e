//! What to run, what to type, and how long to wait.

use std::path::PathBuf;
use std::time::Duration;

use pct_core::command::{CommandId, Cursor};
use pct_core::keys::Key;
use pct_core::wire::{Request, Stroke, Submit};
use pct_core::{Error, limits};

use super::until::Until;
use super::{Grant, Pipes};
use crate::cancel::Cancel;
use crate::message::{AnyRequest, LaterRequest};
use crate::spec::existing_dir;

/// Shell text to run. A `&str` or `String` converts into one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Run {
    submit: Submit,
    cwd: Option<PathBuf>,
    queue: bool,
    subshell: bool,
}

impl Run {
    /// Text of any shape, up to 4 MiB.
    pub fn new(command: impl Into<String>) -> Self {
        Self {
            submit: Submit { command: command.into(), ..Submit::default() },
            cwd: None,
            queue: false,
            subshell: false,
        }
    }

    /// A directory for this command only.
    pub fn cwd(mut self, dir: impl Into<PathBuf>) -> Self {
        self.cwd = Some(dir.into());
        self
    }

    /// A label for the command, such as `test`.
    pub fn phase(mut self, phase: impl Into<String>) -> Self {
        self.submit.phase = Some(phase.into());
        self
    }

    /// Records why a permission gate allowed the command. This takes the place of its [`phase`](Self::phase).
    pub fn grant(self, grant: Grant) -> Self {
        self.phase(grant.phase())
    }

    /// In a busy session, waits for its turn. It is withdrawn if that has not come by the wait's timeout.
    pub fn queue(mut self, queue: bool) -> Self {
        self.queue = queue;
        self
    }

    /// Refuses it as busy unless `latest` is still the session's latest command, so that what a
    /// [`Status`](crate::Status) said of the shell, such as its directory, holds when it starts.
    pub fn only_after(mut self, latest: Option<CommandId>) -> Self {
        self.submit.only_after = Some(latest.map_or(0, CommandId::get));
        self
    }

    /// Runs it at the prompt of the shell that the busy command has opened, such as that of `ssh` or `docker exec`.
    /// It gets an id of its own, and afterwards the outer command is the current one again.
    pub fn inside(mut self, inside: bool) -> Self {
        self.submit.inside = inside;
        self
    }

    /// Runs it as a script: its `EXIT` trap fires at its end, and nothing that it does to the shell stays. PowerShell
    /// and cmd refuse this.
    pub fn subshell(mut self, subshell: bool) -> Self {
        self.subshell = subshell;
        self
    }

    /// Whether the session keeps its [`ProjectState`](crate::ProjectState) in `.pct-state.json` in its project, hidden
    /// from git, from this command on.
    pub fn state_file(mut self, keep: bool) -> Self {
        self.submit.state_file = Some(keep);
        self
    }

    /// Refuses what running it would refuse, as far as that needs no session.
    pub fn check(&self) -> Result<(), Error> {
        limits::check_command(&self.submit.command)?;
        if let Some(dir) = &self.cwd {
            existing_dir(dir)?;
        }
        Ok(())
    }

    pub(super) fn into_request(self, timeout: Option<Duration>) -> Result<AnyRequest, Error> {
        let subshell = self.subshell;
        let submit = self.into_submit(timeout)?;
        if subshell {
            return Ok(AnyRequest::Later(LaterRequest::SubmitToSubshell(submit)));
        }
        Ok(Request::Submit(submit).into())
    }

    pub(super) fn into_piped_request(self, pipes: &Pipes, timeout: Option<Duration>) -> Result<AnyRequest, Error> {
        let subshell = self.subshell;
        let submit = self.into_submit(timeout)?;
        Ok(AnyRequest::Later(LaterRequest::SubmitWithPipes { submit, subshell, pipes: pipes.settings }))
    }

    fn into_submit(self, timeout: Option<Duration>) -> Result<Submit, Error> {
        limits::check_command(&self.submit.command)?;
        let mut submit = self.submit;
        if let Some(dir) = &self.cwd {
            let Ok(dir) = existing_dir(dir)?.into_os_string().into_string() else {
                return Err(Error::usage("the directory's path is not UTF-8", "use `cd` in the command"));
            };
            submit.cwd = Some(dir);
        }
        if self.queue {
            submit.queue_ms = Some(timeout.map_or(u64::MAX, milliseconds));
        }
        Ok(submit)
    }
}

impl<T: Into<String>> From<T> for Run {
    fn from(command: T) -> Self {
        Self::new(command)
    }
}

/// How long to wait for a command, and what to make of its output.
///
/// The default waits until it ends or asks for input, masks secrets, and keeps 30,000 characters.
#[derive(Clone, Debug)]
#[must_use]
pub struct Wait {
    pub(super) timeout: Option<Duration>,
    pub(super) since: Option<Cursor>,
    pub(super) max_output: usize,
    pub(super) redact: bool,
    pub(super) questions: bool,
    pub(super) cancel: Option<Cancel>,
    until: Option<String>,
}

impl Default for Wait {
    fn default() -> Self {
        Self {
            timeout: None,
            since: None,
            max_output: 30_000,
            redact: true,
            questions: true,
            cancel: None,
            until: None,
        }
    }
}

impl Wait {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns after this long at the latest. The command is never killed.
    pub fn timeout(mut self, timeout: impl Into<Option<Duration>>) -> Self {
        self.timeout = timeout.into();
        self
    }

    /// Returns once the output matches this regular expression, in which `^` and `$` match at each line.
    pub fn until(mut self, pattern: impl Into<String>) -> Self {
        self.until = Some(pattern.into());
        self
    }

    /// Leaves out the output up to this cursor.
    pub fn since(mut self, cursor: impl Into<Option<Cursor>>) -> Self {
        self.since = cursor.into();
        self
    }

    /// The most characters in an [`Outcome`](crate::Outcome)'s output, or 0 for no limit.
    pub fn max_output(mut self, characters: usize) -> Self {
        self.max_output = characters;
        self
    }

    /// Whether secrets are masked.
    pub fn redact(mut self, redact: bool) -> Self {
        self.redact = redact;
        self
    }

    /// Whether a question ends the wait. Turn it off when somebody else will answer.
    pub fn questions(mut self, end_the_wait: bool) -> Self {
        self.questions = end_the_wait;
        self
    }

    /// Lets another thread end the wait.
    pub fn cancel(mut self, cancel: &Cancel) -> Self {
        self.cancel = Some(cancel.clone());
        self
    }

    /// Refuses a bad pattern before anything is started.
    pub fn check(&self) -> Result<(), Error> {
        self.pattern().map(drop)
    }

    pub(super) fn pattern(&self) -> Result<Option<Until>, Error> {
        self.until.as_deref().map(Until::new).transpose()
    }
}

/// What to type into a running command.
#[derive(Clone, Default)]
#[must_use]
pub struct Input {
    id: Option<CommandId>,
    strokes: Vec<Stroke>,
}

impl Input {
    /// Nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Text, and then Enter.
    pub fn line(text: impl Into<String>) -> Self {
        Self::new().text(text).bytes("\r")
    }

    /// Adds text. Several lines go as one paste to a program that asks for that.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.with(Stroke::Text(text.into()))
    }

    /// Adds a key, sent as the program's modes ask.
    pub fn key(self, key: Key) -> Self {
        self.with(Stroke::Key(key))
    }

    /// Adds bytes from a keyboard, as they are.
    pub fn bytes(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.with(Stroke::Bytes(bytes.into()))
    }

    /// Types only if this is the running command.
    pub fn only_into(mut self, id: impl Into<Option<CommandId>>) -> Self {
        self.id = id.into();
        self
    }

    fn with(mut self, stroke: Stroke) -> Self {
        self.strokes.push(stroke);
        self
    }

    pub(super) fn to_wire(&self) -> Result<Request, Error> {
        let length = self.strokes.iter().map(|stroke| match stroke {
            Stroke::Text(text) => text.len(),
            Stroke::Bytes(bytes) => bytes.len(),
            Stroke::Key(_) => 1,
        });
        limits::check("the input", length.sum(), limits::INPUT, "give the command a file instead")?;
        Ok(Request::Input { id: self.id, strokes: self.strokes.clone() })
    }
}

/// Input may be a password, so it is never shown.
impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Input").field("id", &self.id).finish_non_exhaustive()
    }
}

/// Rounds up, so that a wait is never cut short.
pub(super) fn milliseconds(time: Duration) -> u64 {
    time.as_micros().div_ceil(1000).try_into().unwrap_or(u64::MAX)
}
