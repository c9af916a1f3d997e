//! A handle on a background session.

use std::ops::Deref;
use std::time::{Duration, Instant};

use pct_core::shell::Dialect;
use pct_core::wire::Request;
use pct_core::{Error, ErrorCode};

use super::{Selector, Sessions};
use crate::options::Options;
use crate::store::{self, Meta};
use crate::sys::{self, ProcessTree};
use crate::terminal::Terminal;

/// A session that lives in a server process of its own. Dropping this leaves it running.
///
/// Once the session has ended, its results and logs can still be read.
///
/// ```no_run
/// let client = pct_pty::Client::start()?;
/// let result = client.run("cargo test")?;
/// println!("{:?}: {}", result.exit_code, result.output);
/// # Ok::<(), pct_pty::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Client {
    pub(super) terminal: Terminal,
    pub(super) sessions: Sessions,
    pub(super) is_new: bool,
    pub(super) notice: Option<String>,
}

impl Client {
    /// The session of the current project, which is started with the `pct` in `PATH` if it is missing.
    /// [`Sessions`] has all the other choices.
    pub fn start() -> Result<Self, Error> {
        Sessions::from_env()?.start(&Selector::here(), &Options::new())
    }

    /// Whether the call that returned this started the session.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// What to tell the user once about a new session: that their own shell could not be used.
    pub fn notice(&self) -> Option<&str> {
        self.notice.as_deref()
    }

    /// Whether this process was started from inside the session.
    pub fn is_own_session(&self) -> bool {
        std::env::var_os(sys::MARKER_VARIABLE).is_some_and(|marker| marker == self.folder().marker().as_str())
    }

    /// A private folder in which a front end may keep files about the session. They are removed with its logs.
    pub fn files_dir(&self) -> std::path::PathBuf {
        self.folder().join("front")
    }

    /// The syntax of the session's shell.
    pub fn dialect(&self) -> Result<Dialect, Error> {
        Ok(Dialect::of_program(&self.wire_status(false)?.shell).unwrap_or(Dialect::Bash))
    }

    /// Starts another session with the shell, directory and exported variables of this one's last finished command.
    /// Only the limits are taken from `options`.
    pub fn fork(&self, options: &Options) -> Result<Self, Error> {
        let options = options.clone().inherit(self.heritage()?);
        let meta = Meta::read(self.folder()).unwrap_or_default();
        self.sessions.start_fork(self.name(), meta, &options)
    }

    /// Ends the session and every process that it started, also if its server died earlier. Its logs stay.
    /// Returns `false` if it had been ended before.
    pub fn kill(&self) -> Result<bool, Error> {
        const EXIT_PATIENCE: Duration = Duration::from_secs(5);
        let killed_at = store::now();
        let folder = self.folder();
        folder.check_format()?;
        let was_open = Meta::read(folder).is_none_or(|meta| meta.ended_at.is_none());
        match self.call(Request::Kill {}, None) {
            Err(error) if error.code != ErrorCode::NoSession => return Err(error),
            _ => {}
        }
        let began = Instant::now();
        // A caller may have started the session again already, and that one is not ours to end.
        let is_successor =
            || Meta::read(folder).is_some_and(|meta| meta.ended_at.is_none() && meta.started_at >= killed_at);
        while folder.is_claimed() && !is_successor() && began.elapsed() < EXIT_PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
        let _registry = self.sessions.lock()?;
        let meta = Meta::read(folder);
        if folder.path().exists() && !folder.is_claimed() && meta.as_ref().is_none_or(|meta| meta.ended_at.is_none()) {
            let _ = meta.map(|meta| Meta { ended_at: Some(killed_at), ..meta }.write(folder));
            sys::end_process_tree(&ProcessTree {
                marker: folder.marker(),
                shell: None,
                includes_own_descendants: false,
            });
        }
        Ok(was_open)
    }
}

impl Deref for Client {
    type Target = Terminal;

    fn deref(&self) -> &Terminal {
        &self.terminal
    }
}
