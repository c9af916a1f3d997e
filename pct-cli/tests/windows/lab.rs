//! A throw-away project and installation of pct, for one test.

use std::fs::{self, File};
use std::io::Write;
use std::os::windows::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Lab {
    /// A copy of pct, which a test may replace.
    pub program: PathBuf,
    pub dir: PathBuf,
    pub state: PathBuf,
    shell: &'static str,
    _scratch: TempDir,
}

impl Lab {
    pub fn new(shell: &'static str) -> Self {
        let scratch = tempfile::Builder::new().prefix("pct test ").tempdir().unwrap();
        // Shells show the long form of a path, without its verbatim prefix.
        let real = scratch.path().canonicalize().unwrap();
        let root = PathBuf::from(real.to_str().unwrap().trim_start_matches(r"\\?\"));
        let (program, dir, state) = (root.join("pct.exe"), root.join("demo"), root.join("state"));
        fs::create_dir(&dir).unwrap();
        fs::copy(env!("CARGO_BIN_EXE_pct"), &program).unwrap();
        Self { program, dir, state, shell, _scratch: scratch }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.dir).env("PCT_HOME", &self.state).env("HOME", &self.dir).env("SHELL", self.shell);
        command.stdin(Stdio::null());
        command
    }

    /// A verb's JSON.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.call(arguments, "")
    }

    /// The JSON of running `script` with `flags`.
    #[track_caller]
    pub fn run(&self, flags: &[&str], script: &str) -> Value {
        self.call(&[&["run", "--timeout", "60"], flags, &["-"]].concat(), script)
    }

    /// Checks that `script` ends with exactly this output and code.
    #[track_caller]
    pub fn gives(&self, script: &str, output: &str, code: i32) -> Value {
        has(self.run(&[], script), json!({ "state": "done", "output": output, "exitCode": code }))
    }

    /// Whether a process has this file of the project open.
    pub fn is_held(&self, name: &str) -> bool {
        let path = self.dir.join(name);
        path.exists() && File::options().read(true).share_mode(0).open(path).is_err()
    }

    #[track_caller]
    fn call(&self, arguments: &[&str], input: &str) -> Value {
        let mut command = self.command();
        command.arg("--json").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("not JSON: {output:?}"))
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let _ = self.command().args(["kill", "--all"]).output();
    }
}

/// Checks that `value` has each of the keys of `wanted`, with its value.
#[track_caller]
pub fn has(value: Value, wanted: Value) -> Value {
    for (key, wanted) in wanted.as_object().unwrap() {
        assert_eq!(value.get(key), Some(wanted), "{key} in {:.2000}", value.to_string());
    }
    value
}

/// Waits for something that has no event to wait on.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !has_happened() {
        assert!(began.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
