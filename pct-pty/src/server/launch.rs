//! Starting a server: its order goes to its standard input, and it answers on its standard output when it listens.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use pct_core::wire::{self, Response};
use pct_core::{Error, ErrorCode, SessionName, limits};
use serde::{Deserialize, Serialize};

use crate::options::Blueprint;
use crate::store::Folder;
use crate::sys;

const PATIENCE: Duration = Duration::from_secs(20);

/// What a new server is told. The shell's variables are the server's own environment.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Order {
    pub name: SessionName,
    pub folder: OsString,
    pub project_dir: String,
    pub kind: String,
    pub blueprint: Blueprint,
}

impl Order {
    pub(super) fn receive() -> Result<Self, Error> {
        wire::decode(&read_line(io::stdin()))
    }
}

/// Starts `program` as a session's server, and waits until it listens.
pub(crate) fn launch(program: &Path, order: &Order, variables: Vec<(OsString, OsString)>) -> Result<(), Error> {
    let failed = |cause: &dyn std::fmt::Display| {
        let message = format!("cannot start a server with {}: {cause}", program.display());
        Error::new(ErrorCode::Server, message, "check that it is pct, or a program that calls serve_if_asked")
    };
    let mut command = Command::new(program);
    // The name is only for people who read the process list.
    command.args([sys::SERVE_ARGUMENT, order.name.as_str()]).env_clear().envs(variables);
    command.env(sys::MARKER_VARIABLE, Folder::new(order.folder.clone().into()).marker());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = sys::spawn_detached(&mut command).map_err(|cause| failed(&cause))?;
    // A program that does not read this is found out by its answer.
    server.stdin.take().map(|mut input| input.write_all(&wire::encode(order)));
    let (sender, answer) = mpsc::channel();
    let reaper = std::thread::Builder::new().name("pct-reap".into()).spawn(move || {
        let _ = sender.send(server.stdout.take().map(read_line).unwrap_or_default());
        // A caller that outlives the server would otherwise keep its zombie.
        let _ = server.wait();
    });
    reaper.map_err(|cause| failed(&cause))?;
    match answer.recv_timeout(PATIENCE).map(|line| wire::decode(&line)) {
        Ok(Ok(Response::Done {})) => Ok(()),
        Ok(Ok(Response::Refused(error))) => Err(error),
        _ => Err(failed(&"it did not answer as a server does")),
    }
}

fn read_line(input: impl Read) -> Vec<u8> {
    let mut line = Vec::new();
    let _ = BufReader::new(input.take(limits::FRAME as u64)).read_until(b'\n', &mut line);
    line
}
