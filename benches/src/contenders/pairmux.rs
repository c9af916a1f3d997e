//! pairmux, on its built-in multiplexer.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::raw_log::RawLog;
use super::{Capture, Contender};
use crate::fixture::{Cleanup, Fixture, run};
use crate::samples::time_of;
use crate::sys::MeasuredProcess;

pub struct Pairmux<'a> {
    client: PairmuxClient<'a>,
    server: MeasuredProcess,
    log: RawLog,
    _cleanup: Cleanup,
}

struct PairmuxClient<'a> {
    fixture: &'a Fixture,
    program: PathBuf,
    /// The name of the terminal, and of its multiplexer's socket.
    name: String,
}

impl<'a> Pairmux<'a> {
    pub fn start(fixture: &'a Fixture, program: PathBuf) -> Result<Self> {
        fixture.note_package("pairmux");
        let client = PairmuxClient { fixture, program, name: fixture.unique_name("pairmux") };
        let _cleanup = Cleanup::new(&client.command(&["kill", "--all"]))?;
        run(&mut client.command(&["new", "--name", &client.name]))?;
        let parent = client.run("echo $PPID")?;
        let server = MeasuredProcess(parent["output"].as_str().context("pairmux gave no output")?.trim().parse()?);
        let sockets = fs::read_dir(fixture.home().join(".local/state/pairmux/.sockets"))?;
        let mut logs = sockets.flatten().map(|socket| socket.path().join(&client.name).join("raw.log"));
        let log = RawLog(logs.find(|log| log.exists()).context("pairmux has no raw.log")?);
        Ok(Self { client, server, log, _cleanup })
    }
}

impl PairmuxClient<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.fixture.command(&self.program);
        command.env("PAIRMUX_BACKEND", "builtin").args(["--json", "--socket", &self.name]).args(arguments);
        command
    }

    fn run(&self, text: &str) -> Result<Value> {
        let mut command = self.command(&["run", &self.name, text, "--timeout", "600s"]);
        let mut answer: Value = serde_json::from_str(&run(&mut command)?)?;
        // pairmux mistakes some progress displays for a question.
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

    fn server(&self) -> MeasuredProcess {
        self.server
    }

    fn round_trip(&mut self) -> Result<Duration> {
        time_of(|| self.client.run("true"))
    }

    /// `run` gives only the head and the tail. The `pairmux log` that would give the rest is not timed.
    fn capture(&mut self, command: &str) -> Result<Capture> {
        self.log.during(|| self.client.run(command))
    }
}
