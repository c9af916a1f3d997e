//! Which paths are blocked, and in which directories commands may run.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::host::Host;
use super::lists::{CREDENTIAL_FILES, CREDENTIAL_FOLDERS};
use super::{is_in, show};

pub(super) const LONGEST_PATH: usize = 4096;
const CREDENTIALS: &str = "credentials";

/// Why commands may not run in a directory.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DirectoryRefused {
    /// It is under none of `allowed_directories`.
    #[error("{} is outside allowed_directories ({})", dir.display(), listing(allowed))]
    Outside {
        /// Its real path.
        dir: PathBuf,
        /// The directories that are allowed.
        allowed: Vec<PathBuf>,
    },
    /// It holds credentials or pct's own files.
    #[error("{} is blocked: it holds credentials or pct's own files", .0.display())]
    Blocked(PathBuf),
    /// There is no such directory.
    #[error("{} is not a directory", .0.display())]
    Missing(PathBuf),
}

fn listing(dirs: &[PathBuf]) -> String {
    let names: Vec<_> = dirs.iter().map(|dir| dir.to_string_lossy()).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

#[derive(Clone)]
pub(super) struct Paths {
    pub host: Arc<dyn Host>,
    allowed: Vec<PathBuf>,
    /// Real paths, each with the rule that blocks it.
    blocked: Vec<(PathBuf, &'static str)>,
}

impl Paths {
    pub fn new(allowed: &[String], host: Arc<dyn Host>) -> Self {
        let home = host.home();
        let real = |path: &str| host.resolve(&absolute(Path::new(path), home, home));
        let blocked = CREDENTIAL_FOLDERS.iter().chain(CREDENTIAL_FILES).map(|path| (real(path), CREDENTIALS)).collect();
        // For a user with no home, `~` is the empty path, with which every path starts.
        let allowed = allowed.iter().map(|dir| real(dir)).filter(|dir| dir.has_root()).collect();
        Self { allowed, blocked, host }
    }

    pub fn protect(&mut self, path: &Path) {
        self.blocked.push((self.host.resolve(path), "pct's own files"));
    }

    pub fn allowed(&self) -> &[PathBuf] {
        &self.allowed
    }

    pub fn is_allowed(&self, real: &Path) -> bool {
        self.allowed.iter().any(|allowed| real.starts_with(allowed))
    }

    /// The real path that a word names when it is read in `dir`.
    pub fn real(&self, word: &str, dir: &Path) -> PathBuf {
        self.host.resolve(&absolute(Path::new(word), dir, self.host.home()))
    }

    pub fn check_directory(&self, dir: &Path, from: &Path) -> Result<PathBuf, DirectoryRefused> {
        let dir = self.host.resolve(&absolute(dir, from, self.host.home()));
        if !self.is_allowed(&dir) {
            Err(DirectoryRefused::Outside { dir, allowed: self.allowed.clone() })
        } else if self.rule_against(&dir).is_some() {
            Err(DirectoryRefused::Blocked(dir))
        } else if !self.host.is_dir(&dir) {
            Err(DirectoryRefused::Missing(dir))
        } else {
            Ok(dir)
        }
    }

    /// Why this word may not be used, if it names a blocked path: itself, or as in `--file=PATH`, `@PATH`, `-fPATH`.
    pub fn block(&self, word: &str, dir: &Path) -> Option<String> {
        if word.is_empty() || word.len() > LONGEST_PATH {
            return None;
        }
        let value = word.split_once('=').map(|(_, value)| value);
        let inner = value.unwrap_or(word);
        let attached = word.strip_prefix('-').and_then(|flag| flag.get(1..)).filter(|rest| rest.contains('/'));
        let forms = [Some(word), value, inner.strip_prefix('@'), inner.strip_prefix("file://"), attached];
        for form in forms.into_iter().flatten() {
            let written = absolute(Path::new(form), dir, self.host.home());
            let real = self.host.resolve(&written);
            if let Some(rule) = self.rule_against(&real).or_else(|| self.rule_against(&normalize(&written))) {
                let real = real.to_string_lossy();
                let meaning = if real == word { String::new() } else { format!(" names {}, which", show(&real)) };
                return Some(format!("{}{meaning} is blocked in every mode ({rule})", show(word)));
            }
        }
        None
    }

    fn rule_against(&self, path: &Path) -> Option<&'static str> {
        if let Some((_, rule)) = self.blocked.iter().find(|(blocked, _)| starts_with_in_any_case(path, blocked)) {
            return Some(rule);
        }
        let folder = path.ancestors().find(|folder| is_credential_folder(folder))?;
        // "Update ~/.ssh/config" is a sentence, unless a folder "Update ~" exists.
        let is_sentence = folder.ancestors().skip(1).any(|above| {
            let has_space = above.file_name().is_some_and(|name| name.to_string_lossy().contains(char::is_whitespace));
            has_space && !self.host.is_dir(above)
        });
        if is_sentence { None } else { Some(CREDENTIALS) }
    }
}

/// Whether this names a process's variables or its memory, or is a path whose meaning depends on its reader.
pub(super) fn is_inside_a_process(path: &Path) -> bool {
    let mut names = path.iter().filter_map(|name| name.to_str());
    names.any(|name| name == "proc") && names.skip(1).any(|name| is_in("environ mem cwd root", name))
}

fn is_credential_folder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // Windows ignores dots and spaces at the end of a name.
    CREDENTIAL_FOLDERS.iter().any(|folder| folder.eq_ignore_ascii_case(name.trim_end_matches(['.', ' '])))
}

fn starts_with_in_any_case(path: &Path, prefix: &Path) -> bool {
    let mut names = path.iter();
    prefix.iter().all(|wanted| names.next().is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
}

pub(super) fn absolute(path: &Path, dir: &Path, home: &Path) -> PathBuf {
    match path.strip_prefix("~") {
        Ok(rest) => home.join(rest),
        Err(_) => dir.join(path),
    }
}

/// The path without `.` and `..`, worked out from its text alone, as `cd` does.
pub(super) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                normal.pop();
            }
            other => normal.push(other),
        }
    }
    normal
}
