//! Asking git about a project, and guarding what is pushed from it.

pub mod changes;
pub mod commit;
pub mod guard;
pub mod hooks;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pct_pty::{Error, ErrorCode};

/// git, run in one directory.
#[derive(Clone)]
pub struct Git {
    dir: PathBuf,
    /// An index to use in place of the repository's.
    index: Option<PathBuf>,
}

impl Git {
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), index: None }
    }

    /// git at the top level of the repository that holds `dir`, if one does.
    pub fn discover(dir: &Path) -> Option<Self> {
        let top_level = pct_pty::project_root(dir);
        top_level.join(".git").exists().then(|| Self::at(top_level))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The output of a git command that is given `input`.
    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
        let failed = |cause: &str| {
            let message = format!("git {} failed in {}: {cause}", arguments[0], self.dir.display());
            Error::new(ErrorCode::Other, message, "fix that and try again")
        };
        let mut command = Command::new("git");
        // Looking must not take the index's lock from a person who is at work.
        command.args(["--no-optional-locks", "--literal-pathspecs"]).args(arguments).current_dir(&self.dir);
        // A caller inside a git hook has these set for its own repository.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        command.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|cause| failed(&cause.to_string()))?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().map_err(|cause| failed(&cause.to_string()))
        })?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(failed(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default())),
        }
    }

    /// The text that a git command prints, or none if it fails.
    pub fn ask(&self, arguments: &[&str]) -> Option<String> {
        self.run(arguments, b"").ok().map(|output| String::from_utf8_lossy(&output).trim_end().to_owned())
    }

    pub fn branch(&self) -> Option<String> {
        Some(self.ask(&["symbolic-ref", "-q", "HEAD"])?.strip_prefix("refs/heads/")?.to_owned())
    }

    pub fn head(&self) -> Option<String> {
        self.ask(&["rev-parse", "-q", "--verify", "HEAD"])
    }

    /// The arguments that push the current branch, and no other, under its own name.
    pub fn push_arguments(&self) -> Result<Vec<String>, Error> {
        let branch =
            self.branch().ok_or_else(|| Error::usage("no branch is checked out", "switch to one, and push"))?;
        let setting = |key: &str| self.ask(&["config", "--get", key]).filter(|remote| remote != ".");
        let upstream = setting(&format!("branch.{branch}.remote"));
        let chosen = setting(&format!("branch.{branch}.pushRemote")).or_else(|| setting("remote.pushDefault"));
        let only = self.ask(&["remote"]).filter(|remotes| remotes.lines().count() == 1);
        let tracking = upstream.is_none().then(|| "--set-upstream".to_owned());
        let remote = chosen.or(upstream).or(only).unwrap_or_else(|| "origin".into());
        // With its target spelled out, no `remote.NAME.push` setting can redirect or force it.
        let refspec = format!("HEAD:refs/heads/{branch}");
        Ok(["push".into()].into_iter().chain(tracking).chain([remote, refspec]).collect())
    }
}
