//! The scratch home and the environment that every measured program gets.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

/// A variable whose value pct has to look for in all output.
pub const SECRET: (&str, &str) = ("DEPLOY_TOKEN", "k3Xv9qLm27RtYw0bZpHs");
/// pct's hooks report the environment after each command, so a bare one would flatter it.
const ORDINARY_VARIABLES: usize = 24;

pub struct Lab {
    pub pct: PathBuf,
    home: TempDir,
    peers: Option<PathBuf>,
    bash: PathBuf,
    versions: RefCell<BTreeSet<String>>,
    names: Cell<usize>,
}

impl Lab {
    /// With no `peers`, none is ever found.
    pub fn new(pct: PathBuf, peers: Option<PathBuf>) -> Result<Self> {
        let pct = pct.canonicalize().with_context(|| format!("there is no {}", pct.display()))?;
        let (home, bash) = (tempfile::tempdir()?, in_path("bash").context("the benchmarks need bash")?);
        let lab = Self { pct, home, peers, bash, versions: RefCell::default(), names: Cell::new(0) };
        lab.note_version(run(lab.command(&lab.pct).arg("--version"))?);
        lab.note_version(run(lab.command(&lab.bash).args(["-c", "echo bash ${BASH_VERSION%%(*}"]))?);
        Ok(lab)
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// A name that has not been given before.
    pub fn fresh(&self, stem: &str) -> String {
        format!("{stem}{}", self.names.replace(self.names.get() + 1))
    }

    /// Writes a file, and gives the command that prints it.
    pub fn cat(&self, content: &str) -> Result<String> {
        let name = self.fresh("input");
        fs::write(self.home().join(&name), content)?;
        Ok(format!("cat {name}"))
    }

    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        let mut variables: Vec<(OsString, OsString)> = vec![
            ("HOME".into(), self.home().into()),
            ("PCT_HOME".into(), self.home().join("pct").into()),
            ("PATH".into(), std::env::var_os("PATH").unwrap_or_default()),
            ("SHELL".into(), self.bash.clone().into()),
            ("LANG".into(), "C.UTF-8".into()),
            ("TERM".into(), "xterm-256color".into()),
            (SECRET.0.into(), SECRET.1.into()),
        ];
        let ordinary = |number| (format!("SETTING_{number}").into(), format!("/opt/tools/{number}/share").into());
        variables.extend((0..ORDINARY_VARIABLES).map(ordinary));
        variables
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables()).current_dir(self.home()).stdin(Stdio::null());
        command
    }

    /// A program in the peers' folder.
    pub fn installed(&self, package: &str, program: &str) -> Option<PathBuf> {
        Some(self.peers.as_ref()?.join(package).join("bin").join(program)).filter(|path| path.exists())
    }

    /// A peer in the peers' folder, else in `PATH`.
    pub fn peer(&self, name: &str) -> Option<PathBuf> {
        self.peers.as_ref()?;
        let found = self.installed(name, name).or_else(|| in_path(name));
        if found.is_none() {
            self.note_missing(name);
        }
        found
    }

    pub fn note_version(&self, version: impl AsRef<str>) {
        self.versions.borrow_mut().insert(version.as_ref().trim().to_owned());
    }

    pub fn note_missing(&self, name: &str) {
        self.note_version(format!("no {name} (see benches/install-peers.sh)"));
    }

    /// Notes the version of a peer from PyPI.
    pub fn note_package(&self, package: &str) {
        let script = "import importlib.metadata, sys; print(sys.argv[1], importlib.metadata.version(sys.argv[1]))";
        let python = self.installed(package, "python");
        let version = python.and_then(|python| run(self.command(python).args(["-c", script, package])).ok());
        self.note_version(version.unwrap_or_else(|| format!("{package} of unknown version")));
    }

    pub fn versions(&self) -> String {
        Vec::from_iter(self.versions.borrow().iter().map(String::as_str)).join(", ")
    }
}

/// Runs a command when it is dropped, and also when the benchmark is interrupted or dies.
pub struct Cleanup(Child);

impl Cleanup {
    pub fn new(command: &Command) -> Result<Self> {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"trap '' HUP INT TERM; read -r _; exec "$@""#, "cleanup"]);
        shell.arg(command.get_program()).args(command.get_args()).env_clear();
        shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Ok(Self(shell.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?))
    }
}

impl Drop for Cleanup {
    /// Waiting closes the pipe that the shell reads.
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

/// Runs a command that must succeed, and gives what it printed.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let [out, error] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let arguments: Vec<_> = command.get_args().collect();
    ensure!(output.status.success(), "{:?} {arguments:?}: {}: {error}{out:.500}", command.get_program(), output.status);
    Ok(out)
}

pub fn in_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|dir| dir.join(name)).find(|path| path.is_file())
}
