//! The heart of a session: one terminal, its shell and its records. A background server and an in-process
//! [`Session`](crate::Session) both answer requests through it.
//!
//! One thread, the pump, reads the terminal. Each request runs on its caller's thread. All share one lock, which is
//! never held while waiting.

mod actions;
mod asking;
mod capture;
mod drain;
mod input;
mod inside;
mod ledger;
mod notes;
mod person;
mod pump;
mod repainted;
mod shell;
mod stalls;
mod state_file;
mod stop;
mod submit;
mod upkeep;
mod viewers;
mod watch;

use std::collections::VecDeque;
use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use pct_core::command::{CommandId, Lifecycle, Position, Timestamp};
use pct_core::wire::{Found, Request, Response, Status, Viewing};
use pct_core::{Error, ErrorCode, SessionName, redact};

use self::actions::Handover;
use self::asking::Asking;
use self::capture::Capture;
use self::drain::Drain;
use self::input::Keyboard;
use self::inside::Inside;
use self::ledger::Ledger;
use self::notes::Notes;
use self::person::Person;
use self::shell::Shell;
use self::state_file::StateFile;
use self::submit::Scope;
use self::viewers::Viewers;
use crate::message::{Answer, Call, LaterRequest, LaterResponse};
use crate::options::Blueprint;
use crate::places::storage_error;
use crate::store::{self, Archive, Folder, Lock, Meta};
use crate::sys::Pty;

/// Long enough for a server that is on its way out, or a caller that is only looking, to let go.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

/// What a session is made from.
pub(crate) struct Setup {
    pub name: SessionName,
    pub folder: Folder,
    pub project_dir: String,
    pub kind: String,
    pub blueprint: Blueprint,
    pub variables: Vec<(OsString, OsString)>,
    /// Whether this process exists for the session alone, and has adopted its orphans.
    pub owns_process: bool,
}

/// Whoever made a request.
pub(crate) trait Caller {
    /// Whether nobody waits for the answer any more.
    fn is_gone(&self) -> bool;
}

pub(crate) struct Engine {
    pty: Arc<Pty>,
    state: Mutex<State>,
    /// Signals new output and every change to a command.
    changed: Condvar,
    /// Signals only that the session has ended.
    closed: Condvar,
    /// How often the pump has been asked to catch up with the terminal.
    syncs_asked: AtomicU64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Open,
    Closing,
    Closed,
}

struct State {
    name: SessionName,
    folder: Folder,
    lock: Lock,
    meta: Meta,
    life: Life,
    lifecycle: Lifecycle,
    shell: Shell,
    capture: Capture,
    ledger: Ledger,
    keyboard: Keyboard,
    asking: Asking,
    viewers: Viewers,
    person: Person,
    handover: Handover,
    inside: Inside,
    drain: Option<Drain>,
    notes: Notes,
    state_file: Arc<StateFile>,
    /// The command that `stop` last sent a signal to.
    stopped: Option<CommandId>,
    /// Where the output of the shell's start-up begins.
    startup_output: Position,
    /// The tickets of the callers that wait for their turn.
    queue: VecDeque<u64>,
    syncs_done: u64,
    active_at: Timestamp,
}

type Guard<'a> = MutexGuard<'a, State>;

impl Engine {
    /// Takes over the session's folder, and starts its shell.
    pub(crate) fn start(setup: Setup) -> Result<Arc<Self>, Error> {
        let Setup { name, folder, project_dir, kind, blueprint, variables, owns_process } = setup;
        let lock = folder.claim(LOCK_PATIENCE)?;
        let archive = Archive::open(&folder);
        let pty = Pty::open(blueprint.size).map(Arc::new).map_err(|cause| {
            Error::new(
                ErrorCode::Shell,
                format!("cannot open a terminal: {cause}"),
                "end sessions that you do not need",
            )
        })?;
        let meta = Meta {
            project_dir,
            kind,
            shell: blueprint.program.to_string_lossy().into_owned(),
            startup_files: blueprint.startup_files,
            dir: blueprint.dir.to_string_lossy().into_owned(),
            started_at: store::now(),
            ended_at: None,
            state_file: archive.meta.state_file && archive.has_crashed(),
        };
        let follows_crash = archive.has_crashed();
        let capture = Capture::open(&folder, &archive, &blueprint);
        let mut state = State {
            startup_output: capture.position(),
            handover: Handover::new(),
            drain: None,
            notes: Notes::default(),
            state_file: Arc::default(),
            stopped: None,
            inside: Inside::new(shell::new_nonce()?),
            ledger: Ledger::open(&folder, &archive),
            shell: Shell::new(&name, &folder, Arc::clone(&pty), blueprint, variables, owns_process)?,
            keyboard: Keyboard::new(Arc::clone(&pty)),
            lifecycle: Lifecycle::default(),
            asking: Asking::new(),
            viewers: Viewers::new(meta.started_at),
            person: Person::default(),
            queue: VecDeque::new(),
            syncs_done: 0,
            active_at: meta.started_at,
            life: Life::Open,
            capture,
            name,
            folder,
            lock,
            meta,
        };
        state.shell.restarted = follows_crash;
        for note in std::mem::take(&mut state.shell.blueprint.notes) {
            state.notes.add(&note);
        }
        state.learn_secrets();
        state.meta.write(&state.folder).map_err(storage_error(state.folder.path()))?;
        state.shell.spawn()?;
        state.begin_program();
        let (changed, closed) = (Condvar::new(), Condvar::new());
        let engine = Arc::new(Self { pty, state: Mutex::new(state), changed, closed, syncs_asked: AtomicU64::new(0) });
        let pump = Arc::clone(&engine);
        std::thread::Builder::new().name("pct-pump".into()).spawn(move || pump.supervise(Self::pump)).map_err(
            |cause| {
                Error::new(
                    ErrorCode::Server,
                    format!("cannot start a thread: {cause}"),
                    "end processes that you do not need",
                )
            },
        )?;
        Ok(engine)
    }

    /// Answers a request. It may wait as long as the request says.
    pub(crate) fn handle(&self, call: &Call, caller: &dyn Caller) -> Result<Answer, Error> {
        let mut state = self.state.lock();
        // A caller that has given up, as on a server that was stopped, was told that nothing happened.
        if call.has_effect() && caller.is_gone() {
            return Err(crate::cancel::cancelled());
        }
        let mut response = match call {
            Call::First(request) => self.respond(&mut state, request, caller)?,
            Call::Later(LaterRequest::SubmitToSubshell(submit)) => {
                state.repair();
                let id = self.submit(&mut state, submit, Scope::Subshell, caller)?;
                state.found(id)?
            }
            Call::Later(LaterRequest::Notes { id }) => {
                let notes = if state.lifecycle.current() == Some(*id) { state.notes_so_far() } else { Vec::new() };
                return Ok(Answer::Later(LaterResponse::Notes(notes)));
            }
        };
        let state_file = Arc::clone(&state.state_file);
        drop(state);
        state_file.hold_back(&mut response);
        Ok(Answer::First(response))
    }

    fn respond(&self, state: &mut Guard<'_>, request: &Request, caller: &dyn Caller) -> Result<Response, Error> {
        // A reader that misses a file asks for the status. Repairing here too would fight an `rm -r` that is under way.
        if !matches!(request, Request::Watch(_) | Request::Viewing(Viewing::Next { .. })) {
            state.repair();
        }
        let id = match request {
            Request::Submit(submit) => self.submit(state, submit, Scope::Shell, caller)?,
            Request::Find { id } => self.find(state, *id)?,
            Request::Stop { id } => self.stop(state, *id)?,
            Request::Input { id, strokes } => return self.input(state, *id, strokes, caller),
            Request::Watch(watch) => return self.watch(state, watch, caller).map(Response::Progress),
            Request::Status { jobs } => return Ok(Response::Status(Box::new(self.status(state, *jobs)))),
            Request::Screen { redact } => return Ok(self.screen(state, *redact)),
            Request::Heritage {} => return Ok(Response::Heritage(state.shell.heritage())),
            Request::Resize { size } => {
                state.shell.blueprint.size = *size;
                self.fit(state);
                return Ok(Response::Done {});
            }
            Request::Viewing(request) => return self.serve_viewer(state, request),
            Request::Retire { idle_ms } => return self.retire(state, *idle_ms).map(|()| Response::Done {}),
            Request::Kill {} => {
                self.end(state);
                return Ok(Response::Done {});
            }
        };
        state.found(id)
    }

    fn find(&self, state: &mut Guard<'_>, id: Option<CommandId>) -> Result<CommandId, Error> {
        let id = id.or(state.latest()).ok_or_else(|| store::no_command(None))?;
        if state.lifecycle.current() == Some(id) {
            self.look(state);
        }
        Ok(id)
    }

    fn status(&self, state: &mut Guard<'_>, jobs: bool) -> Status {
        Status {
            asking: self.seems_to_ask(state),
            has_jobs: jobs && crate::sys::has_jobs(&state.shell.family()),
            server_pid: Some(std::process::id()),
            shell_pid: state.shell.pid().map(|pid| pid.0),
            shell: state.shell.program.clone(),
            cwd: state.shell.cwd(),
            size: state.capture.screen.size(),
            latest: state.latest().and_then(|id| state.ledger.find(id).ok()).map(|record| record.into_owned()),
            viewers: state.viewers.count(),
            active_at: state.active_at,
            journal: state.capture.position(),
            secrets: state.capture.masks.values(),
        }
    }

    fn screen(&self, state: &mut Guard<'_>, redact: bool) -> Response {
        self.sync(state);
        let mut snapshot = state.capture.screen.snapshot();
        if redact {
            mask(&mut snapshot, state.capture.masks.known());
        }
        Response::Screen(snapshot)
    }

    /// Waits until `is_over`, for `patience` at most. Returns whether it is.
    fn wait_until(&self, state: &mut Guard<'_>, patience: Duration, is_over: impl Fn(&State) -> bool) -> bool {
        let deadline = Instant::now() + patience;
        while !is_over(state) && !self.changed.wait_until(state, deadline).timed_out() {}
        is_over(state)
    }
}

impl State {
    /// The current command, else the one that ended last.
    fn latest(&self) -> Option<CommandId> {
        self.lifecycle.current().or(self.ledger.latest())
    }

    fn found(&self, id: CommandId) -> Result<Response, Error> {
        let record = self.ledger.find(id)?.into_owned();
        Ok(Response::Found(Box::new(Found {
            record,
            journal: self.capture.position(),
            prompt: self.asking.prompt.clone().filter(|_| self.lifecycle.current() == Some(id)),
            secrets: self.capture.masks.values(),
        })))
    }

    /// The running command, if `wanted` allows it.
    fn target(&self, wanted: Option<CommandId>) -> Result<CommandId, Error> {
        match (self.lifecycle.current(), wanted) {
            (Some(current), Some(wanted)) if current != wanted => Err(Error::new(
                ErrorCode::Idle,
                format!("command {wanted} is not running; command {current} is"),
                format!("`pct wait {wanted}` shows how it ended"),
            )),
            (Some(current), _) => Ok(current),
            (None, _) => Err(Error::new(
                ErrorCode::Idle,
                format!("no command is running in {}", self.name),
                "`pct run COMMAND` starts one, and `pct log` shows the last",
            )),
        }
    }
}

/// Replaces the secrets on a screen.
pub(crate) fn mask(snapshot: &mut pct_core::screen::Snapshot, secrets: &redact::Secrets) {
    snapshot.mask(|text| {
        redact::find(text, secrets)
            .into_iter()
            .map(|found| (found.range, format!("[redacted:{}]", found.kind)))
            .collect()
    });
}
