//! What every verb works with: the chosen session, the places and the config.

use std::path::PathBuf;

use pct_pty::config::{Config, ConfigFile};
use pct_pty::{Client, Error, Options, Places, Selector, Sessions};

use crate::cli::Common;
use crate::print;
use crate::verbs::gc;

pub struct Context<'a> {
    pub common: &'a Common,
    pub sessions: Sessions,
    pub selector: Selector,
}

impl<'a> Context<'a> {
    pub fn new(common: &'a Common) -> Result<Self, Error> {
        let mut selector = Selector::here();
        if let Some(name) = &common.session {
            selector = selector.name(name.clone());
        }
        if let Some(project) = &common.project {
            selector = selector.project(project);
        }
        Ok(Self { common, sessions: Sessions::new(Places::from_env()?).server_program(own_program()), selector })
    }

    pub fn config_file(&self) -> ConfigFile {
        ConfigFile::usual(self.sessions.places().config_file(), std::env::home_dir().unwrap_or_default())
    }

    pub fn config(&self) -> Result<Config, Error> {
        Ok(self.config_file().load()?)
    }

    /// The options for a new session.
    pub fn options(&self) -> Result<Options, Error> {
        Ok(Options::new().log_limit(self.config()?.log_limit))
    }

    /// The session, alive or ended.
    pub fn open(&self) -> Result<Client, Error> {
        self.sessions.open(&self.selector)
    }

    /// The session, started with the options that `choose` gives if it is missing. Only then is the config read.
    pub fn start(&self, choose: impl FnOnce(Options) -> Options) -> Result<Client, Error> {
        if let Some(client) = self.sessions.find_live(&self.selector)? {
            client.lend_ssh_agent();
            return Ok(client);
        }
        let client = self.sessions.start(&self.selector, &choose(self.options()?))?;
        client.notice().into_iter().for_each(print::note);
        gc::expire_logs(&self.sessions, &self.config()?);
        Ok(client)
    }
}

/// This executable. If an upgrade has removed it, the one in `PATH`.
pub fn own_program() -> PathBuf {
    std::env::current_exe().ok().filter(|program| program.exists()).unwrap_or_else(|| "pct".into())
}
