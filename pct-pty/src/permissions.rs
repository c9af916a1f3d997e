//! The permission engine and the git guard, on this machine's files.

use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::Arc;

pub use pct_core::policy::*;

use crate::config::{Config, ConfigFile};

const MAX_LINKS: usize = 40;

/// The policy of `config` on this machine. It blocks `file`, host-terminal-mcp's config and all of `own`.
///
/// A relative entry of `allowed_directories` counts from the home directory.
pub fn policy(config: &Config, file: &ConfigFile, own: &[&Path], home: &Path) -> Policy {
    let machine = ThisMachine { home: home.into(), passthrough: Some(config.environment_passthrough.clone()) };
    let mut policy = Policy::new(config, Syntax::of(shell_of(config)), Arc::new(machine));
    own.iter().for_each(|path| policy.protect(path));
    policy.protect(file.path());
    file.inherited_paths().for_each(|path| policy.protect(&path));
    policy
}

/// The shell in which guarded commands must run for the verdicts of [`policy`] to hold.
pub fn shell_of(config: &Config) -> &str {
    config.shell.as_deref().unwrap_or(if std::env::consts::FAMILY == "windows" { "powershell" } else { "bash" })
}

/// The real file system and this process's environment, as the engine's [`Host`].
#[derive(Debug, Clone)]
pub struct ThisMachine {
    home: PathBuf,
    /// The variables that the shell inherits, if not all.
    passthrough: Option<Vec<String>>,
}

impl ThisMachine {
    /// This machine, for a user whose home directory is `home`.
    pub fn new(home: impl Into<PathBuf>) -> Self {
        Self { home: home.into(), passthrough: None }
    }

    /// Looking at a share sends it the user's credentials, and judging a command must do no such thing.
    fn is_remote(&self, path: &Path) -> bool {
        let drive = path.components().next();
        let is_local = |prefix| matches!(prefix, Prefix::Disk(_) | Prefix::VerbatimDisk(_));
        matches!(drive, Some(Component::Prefix(prefix)) if !is_local(prefix.kind()))
            && drive != self.home.components().next()
    }
}

impl Host for ThisMachine {
    fn home(&self) -> &Path {
        &self.home
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        if self.is_remote(path) { path.into() } else { without_verbatim_prefix(resolve(path, &mut { MAX_LINKS })) }
    }

    fn exists(&self, path: &Path) -> bool {
        !self.is_remote(path) && path.symlink_metadata().is_ok()
    }

    fn is_dir(&self, path: &Path) -> bool {
        !self.is_remote(path) && path.is_dir()
    }

    fn list(&self, dir: &Path, limit: usize) -> Vec<String> {
        let entries = (!self.is_remote(dir)).then(|| dir.read_dir().ok()).flatten().into_iter().flatten();
        entries.map_while(Result::ok).take(limit).map(|entry| entry.file_name().to_string_lossy().into()).collect()
    }

    fn variable(&self, name: &str) -> Option<String> {
        let is_inherited = self.passthrough.as_ref().is_none_or(|names| names.iter().any(|passed| passed == name));
        match name {
            "HOME" if is_inherited => self.home.to_str().map(String::from),
            // The shell finds values of the same kind for these two.
            _ if is_inherited || name == "PATH" || name == "SHELL" => std::env::var(name).ok(),
            _ => None,
        }
    }
}

fn resolve(path: &Path, links_left: &mut usize) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    // Something is missing. A link to it still counts, since writing to the link would create it.
    let (mut real, mut missing) = (PathBuf::new(), 0_usize);
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                real.pop();
                missing = missing.saturating_sub(1);
            }
            Component::Normal(name) => {
                let next = real.join(name);
                match (missing == 0).then(|| next.symlink_metadata().ok()).flatten() {
                    Some(found) if found.is_symlink() && *links_left > 0 => {
                        *links_left -= 1;
                        real = next.read_link().map_or(next, |target| resolve(&real.join(target), links_left));
                    }
                    Some(_) => real = next,
                    None => {
                        // This gives the part that exists its true case and long names.
                        real = (missing == 0).then(|| real.canonicalize().ok()).flatten().unwrap_or(real).join(name);
                        missing += 1;
                    }
                }
            }
            Component::Prefix(_) | Component::RootDir => real.push(component),
        }
    }
    real
}

/// `C:\x` for `\\?\C:\x`, which shells cannot enter and which compares unequal.
fn without_verbatim_prefix(path: PathBuf) -> PathBuf {
    let plain = path.to_str().and_then(|text| text.strip_prefix(r"\\?\"));
    match plain.map(|plain| (plain, plain.strip_prefix(r"UNC\"))) {
        Some((_, Some(share))) => format!(r"\\{share}").into(),
        Some((plain, None)) => plain.into(),
        None => path,
    }
}
