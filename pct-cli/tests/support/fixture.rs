//! A scratch home folder, project and pct state folder for one test.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{ProgramResult, assert_fields, run_to_end};

/// The binary under test.
pub const PCT: &str = env!("CARGO_BIN_EXE_pct");

/// Each platform's tests add `Fixture::new`. Dropping a fixture, or any clone of it, kills its sessions.
#[derive(Clone)]
pub struct Fixture {
    /// The pct that calls go to.
    pub binary: PathBuf,
    /// The scratch folder, which holds all of the others.
    pub root: PathBuf,
    pub home: PathBuf,
    /// The project, `demo`, where calls are made.
    pub dir: PathBuf,
    /// `PCT_HOME`.
    pub state: PathBuf,
    pub env: BTreeMap<&'static str, OsString>,
    /// Whether programs get the test's own environment variables under those in `env`.
    pub inherits_env: bool,
    _scratch: Arc<TempDir>,
}

impl Fixture {
    /// Makes the folders, in a scratch folder whose name starts with `prefix`.
    pub fn in_scratch_folder(prefix: &str) -> Self {
        let scratch = tempfile::Builder::new().prefix(prefix).tempdir().unwrap();
        // Shells show the real path of a folder, and on Windows they show it without the verbatim prefix.
        let real_path = scratch.path().canonicalize().unwrap();
        let root = PathBuf::from(real_path.to_str().unwrap().trim_start_matches(r"\\?\"));
        let mut fixture = Self {
            binary: PCT.into(),
            home: root.join("home"),
            dir: root.join("home").join("demo"),
            state: root.join("state"),
            root,
            env: BTreeMap::new(),
            inherits_env: false,
            _scratch: Arc::new(scratch),
        };
        fs::create_dir_all(&fixture.dir).unwrap();
        fixture.env.insert("HOME", fixture.home.clone().into());
        fixture.env.insert("PCT_HOME", fixture.state.clone().into());
        fixture
    }

    /// Sets an environment variable.
    pub fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.env.insert(name, value.into());
        self
    }

    /// Replaces pct's config file.
    pub fn configure(&self, yaml: &str) {
        fs::create_dir_all(&self.state).unwrap();
        fs::write(self.state.join("config.yaml"), yaml).unwrap();
    }

    /// A program that will run in the project, with the fixture's environment.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        if !self.inherits_env {
            command.env_clear();
        }
        command.current_dir(&self.dir).envs(&self.env).stdin(Stdio::null());
        command
    }

    /// A call of pct that has not been started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(arguments);
        command
    }

    /// Calls pct, and waits for its end.
    pub fn pct(&self, arguments: &[&str]) -> ProgramResult {
        run_to_end(&mut self.command(arguments), "")
    }

    /// Calls pct with `--json`. An object also gets the exit status, as `exit`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        run_to_end(self.command(&["--json"]).args(arguments), "").json()
    }

    /// The JSON of `pct run` with these flags and this script.
    #[track_caller]
    pub fn run(&self, flags: &[&str], script: &str) -> Value {
        run_to_end(self.command(&["run", "--json"]).args(flags).arg("-"), script).json()
    }

    /// Runs `script`, and checks that it ends with exactly this output and exit code.
    #[track_caller]
    pub fn assert_output(&self, script: &str, output: &str, code: i32) -> Value {
        let expected = json!({ "state": "done", "output": output, "exitCode": code, "exit": code });
        assert_fields(self.run(&[], script), expected)
    }

    /// Starts `script`, and leaves it running once it has printed `up`.
    #[track_caller]
    pub fn start_running(&self, script: &str) -> Value {
        assert_fields(self.run(&["--until", "up"], script), json!({ "matched": true }))
    }

    /// The process id of the project's session's server.
    #[track_caller]
    pub fn server_pid(&self) -> u64 {
        self.json(&["status"])["serverPid"].as_u64().unwrap()
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        if let Err(error) = self.command(&["kill", "--all"]).current_dir(&self.root).output() {
            eprintln!("cannot kill the test's sessions: {error}");
        }
    }
}
