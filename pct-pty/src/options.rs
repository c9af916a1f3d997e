//! How to start a session's shell.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use pct_core::shell::Dialect;
use pct_core::wire::Heritage;
use pct_core::{Error, Size};
use serde::{Deserialize, Serialize};

use crate::{environment, sys};

/// How to start a session. The default is the user's shell, with this process's directory and environment, at 120x40.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) shell: Option<PathBuf>,
    pub(crate) dir: Option<PathBuf>,
    pub(crate) startup_files: bool,
    arguments: Option<Vec<OsString>>,
    pub(crate) inherits_variables: bool,
    variables: Vec<(OsString, Option<OsString>)>,
    size: Size,
    is_heir: bool,
    log_limit: u64,
    idle_limit: Option<Duration>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            shell: None,
            dir: None,
            startup_files: true,
            arguments: None,
            inherits_variables: true,
            variables: Vec::new(),
            size: Size::default(),
            is_heir: false,
            log_limit: 1 << 30,
            idle_limit: None,
        }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The shell: a path, or a name to look up in `PATH`.
    pub fn shell(mut self, shell: impl Into<PathBuf>) -> Self {
        (self.shell, self.arguments) = (Some(shell.into()), None);
        self
    }

    /// Runs this program in place of a shell. It is the session's only command.
    pub fn program(mut self, program: impl Into<PathBuf>, arguments: impl IntoIterator<Item: Into<OsString>>) -> Self {
        (self.shell, self.arguments) = (Some(program.into()), Some(arguments.into_iter().map(Into::into).collect()));
        self
    }

    /// The directory to start in.
    pub fn dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.dir = Some(dir.into());
        self
    }

    /// Whether the shell reads the user's start-up files.
    pub fn startup_files(mut self, read: bool) -> Self {
        self.startup_files = read;
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), Some(value.into())));
        self
    }

    /// Leaves a variable out.
    pub fn env_remove(mut self, name: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), None));
        self
    }

    /// Starts from no variables at all.
    pub fn env_clear(mut self) -> Self {
        (self.inherits_variables, self.variables) = (false, Vec::new());
        self
    }

    /// The terminal's size while nobody is attached.
    pub fn size(mut self, size: Size) -> Self {
        self.size = size;
        self
    }

    /// How many bytes of the newest output to keep. The default is 1 GiB.
    pub fn log_limit(mut self, bytes: u64) -> Self {
        self.log_limit = bytes;
        self
    }

    /// Ends a background session that has had no command, job or viewer for this long.
    pub fn end_when_idle(mut self, limit: Duration) -> Self {
        self.idle_limit = Some(limit);
        self
    }

    /// Carries on from another shell: its program, size, directory and exported variables.
    pub(crate) fn inherit(self, heritage: Heritage) -> Self {
        let mut heir = self.env_clear().shell(heritage.shell).dir(heritage.cwd).size(heritage.size);
        heir.variables.extend(heritage.variables.into_iter().map(|(name, value)| (name, Some(value))));
        Self { is_heir: true, startup_files: heritage.startup_files, ..heir }
    }

    /// Decides everything that was left to a default, and checks that it exists.
    pub(crate) fn resolve(&self) -> Result<Resolved, Error> {
        let mut variables: BTreeMap<OsString, OsString> =
            std::env::vars_os().filter(|_| self.inherits_variables).collect();
        for (name, value) in &self.variables {
            match value {
                Some(value) => variables.insert(name.clone(), value.clone()),
                None => variables.remove(name),
            };
        }
        if !self.is_heir {
            environment::add_missing_locale(&mut variables);
        }
        let dir = existing_dir(self.dir.as_deref().unwrap_or(Path::new(".")))?;
        let search_path = variables.get(OsStr::new("PATH")).cloned().or_else(|| std::env::var_os("PATH"));
        let find = |program: &Path| sys::find_program(program, search_path.as_deref());
        let (program, notice) = match &self.shell {
            Some(shell) => (find(shell).ok_or_else(|| missing_program(shell))?, None),
            None => default_shell(variables.get(OsStr::new("SHELL")).map(Path::new), find)?,
        };
        let role = match (&self.arguments, dialect_of(&program)) {
            (Some(arguments), _) => Role::Program(arguments.clone()),
            (None, Some(dialect)) => Role::Shell(dialect),
            (None, None) => {
                let message = format!("{} is not a shell that pct can drive", program.display());
                return Err(Error::usage(message, "choose another with --shell, such as --shell bash"));
            }
        };
        let mut variables: Vec<_> = variables.into_iter().collect();
        let notes = if self.is_heir { environment::drop_oversized(&mut variables) } else { Vec::new() };
        let blueprint = Blueprint {
            program: program.into(),
            role,
            startup_files: self.startup_files,
            dir: dir.into(),
            size: self.size,
            is_heir: self.is_heir,
            log_limit: self.log_limit,
            idle_limit: self.idle_limit,
            notes,
        };
        Ok(Resolved { blueprint, variables, notice })
    }
}

pub(crate) struct Resolved {
    pub blueprint: Blueprint,
    pub variables: Vec<(OsString, OsString)>,
    /// Says that the user's own shell is not the one used.
    pub notice: Option<String>,
}

/// A session's settings, as its server is given them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Blueprint {
    pub program: OsString,
    pub role: Role,
    pub startup_files: bool,
    pub dir: OsString,
    pub size: Size,
    /// Whether its directory and variables are another shell's, and so outrank the start-up files.
    pub is_heir: bool,
    pub log_limit: u64,
    pub idle_limit: Option<Duration>,
    /// What the session's first result has to tell.
    #[serde(default)]
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Role {
    Shell(Dialect),
    /// A program with these arguments.
    Program(Vec<OsString>),
}

/// `dir` as an absolute path without links, if it is a directory.
pub(crate) fn existing_dir(dir: &Path) -> Result<PathBuf, Error> {
    let real = sys::real_path(dir).and_then(|real| match real.is_dir() {
        true => Ok(real),
        false => Err(std::io::ErrorKind::NotADirectory.into()),
    });
    real.map_err(|cause| {
        Error::usage(format!("cannot use the directory {}: {cause}", dir.display()), "name a directory that exists")
    })
}

/// A link goes by its own name first, since that is how busybox decides what to be. bash is still bash when it is
/// called `sh`, and its own hooks serve it better.
fn dialect_of(program: &Path) -> Option<Dialect> {
    let by_name = |path: &Path| Dialect::of_program(&path.to_string_lossy());
    let real = sys::real_path(program).ok().as_deref().and_then(by_name);
    let dialect = if real == Some(Dialect::Bash) { real } else { by_name(program).or(real) };
    dialect.filter(|dialect| dialect.has_marks(sys::Fallback::Marks.is_on()))
}

fn default_shell(
    own: Option<&Path>,
    find: impl Fn(&Path) -> Option<PathBuf>,
) -> Result<(PathBuf, Option<String>), Error> {
    let usable = |shell: &Path| find(shell).filter(|path| dialect_of(path).is_some());
    let own = own.filter(|shell| !shell.as_os_str().is_empty());
    if let Some(shell) = own.and_then(usable) {
        return Ok((shell, None));
    }
    let fallback = sys::FALLBACK_SHELLS.iter().find_map(|name| usable(Path::new(name)));
    let shell = fallback.ok_or_else(|| missing_program(Path::new(sys::FALLBACK_SHELLS[0])))?;
    let notice =
        own.map(|own| format!("pct cannot drive $SHELL ({}), so this session uses {}", own.display(), shell.display()));
    Ok((shell, notice))
}

fn missing_program(program: &Path) -> Error {
    Error::usage(format!("there is no program {}", program.display()), "install it, or name a shell with --shell PATH")
}
