//! Which session a call means. Only those that `pct mcp` made are ever reached.

use std::time::Duration;

use pct_pty::config::Config;
use pct_pty::permissions::shell_of;
use pct_pty::{Client, Error, ErrorCode, Options, Selector, SessionName, Status};

use super::tools::Call;

const KIND: &str = "mcp";
const MAX_SESSIONS: usize = 64;
const FORK_IDLE_LIMIT: Duration = Duration::from_secs(3600);

/// A session, and how it stood a moment ago.
pub struct Shell {
    pub client: Client,
    pub status: Status,
}

impl Shell {
    pub fn of(client: Client) -> Result<Self, Error> {
        let status = client.status()?;
        if status.kind == KIND {
            return Ok(Self { client, status });
        }
        let message = format!("the session {} was not made by pct mcp", client.name());
        Err(Error::new(ErrorCode::Denied, message, "use one from list_sessions, or another name"))
    }

    pub fn is_live(&self) -> bool {
        self.status.server_pid.is_some()
    }
}

fn named(name: &SessionName) -> Selector {
    Selector::here().kind(KIND).name(name.clone())
}

impl Call {
    /// The session, alive or ended.
    pub fn open(&self, name: Option<&SessionName>) -> Result<Shell, Error> {
        let default = self.connection.default.lock().clone();
        Shell::of(match (name, default) {
            (None, Some(default)) => default,
            (None, None) => self.guard.sessions.open(&named(&self.default_name()?))?,
            (Some(name), _) => self.guard.sessions.open(&named(name))?,
        })
    }

    /// The session, started if it is missing.
    pub fn start(&self, name: Option<&SessionName>, config: &Config) -> Result<Shell, Error> {
        if let Some(name) = name {
            return self.start_named(name, config);
        }
        let default = self.connection.default.lock().clone();
        if let Some(shell) = default.and_then(|client| Shell::of(client).ok()).filter(Shell::is_live) {
            return Ok(shell);
        }
        let shell = self.start_named(&self.default_name()?, config)?;
        *self.connection.default.lock() = Some(shell.client.clone());
        Ok(shell)
    }

    pub fn fork(&self, parent: &Shell, config: &Config) -> Result<Client, Error> {
        self.make_room()?;
        parent.client.fork(&Options::new().log_limit(config.log_limit).end_when_idle(FORK_IDLE_LIMIT))
    }

    /// The live sessions.
    pub fn all(&self) -> Result<Vec<Shell>, Error> {
        let shells = self.guard.sessions.list()?.into_iter().filter_map(|client| Shell::of(client).ok());
        Ok(shells.filter(Shell::is_live).collect())
    }

    /// Those of this connection's sessions in which a command runs. A stateless client may have used any.
    pub fn busy(&self) -> Vec<Shell> {
        if self.connection.is_one_request {
            let all = self.all().unwrap_or_default();
            return all.into_iter().filter(|shell| shell.status.running().is_some()).collect();
        }
        let used = self.connection.used.lock().clone();
        let default = self.open(None).ok().filter(|shell| !used.contains(shell.client.name()));
        let others = used.iter().filter_map(|name| self.open(Some(name)).ok());
        default.into_iter().chain(others).filter(|shell| shell.status.running().is_some()).collect()
    }

    fn start_named(&self, name: &SessionName, config: &Config) -> Result<Shell, Error> {
        match self.open_if_present(name)?.map(Shell::of).transpose()? {
            Some(shell) if shell.is_live() => return Ok(shell),
            // A person's `pct run` would later walk into it.
            None if name.as_str().contains("-code-session") && *name != self.default_name()? => {
                let message = format!("names such as {name} are kept for a person's own sessions");
                return Err(Error::new(ErrorCode::Denied, message, "choose another name"));
            }
            _ => self.make_room()?,
        }
        crate::verbs::gc::expire_logs(&self.guard.sessions, config);
        let options = Options::new().shell(shell_of(config)).startup_files(false).log_limit(config.log_limit);
        let variables = self.guard.environment.variables(config).into_iter();
        let options = variables.fold(options.env_clear(), |options, (name, value)| options.env(name, value));
        Shell::of(self.guard.sessions.start(&named(name).project(&self.connection.start_dir), &options)?)
    }

    fn open_if_present(&self, name: &SessionName) -> Result<Option<Client>, Error> {
        match self.guard.sessions.open(&named(name)) {
            Err(error) if error.code == ErrorCode::NoSession => Ok(None),
            // One that another caller is starting just now has a folder, and nothing in it yet.
            Ok(client) if client.status().is_ok_and(|status| status.kind.is_empty() && status.latest.is_none()) => {
                Ok(None)
            }
            opened => opened.map(Some),
        }
    }

    /// The name of the project's session, with a number if a person has made a session of that name.
    fn default_name(&self) -> Result<SessionName, Error> {
        let usual = self.guard.sessions.resolve(&Selector::here().kind(KIND).project(&self.connection.start_dir))?.name;
        let (mut name, mut number) = (usual.clone(), 1);
        while let Some(client) = self.open_if_present(&name)?
            && client.status()?.kind != KIND
        {
            number += 1;
            name = usual.with_suffix(&number.to_string());
        }
        Ok(name)
    }

    /// At the limit, the fork that has been idle for longest ends early.
    fn make_room(&self) -> Result<(), Error> {
        if self.guard.sessions.list()?.len() < MAX_SESSIONS {
            return Ok(());
        }
        let mut all = self.all()?;
        if all.len() < MAX_SESSIONS {
            return Ok(());
        }
        all.retain(|shell| shell.status.session.as_str().contains("-fork-"));
        all.sort_by_key(|shell| shell.status.active_at);
        for fork in all {
            // Its server refuses while it has a command, a job or a viewer.
            if fork.client.end_if_idle(Duration::ZERO)? {
                return Ok(());
            }
        }
        let hint = "end one from list_sessions, with stop_command and close";
        Err(Error::new(ErrorCode::TooLarge, format!("there are {MAX_SESSIONS} sessions already"), hint))
    }
}
