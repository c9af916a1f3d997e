//! A throw-away home, project and installation of pct, for one test.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const PCT: &str = env!("CARGO_BIN_EXE_pct");
/// Shell text that holds a command until [`Lab::open_gate`].
pub const GATE: &str = "until [ -e ~/gate ]; do sleep 0.02; done";
/// Prints `up` from the very process that then sleeps, so that a signal cannot fall into a fork.
pub const SLEEPER: &str = "sh -c 'echo up; exec sleep 600'";
/// A wait that takes this long fails its test, so that a fault cannot hold up the others for ever.
pub const HANG: Duration = Duration::from_secs(90);

#[derive(Clone)]
pub struct Lab {
    /// The pct that calls go to.
    pub binary: PathBuf,
    pub root: PathBuf,
    pub home: PathBuf,
    /// The project, `demo`, where calls are made.
    pub dir: PathBuf,
    /// `PCT_HOME`.
    pub state: PathBuf,
    pub env: BTreeMap<&'static str, OsString>,
    _scratch: Arc<TempDir>,
}

/// A finished call.
#[derive(Debug, PartialEq, Eq)]
pub struct Done {
    pub stdout: String,
    pub stderr: String,
    pub status: i32,
}

impl Lab {
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("pct-test-").tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let (home, state) = (root.join("home"), root.join("state"));
        let dir = home.join("demo");
        fs::create_dir_all(&dir).unwrap();
        let inherited = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([root.join("bin")].into_iter().chain(std::env::split_paths(&inherited)));
        let mut env = BTreeMap::from([
            ("HOME", home.clone().into()),
            ("PCT_HOME", state.clone().into()),
            ("PATH", path.unwrap()),
        ]);
        env.extend(
            [("SHELL", "bash"), ("LANG", "C.UTF-8"), ("TERM", "xterm-256color"), ("GIT_CONFIG_NOSYSTEM", "1")]
                .map(|(name, value)| (name, value.into())),
        );
        env.extend(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|name| (name, "test".into())));
        env.extend(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"].map(|name| (name, "test@example.com".into())));
        Self { binary: PCT.into(), root, home, dir, state, env, _scratch: Arc::new(scratch) }
    }

    pub fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.env.insert(name, value.into());
        self
    }

    /// A program in the project, with the lab's environment and no other.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(arguments);
        command
    }

    pub fn pct(&self, arguments: &[&str]) -> Done {
        finish(&mut self.command(arguments), "")
    }

    /// A verb's JSON. An object also gets the exit status, as `exit`.
    pub fn json(&self, arguments: &[&str]) -> Value {
        finish(self.command(&["--json"]).args(arguments), "").json()
    }

    /// The JSON of running `script` with `flags`.
    pub fn run(&self, flags: &[&str], script: &str) -> Value {
        finish(self.command(&["run", "--json"]).args(flags).arg("-"), script).json()
    }

    /// Checks that `script` ends with exactly this output and code.
    #[track_caller]
    pub fn gives(&self, script: &str, output: &str, code: i32) -> Value {
        has(
            self.run(&[], script),
            serde_json::json!({ "state": "done", "output": output, "exitCode": code, "exit": code }),
        )
    }

    /// Leaves `script` running, once it has printed `up`.
    #[track_caller]
    pub fn begin(&self, script: &str) -> Value {
        has(self.run(&["--until", "up"], script), serde_json::json!({ "matched": true }))
    }

    pub fn open_gate(&self) {
        self.write(self.home.join("gate"), "");
    }

    /// Writes a file, relative to the project. One that starts with `#!` can be run.
    pub fn write(&self, path: impl AsRef<Path>, content: &str) -> PathBuf {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // A script that this process had open could be busy, in a child that another thread has just forked.
        let script = if content.starts_with("#!") { r#"cat >"$0" && chmod +x "$0""# } else { r#"cat >"$0""# };
        assert_eq!(finish(self.program("sh").args(["-c", script]).arg(&path), content).status, 0);
        path
    }

    /// Runs set-up steps outside pct, and gives their output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let done = finish(self.program("bash").args(["-ec", script]), "");
        assert_eq!(done.status, 0, "{script}: {}", done.stderr);
        done.stdout
    }

    /// Makes a git repository with one commit, relative to the project.
    pub fn repo(&self, path: &str) -> PathBuf {
        self.sh(&format!("git init -q -b main {path} && git -C {path} commit -q --allow-empty -m first"));
        self.dir.join(path).canonicalize().unwrap()
    }

    /// Whether a process runs. A zombie does not, once its last thread has let go of its files.
    pub fn is_alive(&self, pid: impl std::fmt::Display) -> bool {
        // Small Linux systems have no ps.
        let state = if Path::new("/proc/self/stat").exists() {
            if fs::read_dir(format!("/proc/{pid}/task")).is_ok_and(|threads| threads.count() > 1) {
                return true;
            }
            let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
            stat.rsplit(')').next().unwrap().to_owned()
        } else {
            self.sh(&format!("ps -o stat= -p {pid} || [ $? = 1 ]"))
        };
        !matches!(state.trim().chars().next(), None | Some('Z'))
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        let _ = self.command(&["kill", "--all"]).current_dir(&self.root).output();
    }
}

impl Done {
    #[track_caller]
    pub fn json(&self) -> Value {
        let mut value: Value = serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"));
        value.as_object_mut().map(|object| object.insert("exit".into(), self.status.into()));
        value
    }
}

/// Runs a command to its end, with `stdin` as its input.
pub fn finish(command: &mut Command, stdin: &str) -> Done {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, stdin) = (child.stdin.take().unwrap(), stdin.to_owned());
    // A refusal may come before all of the input is read.
    std::thread::spawn(move || input.write_all(stdin.as_bytes()));
    let streams = [read_to_end(child.stdout.take().unwrap()), read_to_end(child.stderr.take().unwrap())];
    let [stdout, stderr] = streams.map(|stream| {
        stream.recv_timeout(HANG).unwrap_or_else(|_| {
            child.kill().unwrap();
            panic!("it hangs: {:?}", command.get_args())
        })
    });
    Done { stdout: stdout.unwrap(), stderr: stderr.unwrap(), status: child.wait().unwrap().code().unwrap_or(-1) }
}

fn read_to_end(stream: impl Read + Send + 'static) -> mpsc::Receiver<io::Result<String>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(io::read_to_string(stream)));
    receiver
}

/// Checks that `value` has each of the keys of `wanted`, with its value.
#[track_caller]
pub fn has(value: Value, wanted: Value) -> Value {
    for (key, wanted) in wanted.as_object().unwrap() {
        assert_eq!(value.get(key), Some(wanted), "{key} in {:.2000}", value.to_string());
    }
    value
}

/// Checks that a call was refused with `code`, a cause and a next step.
#[track_caller]
pub fn refused(code: &str, value: Value) -> String {
    assert_eq!((&value["exit"], &value["error"]["code"]), (&125.into(), &code.into()), "{value}");
    assert!(!text(&value["error"]["hint"]).is_empty());
    text(&value["error"]["message"]).to_owned()
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}"))
}

/// Waits for something that has no event to wait on.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !has_happened() {
        assert!(began.elapsed() < HANG, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
