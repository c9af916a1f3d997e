//! pairmux, on its built-in multiplexer.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::raw_log::RawLog;
use super::{Capture, Contender};
use crate::lab::{Cleanup, Lab, run};
use crate::samples::timed;
use crate::sys::Process;

pub struct Pairmux<'a> {
    remote: Remote<'a>,
    server: Process,
    log: RawLog,
    _cleanup: Cleanup,
}

struct Remote<'a> {
    lab: &'a Lab,
    program: PathBuf,
    /// The name of the terminal, and of its multiplexer's socket.
    name: String,
}

impl<'a> Pairmux<'a> {
    pub fn start(lab: &'a Lab, program: PathBuf) -> Result<Self> {
        lab.note_package("pairmux");
        let remote = Remote { lab, program, name: lab.fresh("pairmux") };
        let _cleanup = Cleanup::new(&remote.command(&["kill", "--all"]))?;
        run(&mut remote.command(&["new", "--name", &remote.name]))?;
        let server = Process(remote.run("echo $PPID")?["output"].as_str().unwrap_or_default().trim().parse()?);
        let sockets = fs::read_dir(lab.home().join(".local/state/pairmux/.sockets"))?;
        let mut logs = sockets.flatten().map(|socket| socket.path().join(&remote.name).join("raw.log"));
        let log = RawLog(logs.find(|log| log.exists()).context("pairmux has no raw.log")?);
        Ok(Self { remote, server, log, _cleanup })
    }
}

impl Remote<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.lab.command(&self.program);
        command.env("PAIRMUX_BACKEND", "builtin").args(["--json", "--socket", &self.name]).args(arguments);
        command
    }

    fn run(&self, text: &str) -> Result<Value> {
        let mut command = self.command(&["run", &self.name, text, "--timeout", "600s"]);
        let mut answer: Value = serde_json::from_str(&run(&mut command)?)?;
        // It takes some progress displays for a question.
        while answer["status"] == "awaiting-input" {
            let mut wait = self.command(&["wait", &self.name, "--done", "--timeout", "600s"]);
            answer = serde_json::from_str(&run(&mut wait)?)?;
        }
        ensure!(answer["exit_code"] == 0, "pairmux did not finish `{text}`: {:.300}", answer.to_string());
        Ok(answer)
    }
}

impl Contender for Pairmux<'_> {
    fn name(&self) -> &str {
        "pairmux"
    }

    fn server(&self) -> Process {
        self.server
    }

    fn round_trip(&mut self) -> Result<Duration> {
        Ok(timed(|| self.remote.run("true"))?.0)
    }

    /// `run` gives only the head and the tail. The `pairmux log` that would give the rest is not timed.
    fn capture(&mut self, command: &str) -> Result<Capture> {
        self.log.during(|| self.remote.run(command))
    }
}
