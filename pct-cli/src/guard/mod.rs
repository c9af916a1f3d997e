//! What stands between a model and the shell, for MCP and HTTP alike: the rules, approvals and the audit log.

pub mod audit;
mod environment;
pub mod mask;
pub mod pending;
pub mod question;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use pct_pty::config::{Config, ConfigFile, Edit, Mode};
use pct_pty::permissions::{self, DirectoryRefused, Policy};
use pct_pty::{Error, ErrorCode, Sessions};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use self::audit::Audit;
use self::environment::Environment;
use self::mask::Mask;
use self::pending::Pending;
use self::question::{Answer, Question};
use crate::context::Context;
use crate::print;

/// Calls that are served at once.
pub const MAX_CALLS: usize = 64;

/// What the command line of `pct mcp` adds to the config.
pub struct Overrides {
    pub mode: Option<Mode>,
    pub directories: Vec<String>,
}

/// The guard of one `pct mcp` process.
pub struct Guard {
    pub sessions: Sessions,
    pub file: ConfigFile,
    pub audit: Audit,
    pub mask: Mask,
    pub pending: Pending,
    pub environment: Environment,
    pub home: PathBuf,
    overrides: Overrides,
    /// The config, and the fingerprint of the files that it came from.
    loaded: Mutex<Option<(u64, Arc<Config>)>>,
    calls: Arc<Semaphore>,
}

/// What one connection was granted, or has chosen.
#[derive(Default)]
pub struct Grants {
    pub mode: Option<Mode>,
    pub commands: HashSet<String>,
}

/// The rules as they stand for one call.
pub struct Rules {
    pub config: Arc<Config>,
    pub policy: Policy,
}

impl Guard {
    pub fn new(context: &Context<'_>, file: ConfigFile, overrides: Overrides) -> Self {
        let (places, mask) = (context.sessions.places(), Mask::of_this_process());
        Self {
            sessions: context.sessions.clone(),
            audit: Audit::new(places.clone(), mask.clone()),
            pending: Pending::new(places.clone()),
            environment: Environment::default(),
            home: std::env::home_dir().unwrap_or_default(),
            loaded: Mutex::default(),
            calls: Arc::new(Semaphore::new(MAX_CALLS)),
            file,
            mask,
            overrides,
        }
    }

    /// The config as its files have it now, so that an edit holds from the next call on.
    pub fn config(&self) -> Result<Arc<Config>, Error> {
        let (fingerprint, mut loaded) = (self.file.fingerprint(), self.loaded.lock());
        if let Some((_, config)) = loaded.as_ref().filter(|(known, _)| *known == fingerprint) {
            return Ok(config.clone());
        }
        let mut config = self.file.load()?;
        config.allowed_directories.extend_from_slice(&self.overrides.directories);
        let config = Arc::new(config);
        *loaded = (self.file.fingerprint() == fingerprint).then(|| (fingerprint, config.clone()));
        Ok(config)
    }

    pub fn rules(&self, grants: &Grants) -> Result<Rules, Error> {
        let (config, places) = (self.config()?, self.sessions.places());
        let own = [&places.config_file(), places.state_dir()];
        let mut policy = permissions::policy(&config, &self.file, &own, &self.home);
        policy.set_mode(grants.mode.or(self.overrides.mode).unwrap_or(config.permission_mode));
        grants.commands.iter().for_each(|command| policy.approve(command));
        Ok(Rules { config, policy })
    }

    /// A place among the calls that are served at once. There is no queue.
    pub fn admit(&self) -> Result<OwnedSemaphorePermit, Error> {
        self.calls.clone().try_acquire_owned().map_err(|_| {
            Error::new(ErrorCode::Busy, format!("{MAX_CALLS} calls are in progress"), "try again when one has ended")
        })
    }

    /// Writes an approval for good into the config. If that fails, the approval still holds for now.
    pub fn remember(&self, question: &Question, answer: Answer) -> Option<String> {
        let (Question::Run { command, .. }, Answer::ForGood) = (question, answer) else { return None };
        let failure = format!("the approval could not be kept: {}", self.file.edit(Edit::Approve(command)).err()?);
        print::note(&failure);
        Some(failure)
    }
}

impl Rules {
    /// `wanted` if commands may run there, else the first directory where they may.
    pub fn start_dir(&self, wanted: &Path) -> Result<PathBuf, Error> {
        self.policy.check_directory(wanted, wanted).or_else(|refused| {
            let mut allowed = self.policy.allowed_directories().iter();
            allowed.find_map(|dir| self.policy.check_directory(dir, dir).ok()).ok_or_else(|| {
                let hint = "name one that exists, with --allow-dir or under allowed_directories in the config";
                Error::new(ErrorCode::Config, format!("there is no directory to run commands in: {refused}"), hint)
            })
        })
    }
}

/// The error for a directory in which commands may not run.
pub fn directory_error(refused: &DirectoryRefused, hint: &str) -> Error {
    let code = if matches!(refused, DirectoryRefused::Missing(_)) { ErrorCode::Usage } else { ErrorCode::Denied };
    Error::new(code, refused.to_string(), hint)
}

/// Text that nobody can guess.
pub fn random_token() -> Result<String, Error> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::new(ErrorCode::Other, format!("no random numbers: {cause}"), "try again"))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
