//! Runs a program to its end.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::Value;

/// A wait that takes this long fails its test, so that one fault cannot hold up the whole suite.
pub const HANG_TIMEOUT: Duration = Duration::from_secs(90);

/// What a program printed, and its exit status. The status is -1 if a signal ended it.
#[derive(Debug, PartialEq, Eq)]
pub struct ProgramResult {
    pub stdout: String,
    pub stderr: String,
    pub status: i32,
}

impl ProgramResult {
    /// Its output as JSON. An object also gets the exit status, as `exit`.
    #[track_caller]
    pub fn json(&self) -> Value {
        let mut value: Value = serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"));
        if let Some(object) = value.as_object_mut() {
            object.insert("exit".into(), self.status.into());
        }
        value
    }
}

/// Runs a command with `input` on its standard input, and waits for its end.
pub fn run_to_end(command: &mut Command, input: &str) -> ProgramResult {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let input = input.to_owned();
    // The write may fail, since a program can refuse a call before it has read all of its input.
    std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    let stdout = read_in_background(child.stdout.take().unwrap());
    let stderr = read_in_background(child.stderr.take().unwrap());

    let mut receive = |stream: Receiver<io::Result<String>>| match stream.recv_timeout(HANG_TIMEOUT) {
        Ok(text) => text.unwrap(),
        Err(_) => {
            child.kill().unwrap();
            panic!("it hangs: {:?}", command.get_args())
        }
    };
    let stdout = receive(stdout);
    let stderr = receive(stderr);
    ProgramResult { stdout, stderr, status: child.wait().unwrap().code().unwrap_or(-1) }
}

fn read_in_background(stream: impl Read + Send + 'static) -> Receiver<io::Result<String>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(io::read_to_string(stream)));
    receiver
}
