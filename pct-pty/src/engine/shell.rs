//! The shell's process, its hooks, and what it takes to bring it back.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use pct_core::marks::{Nonce, Scanner};
use pct_core::shell::{Dialect, HookSettings, Launch, ShellReport, Variable};
use pct_core::wire::Heritage;
use pct_core::{Error, ErrorCode, SessionName, limits, screen};

use crate::options::{Blueprint, Role};
use crate::places::storage_error;
use crate::store::Folder;
use crate::sys::{self, Child, Fallback, Pid, Pipes, ProcessTree, Program, Pty, StoppedJob, TerminalModes};

/// These describe the terminal that the caller was in, and not the session's.
const CALLERS_TERMINAL: [&str; 9] = [
    "COLUMNS",
    "LINES",
    "TMUX",
    "TMUX_PANE",
    "STY",
    "TERMCAP",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "TERM_SESSION_ID",
];

pub(super) struct Shell {
    pub blueprint: Blueprint,
    nonce: Nonce,
    /// Where marks are printed: how many shells have been given hooks.
    printed: Option<u32>,
    pub pipes: Arc<Pipes>,
    /// The exported variables after the last finished command. They are never written to disk.
    pub variables: Vec<(OsString, OsString)>,
    /// The shell's last report.
    pub report: ShellReport,
    /// The identity of the program that loaded the hooks, once it has.
    pub hooked_image: Option<u64>,
    /// Whether the shell died since the last command ended.
    pub restarted: bool,
    pub last_code: i32,
    /// Whether its line editor has the trigger key bound.
    pub has_trigger_key: bool,
    /// Whether it has just asked to be held until its piped output has arrived.
    pub awaits_drain: bool,
    /// Why its hooks cannot work, if they have said so.
    pub fault: Option<String>,
    /// Why a command could not be run, until that is recorded.
    pub failure: Option<String>,
    /// The code of a shell that has ended, from the thread that waits for it to the pump.
    pub exit: Arc<Mutex<Option<i32>>>,
    pub child: Option<Child>,
    /// The shell that runs now, and its kind. After an `exec` they are not the blueprint's.
    pub program: String,
    dialect: Option<Dialect>,
    /// The arguments that make the shell load the hooks.
    arguments: Vec<String>,
    name: SessionName,
    folder: Folder,
    marker: String,
    pty: Arc<Pty>,
    owns_process: bool,
    cwd: PathBuf,
    /// The terminal's modes for commands.
    modes: Option<TerminalModes>,
    incoming: Vec<u8>,
    last_report: Vec<u8>,
    /// Whether the directory and variables are a shell's own, and so outrank the start-up files.
    has_reported: bool,
}

impl Shell {
    pub(super) fn new(
        name: &SessionName,
        folder: &Folder,
        pty: Arc<Pty>,
        blueprint: Blueprint,
        variables: Vec<(OsString, OsString)>,
        owns_process: bool,
    ) -> Result<Self, Error> {
        let pipes = Pipes::create(folder.path()).map(Arc::new).map_err(storage_error(folder.path()))?;
        Ok(Self {
            nonce: new_nonce()?,
            printed: Fallback::Marks.is_on().then_some(0),
            report: ShellReport::default(),
            hooked_image: None,
            restarted: false,
            last_code: 0,
            has_trigger_key: false,
            awaits_drain: false,
            fault: None,
            failure: None,
            exit: Arc::default(),
            child: None,
            program: String::new(),
            dialect: None,
            arguments: Vec::new(),
            name: name.clone(),
            folder: folder.clone(),
            marker: folder.marker(),
            cwd: blueprint.dir.clone().into(),
            modes: pty.modes(),
            incoming: Vec::new(),
            last_report: Vec::new(),
            has_reported: blueprint.is_heir,
            blueprint,
            pipes,
            variables,
            pty,
            owns_process,
        })
    }

    /// Starts the shell, with the directory and variables of the last finished command.
    pub(super) fn spawn(&mut self) -> Result<(), Error> {
        let program = self.prepare().map_err(storage_error(self.folder.path()))?;
        let failed = |cause: io::Error| {
            let message = format!("cannot start {}: {cause}", program.path.display());
            Error::new(ErrorCode::Shell, message, "choose another shell with --shell PATH")
        };
        self.modes.iter().for_each(|modes| self.pty.set_modes(modes));
        let child = self.child.insert(self.pty.spawn(&program).map_err(failed)?);
        let (wait, exit, pty) = (child.waiter(self.owns_process), Arc::clone(&self.exit), Arc::clone(&self.pty));
        let waiter = std::thread::Builder::new().name("pct-wait".into()).spawn(move || {
            let code = wait();
            *exit.lock() = Some(code);
            pty.wake();
        });
        waiter.map(drop).map_err(failed)
    }

    fn prepare(&mut self) -> io::Result<Program> {
        self.program = self.blueprint.program.to_string_lossy().into_owned();
        let dir = self.cwd.ancestors().find(|dir| dir.is_dir()).unwrap_or(&self.cwd).to_owned();
        let mut variables = self.variables.clone();
        variables.retain(|(name, _)| !CALLERS_TERMINAL.iter().any(|stale| name == stale));
        let mut set = |name: &str, value: &OsStr| {
            variables.retain(|(old, _)| old != name);
            variables.push((name.into(), value.into()));
        };
        set("TERM", screen::TERM.as_ref());
        set("PWD", dir.as_ref());
        set("PCT_SESSION", self.name.as_str().as_ref());
        set(sys::MARKER_VARIABLE, self.marker.as_ref());
        let (arguments, overrides) = match self.blueprint.role.clone() {
            Role::Program(arguments) => (arguments, Vec::new()),
            Role::Shell(dialect) => {
                let launch = self.install_hooks(dialect)?;
                self.arguments.clone_from(&launch.arguments);
                (launch.arguments.into_iter().map(Into::into).collect(), launch.variables)
            }
        };
        if let Some(dialect) = self.dialect.filter(|_| self.has_reported) {
            let texts = variables.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()));
            let script = dialect.restore(&dir.to_string_lossy(), texts);
            variables.push((Dialect::RESTORE_VARIABLE.into(), script.into()));
        }
        for (name, value) in overrides {
            if let Some((users, _)) = variables.iter_mut().find(|(old, _)| old == name) {
                *users = format!("{}{name}", Dialect::USERS_VALUE_PREFIX).into();
            }
            variables.push((name.into(), value.into()));
        }
        Ok(Program { path: self.blueprint.program.clone().into(), arguments, variables, dir })
    }

    /// Writes the hooks for a shell that is about to load them, and clears what an earlier one left.
    pub(super) fn install_hooks(&mut self, dialect: Dialect) -> io::Result<Launch> {
        let text =
            |path: &Path| path.to_str().map(str::to_owned).ok_or_else(|| io::Error::other("its path is not UTF-8"));
        let [folder, request] = [text(self.folder.path())?, text(&self.folder.join(REQUEST))?];
        let [report, release] = [text(self.pipes.report_path())?, text(self.pipes.release_path())?];
        self.printed = self.printed.map(|shells| shells + 1);
        let launch = dialect.launch(&HookSettings {
            nonce: self.nonce,
            folder: &folder,
            request: &request,
            report: &report,
            release: &release,
            startup_files: self.blueprint.startup_files,
            login: sys::LOGIN_SHELLS,
            printed: self.printed,
        });
        for (name, content) in &launch.files {
            // Writing only what differs lets a shell restart on a full disk.
            if !std::fs::read(self.folder.join(name)).is_ok_and(|old| old == content.as_bytes()) {
                self.folder.replace(name, content.as_bytes())?;
            }
        }
        self.dialect = Some(dialect);
        self.hooked_image = None;
        self.has_trigger_key = false;
        self.fault = None;
        self.last_report.clear();
        self.incoming.clear();
        self.pipes.withdraw_release();
        self.write_request(dialect.no_request())?;
        Ok(launch)
    }

    /// Overwrites the request in place. The file is never empty, so a short command fits even on a full disk. It is
    /// not kept open, which would stop cmd.exe from reading it.
    pub(super) fn write_request(&self, text: &str) -> io::Result<()> {
        let mut file = sys::private_file().write(true).create(true).truncate(false).open(self.folder.join(REQUEST))?;
        file.write_all(text.as_bytes())?;
        file.set_len(text.len() as u64)
    }

    pub(super) fn are_channels_intact(&self) -> bool {
        self.pipes.is_intact()
    }

    pub(super) fn reopen_channels(&mut self) -> io::Result<()> {
        self.pipes = Arc::new(Pipes::create(self.folder.path())?);
        self.pty.wake();
        Ok(())
    }

    /// Reads what the hooks have written. Returns whether it must be applied now, since no mark may follow.
    pub(super) fn collect_reports(&mut self) -> bool {
        self.pipes.read_reports(|bytes| {
            if self.incoming.len() + bytes.len() > limits::REPORT {
                self.incoming.clear();
            }
            self.incoming.extend_from_slice(bytes);
        });
        ShellReport::may_be_urgent(&self.incoming)
    }

    /// Takes in the reports that have arrived. Returns whether they said anything new.
    pub(super) fn apply_reports(&mut self) -> bool {
        let complete: Vec<u8> = self.incoming.drain(..ShellReport::complete_length(&self.incoming)).collect();
        if complete.is_empty() || complete == self.last_report {
            return false;
        }
        let (mut report, extras) = ShellReport::parse_with_extras(&complete);
        self.awaits_drain = extras.awaits_drain;
        self.has_trigger_key = extras.has_trigger_key.unwrap_or(self.has_trigger_key);
        self.fault = extras.fault.or(self.fault.take());
        let Some(cwd) = report.cwd.take() else { return false };
        self.has_reported = true;
        // The same bytes again say nothing new, unless they hold a request.
        self.last_report = if extras.awaits_drain { Vec::new() } else { complete };
        if !cwd.is_empty() {
            self.cwd = sys::os_string(cwd).into();
        }
        if let Some(variables) = report.variables.take() {
            self.update_variables(variables);
        }
        self.report = report;
        true
    }

    /// Replaces the variables with those that were reported, but for the ones that the shell passes on unseen.
    fn update_variables(&mut self, reported: Vec<Variable>) {
        let reported = reported.into_iter().map(|(name, value)| (sys::os_string(name), sys::os_string(value)));
        for (name, value) in std::mem::replace(&mut self.variables, reported.collect()) {
            let is_hidden = self.dialect.is_some_and(|dialect| dialect.hides_variable(&name.to_string_lossy()));
            if is_hidden && self.variables.iter().all(|(known, _)| *known != name) {
                self.variables.push((name, value));
            }
        }
    }

    /// Puts the terminal's modes back, unless `may_change` and a command could run with the new ones.
    pub(super) fn settle_modes(&mut self, may_change: bool) {
        match may_change.then(|| self.pty.modes()).flatten().filter(TerminalModes::is_usable) {
            Some(modes) => self.modes = Some(modes),
            None => self.modes.iter().for_each(|modes| self.pty.set_modes(modes)),
        }
    }

    /// Whether the shell has run `exec`. Before its first prompt only its arguments can tell.
    pub(super) fn is_replaced(&self) -> bool {
        self.pid().and_then(sys::image).is_some_and(|image| match self.hooked_image {
            Some(own) => own != image.identity,
            None => !image.arguments.is_empty() && !image.arguments.ends_with(&self.arguments),
        })
    }

    /// Notes that the program which runs now is the one with the hooks.
    pub(super) fn note_hooked(&mut self) {
        self.hooked_image = self.pid().and_then(sys::image).map(|image| image.identity);
    }

    /// The interactive shell that has taken the place of the hooked one, if one has.
    pub(super) fn replacement(&self) -> Option<(String, Dialect)> {
        let image = sys::image(self.pid().filter(|_| self.is_replaced())?)?;
        let is_busybox = image.arguments.first()?.ends_with("busybox");
        let (program, arguments) = image.arguments.get(usize::from(is_busybox)..)?.split_first()?;
        let dialect = Dialect::of_program(program).filter(|_| arguments.iter().all(|word| word.starts_with('-')))?;
        Some((program.clone(), dialect))
    }

    /// Whether `pid` is a background job of the shell. One that has ended already can only be told by its id being
    /// among the very newest, and newer than `pid_before`.
    pub(super) fn is_job(&self, pid: Pid, pid_before: Option<Pid>) -> bool {
        const RECENT_PIDS: u32 = 256;
        if self.pid().is_some_and(|shell| self.pty.is_background_job(shell, pid)) {
            return true;
        }
        let is_recent = |newest: Pid| pid <= newest && newest.0 - pid.0 < RECENT_PIDS;
        let has_ended = || sys::image(pid).is_none_or(|image| image.arguments.is_empty());
        pid_before.is_some_and(|before| pid > before) && self.newest_pid().is_some_and(is_recent) && has_ended()
    }

    pub(super) fn newest_pid(&self) -> Option<Pid> {
        self.pty.newest_pid()
    }

    pub(super) fn stopped_jobs(&self) -> Vec<StoppedJob> {
        self.pid().map(|shell| self.pty.stopped_jobs(shell)).unwrap_or_default()
    }

    /// Whether the terminal repaints its screen, so that marks are printed as text.
    pub(super) fn prints_marks(&self) -> bool {
        self.printed.is_some()
    }

    pub(super) fn scanner(&self) -> Scanner {
        if self.prints_marks() { Scanner::printed(self.nonce) } else { Scanner::new(self.nonce) }
    }

    pub(super) fn dialect(&self) -> Option<Dialect> {
        self.dialect
    }

    pub(super) fn pid(&self) -> Option<Pid> {
        self.child.as_ref().map(Child::pid)
    }

    pub(super) fn cwd(&self) -> String {
        self.cwd.to_string_lossy().into_owned()
    }

    pub(super) fn family(&self) -> ProcessTree {
        ProcessTree { marker: self.marker.clone(), shell: self.pid(), includes_own_descendants: self.owns_process }
    }

    pub(super) fn heritage(&self) -> Heritage {
        Heritage {
            shell: self.blueprint.program.clone(),
            startup_files: self.blueprint.startup_files,
            size: self.blueprint.size,
            cwd: self.cwd.clone().into(),
            variables: self.variables.clone(),
        }
    }
}

pub(super) fn new_nonce() -> Result<Nonce, Error> {
    getrandom::u64().map(Nonce).map_err(|cause| {
        Error::new(ErrorCode::Server, format!("the system gives no random numbers: {cause}"), "check its sandbox")
    })
}

const REQUEST: &str = "request";
