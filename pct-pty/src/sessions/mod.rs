//! The background sessions of one user. Their folder is the registry; there is no central server.

mod client;
mod collect;
mod select;
pub(crate) mod ssh_agent;

pub use client::Client;
pub use select::{Selector, Target, project_root};

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pct_core::{Error, ErrorCode, SessionName};

use crate::link::{Link, Remote};
use crate::options::{Options, Resolved};
use crate::places::{Places, make_private, storage_error};
use crate::server::{Connection, Order, launch};
use crate::store::{Archive, Folder, Lock, Meta};
use crate::sys;
use crate::terminal::Terminal;

/// Many first callers take turns, and each may start a server.
const REGISTRY_PATIENCE: Duration = Duration::from_secs(60);

/// Finds, starts and lists background sessions.
#[derive(Clone, Debug)]
pub struct Sessions {
    places: Places,
    server_program: PathBuf,
}

impl Sessions {
    /// The sessions that the `pct` command would see.
    pub fn from_env() -> Result<Self, Error> {
        Places::from_env().map(Self::new)
    }

    /// The sessions in these places.
    pub fn new(places: Places) -> Self {
        Self { places, server_program: "pct".into() }
    }

    /// The executable that serves new sessions: a `pct`, or a program that calls
    /// [`serve_if_asked`](crate::serve_if_asked). The default is the `pct` in `PATH`.
    #[must_use]
    pub fn server_program(self, program: impl Into<PathBuf>) -> Self {
        Self { server_program: program.into(), ..self }
    }

    /// Where the sessions are.
    pub fn places(&self) -> &Places {
        &self.places
    }

    /// The session, alive or ended. It is never started.
    pub fn open(&self, selector: &Selector) -> Result<Client, Error> {
        let (client, is_alive) = self.reach_selected(selector)?;
        let name = client.name();
        if !is_alive && !client.folder().path().exists() {
            let hint = "`pct list` shows the live ones, and `pct run COMMAND` starts one";
            return Err(Error::new(ErrorCode::NoSession, format!("there is no session {name}"), hint));
        }
        Ok(client)
    }

    /// The session, if it is alive.
    pub fn find_live(&self, selector: &Selector) -> Result<Option<Client>, Error> {
        let (client, is_alive) = self.reach_selected(selector)?;
        Ok(is_alive.then_some(client))
    }

    /// The session, which is started as `options` say unless it is alive. One whose server died starts again with its
    /// shell, in its last directory.
    pub fn start(&self, selector: &Selector, options: &Options) -> Result<Client, Error> {
        if let Some(client) = self.find_live(selector)? {
            return Ok(client);
        }
        let _registry = self.lock()?;
        // Another caller may have started it, or taken its name for another project.
        let target = self.resolve(selector)?;
        let (client, is_alive) = self.reach(&target.name)?;
        if is_alive {
            return Ok(client);
        }
        let mut options = options.clone();
        let mut meta = Meta {
            project_dir: target.project_dir.to_string_lossy().into(),
            kind: selector.kind.clone(),
            ..Meta::default()
        };
        let archive = Archive::open(client.folder());
        if archive.has_crashed() {
            let last_dir = PathBuf::from(archive.cwd());
            options.dir = Some(last_dir).filter(|dir| dir.is_dir()).or(options.dir);
            options.shell = options.shell.or(Some(PathBuf::from(&archive.meta.shell)).filter(|shell| shell.exists()));
            options.startup_files &= archive.meta.startup_files;
            meta.project_dir.clone_from(&archive.meta.project_dir);
        }
        options.dir.get_or_insert(target.dir);
        self.launch(target.name, meta, &options)
    }

    /// The live sessions, by name.
    pub fn list(&self) -> Result<Vec<Client>, Error> {
        // The caller holds none of their connections yet, which would be one descriptor for each.
        Ok(self.all()?.into_iter().filter(|client| client.folder().is_claimed()).collect())
    }

    /// Every session that has files, alive or ended, by name.
    pub fn all(&self) -> Result<Vec<Client>, Error> {
        let registry = self.registry();
        let mut names = self.names()?;
        let mut stranded = sys::fallback_sockets(&Folder::marker_prefix(&registry));
        let claimed: std::collections::HashSet<String> = names
            .iter()
            .map(|name| self.folder(name))
            .filter(Folder::is_claimed)
            .map(|folder| folder.marker())
            .collect();
        stranded.retain(|marker| !claimed.contains(marker));
        if !stranded.is_empty() {
            stranded.iter().for_each(|marker| recall(marker));
            names = self.names()?;
        }
        Ok(names.iter().map(|name| self.client(Remote::new(name.clone(), self.folder(name)), name)).collect())
    }

    fn names(&self) -> Result<Vec<SessionName>, Error> {
        self.check_owner()?;
        let entries = fs::read_dir(self.registry()).into_iter().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| SessionName::from_file_name(entry.ok()?.file_name().to_str()?)).collect();
        names.sort();
        Ok(names)
    }

    fn start_fork(&self, parent: &SessionName, meta: Meta, options: &Options) -> Result<Client, Error> {
        let _registry = self.lock()?;
        // The fork of a fork is numbered with its siblings, so that names do not grow.
        let stem = parent.as_str().rsplit_once("-fork-").filter(|(_, number)| number.parse::<u32>().is_ok());
        let stem: SessionName = stem.and_then(|(stem, _)| stem.parse().ok()).unwrap_or_else(|| parent.clone());
        let mut names = (1..).map(|number: u32| stem.with_suffix(&format!("fork-{number}")));
        let name = names.find(|name| !self.folder(name).path().exists()).unwrap_or_else(|| parent.clone());
        self.launch(name, meta, options)
    }

    /// The caller holds the registry's lock.
    fn launch(&self, name: SessionName, meta: Meta, options: &Options) -> Result<Client, Error> {
        let Resolved { blueprint, mut variables, notice } = options.resolve()?;
        let program =
            sys::find_program(&self.server_program, std::env::var_os("PATH").as_deref()).ok_or_else(|| {
                let message = format!("there is no program {} to serve the session", self.server_program.display());
                Error::new(
                    ErrorCode::Server,
                    message,
                    "install pct, or name an executable with Sessions::server_program",
                )
            })?;
        let folder = self.folder(&name);
        let was_there = folder.path().exists();
        ssh_agent::install(&folder, &mut variables, options.inherits_variables);
        let order = Order {
            name: name.clone(),
            folder: folder.path().into(),
            project_dir: meta.project_dir,
            kind: meta.kind,
            blueprint,
        };
        // A copy may lack a library that lies beside the original, or be forbidden to run.
        let by_copy = sys::server_copy(&program, self.places.state_dir())
            .and_then(|copy| launch(&copy, &order, variables.clone()).ok());
        by_copy.map_or_else(|| launch(&program, &order, variables), Ok).inspect_err(|_| {
            if !was_there {
                let _ = fs::remove_dir_all(folder.path());
            }
        })?;
        Ok(Client { is_new: true, notice, ..self.client(Remote::new(name.clone(), folder), &name) })
    }

    fn reach_selected(&self, selector: &Selector) -> Result<(Client, bool), Error> {
        let target = self.resolve(selector)?;
        match self.reach(&target.name)? {
            // The name was free a moment ago, so another project may be the one that has just taken it.
            (_, true) if target.is_unclaimed => self.reach(&self.resolve(selector)?.name),
            reached => Ok(reached),
        }
    }

    /// A client, and whether its server listens.
    fn reach(&self, name: &SessionName) -> Result<(Client, bool), Error> {
        self.check_owner()?;
        let folder = self.folder(name);
        folder.check_format()?;
        let remote = Remote::new(name.clone(), folder);
        let is_alive = remote.is_alive()?;
        Ok((self.client(remote, name), is_alive))
    }

    fn client(&self, remote: Remote, name: &SessionName) -> Client {
        let terminal = Terminal::new(name.clone(), self.folder(name), Link::Socket(remote));
        Client { terminal, sessions: self.clone(), is_new: false, notice: None }
    }

    /// What a session is. A live one whose files were deleted is asked to write them again.
    fn meta(&self, name: &SessionName) -> Option<Meta> {
        let folder = self.folder(name);
        Meta::read(&folder).or_else(|| {
            recall(&folder.marker());
            Meta::read(&folder)
        })
    }

    /// Nothing is read from folders that another user could have filled.
    fn check_owner(&self) -> Result<(), Error> {
        for dir in [self.places.state_dir(), &self.registry()] {
            match sys::ensure_private(dir) {
                Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => return Err(storage_error(dir)(cause)),
                _ => {}
            }
        }
        Ok(())
    }

    /// Makes callers take turns at starting and removing sessions.
    fn lock(&self) -> Result<Lock, Error> {
        self.places.private_state_dir()?;
        make_private(&self.registry())?;
        Lock::take(self.registry().join(".lock"), REGISTRY_PATIENCE)
    }

    fn registry(&self) -> PathBuf {
        self.places.state_dir().join("sessions")
    }

    fn folder(&self, name: &SessionName) -> Folder {
        Folder::new(Path::join(&self.registry(), name.to_file_name()))
    }
}

/// Makes the server with this marker, if there is one, repair its folder. It has once it answers anything.
fn recall(marker: &str) {
    if let Ok(mut connection) = sys::connect_fallback(marker).map(Connection::new)
        && connection.send(&pct_core::wire::Request::Find { id: None }).is_ok()
    {
        // The caller looks for the files next, and finds out that way if this has failed.
        let _ = connection.has_news_within(Some(Duration::from_secs(2)));
    }
}
