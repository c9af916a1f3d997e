//! Keeps a session's `SSH_AUTH_SOCK` working across connections. The variable names a link, and each caller points
//! that link at its own agent.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::Client;
use crate::places::make_private;
use crate::store::Folder;
use crate::sys;

const VARIABLE: &str = "SSH_AUTH_SOCK";
const LINK: &str = "pct-agent";

impl Client {
    /// Makes the session's `SSH_AUTH_SOCK` lead to this process's agent, if it has one. A session that was started
    /// with chosen variables only, and without that one, never sees an agent.
    pub fn lend_ssh_agent(&self) {
        lend(self.folder());
    }
}

pub(crate) fn lend(folder: &Folder) {
    std::env::var_os(VARIABLE).inspect(|agent| point(folder, Path::new(agent)));
}

/// Puts the link in the variables of a new session. One without an agent gets it too if it `may_get_one` later.
pub(super) fn install(folder: &Folder, variables: &mut Vec<(OsString, OsString)>, may_get_one: bool) {
    let own = variables.iter().position(|(name, _)| name == VARIABLE);
    let Some(link) = link_of(folder).filter(|_| own.is_some() || may_get_one) else { return };
    if let Some((_, agent)) = own.map(|index| variables.remove(index))
        && make_private(folder.path()).is_ok()
    {
        point(folder, Path::new(&agent));
    }
    variables.push((VARIABLE.into(), link.into()));
}

/// The link of a session with a long path is not in its folder.
pub(super) fn uninstall(folder: &Folder) {
    link_of(folder).inspect(|link| _ = fs::remove_file(link));
}

fn link_of(folder: &Folder) -> Option<PathBuf> {
    sys::socket_link(folder.path(), LINK)
}

fn point(folder: &Folder, agent: &Path) {
    // A caller inside a session has that session's link, and links to links could form a ring.
    let is_link = agent.to_string_lossy().ends_with(LINK);
    let Some(agent) = (if is_link { fs::read_link(agent).ok() } else { Some(agent.to_owned()) }) else { return };
    let Some(link) = link_of(folder) else { return };
    if fs::read_link(&link).ok().as_ref() != Some(&agent) && agent.is_absolute() && agent.exists() {
        let _ = sys::point_link(&link, &agent);
    }
}
