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
pub const SECRET_NAME: &str = "DEPLOY_TOKEN";
pub const SECRET_VALUE: &str = "k3Xv9qLm27RtYw0bZpHs";
/// pct's hooks report the environment after each command, so a nearly empty one would make it look faster than it is.
const ORDINARY_VARIABLES: usize = 24;

/// The name of the pct that is measured.
pub const PCT: &str = "pct";
/// The name of another build of pct that it is compared with.
pub const BASELINE: &str = "baseline";

/// A build of pct.
pub struct PctBinary {
    pub name: &'static str,
    pub program: PathBuf,
    /// Its `PCT_HOME`. Each build has its own, so that neither is served by the other's server.
    pub state: PathBuf,
}

pub struct Fixture {
    pub pct: PctBinary,
    pub baseline: Option<PctBinary>,
    home: TempDir,
    /// The folder in which the peers are installed. Without one, no peer is measured.
    peers: Option<PathBuf>,
    bash: PathBuf,
    versions: RefCell<BTreeSet<String>>,
    names_given: Cell<usize>,
}

impl PctBinary {
    fn new(name: &'static str, program: &Path, home: &Path) -> Result<Self> {
        let program = program.canonicalize().with_context(|| format!("there is no {}", program.display()))?;
        Ok(Self { name, program, state: home.join(name) })
    }
}

impl Fixture {
    pub fn new(pct: &Path, baseline: Option<&Path>, peers: Option<PathBuf>) -> Result<Self> {
        let home = tempfile::tempdir()?;
        let fixture = Self {
            pct: PctBinary::new(PCT, pct, home.path())?,
            baseline: baseline.map(|program| PctBinary::new(BASELINE, program, home.path())).transpose()?,
            home,
            peers,
            bash: find_in_path("bash").context("the benchmarks need bash")?,
            versions: RefCell::default(),
            names_given: Cell::new(0),
        };
        fixture.note_version(run(fixture.pct_command(&fixture.pct).arg("--version"))?);
        if let Some(baseline) = &fixture.baseline {
            let version = run(fixture.pct_command(baseline).arg("--version"))?;
            fixture.note_version(format!("{BASELINE} {}", version.trim()));
        }
        fixture.note_version(run(fixture.command(&fixture.bash).args(["-c", "echo bash ${BASH_VERSION%%(*}"]))?);
        Ok(fixture)
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// A name that has not been given before.
    pub fn unique_name(&self, stem: &str) -> String {
        let number = self.names_given.get();
        self.names_given.set(number + 1);
        format!("{stem}{number}")
    }

    /// Writes a file, and returns the command that prints it.
    pub fn cat_command(&self, content: &str) -> Result<String> {
        let name = self.unique_name("input");
        fs::write(self.home().join(&name), content)?;
        Ok(format!("cat {name}"))
    }

    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        let mut variables: Vec<(OsString, OsString)> = vec![
            ("HOME".into(), self.home().into()),
            ("PCT_HOME".into(), self.pct.state.clone().into()),
            ("PATH".into(), std::env::var_os("PATH").unwrap_or_default()),
            ("SHELL".into(), self.bash.clone().into()),
            ("LANG".into(), "C.UTF-8".into()),
            ("TERM".into(), "xterm-256color".into()),
            (SECRET_NAME.into(), SECRET_VALUE.into()),
        ];
        for number in 0..ORDINARY_VARIABLES {
            variables.push((format!("SETTING_{number}").into(), format!("/opt/tools/{number}/share").into()));
        }
        variables
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables()).current_dir(self.home()).stdin(Stdio::null());
        command
    }

    pub fn pct_command(&self, binary: &PctBinary) -> Command {
        let mut command = self.command(&binary.program);
        command.env("PCT_HOME", &binary.state);
        command
    }

    /// A program in the peers' folder.
    pub fn installed(&self, package: &str, program: &str) -> Option<PathBuf> {
        let path = self.peers.as_ref()?.join(package).join("bin").join(program);
        path.exists().then_some(path)
    }

    /// A peer in the peers' folder, else in `PATH`.
    pub fn peer(&self, name: &str) -> Option<PathBuf> {
        self.peers.as_ref()?;
        let found = self.installed(name, name).or_else(|| find_in_path(name));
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
        if let Some(python) = self.installed(package, "python")
            && let Ok(version) = run(self.command(python).args(["-c", script, package]))
        {
            self.note_version(version);
        } else {
            self.note_version(format!("{package} of unknown version"));
        }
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
    /// Waiting closes the pipe that the shell reads, at which it runs the command.
    fn drop(&mut self) {
        reap(&mut self.0);
    }
}

/// Closes a child's input and waits for its end. It is for `Drop`, which cannot return an error.
pub fn reap(child: &mut Child) {
    if let Err(error) = child.wait() {
        eprintln!("cannot wait for process {}: {error}", child.id());
    }
}

/// Runs a command that must succeed, and returns what it printed.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr);
    let arguments: Vec<_> = command.get_args().collect();
    ensure!(
        output.status.success(),
        "{:?} {arguments:?}: {}: {stderr}{stdout:.500}",
        command.get_program(),
        output.status
    );
    Ok(stdout)
}

pub fn find_in_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|dir| dir.join(name)).find(|path| path.is_file())
}
