//! A child process that speaks JSON, a line at a time.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::fixture::reap;
use crate::sys::MeasuredProcess;

pub struct JsonProcess {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl JsonProcess {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().context("no standard output")?);
        Ok(Self { child, answers })
    }

    pub fn process(&self) -> MeasuredProcess {
        MeasuredProcess(self.child.id())
    }

    pub fn send(&mut self, message: &Value) -> Result<()> {
        let input = self.child.stdin.as_mut().context("no standard input")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    pub fn receive(&mut self) -> Result<Value> {
        let mut line = String::new();
        ensure!(self.answers.read_line(&mut line)? > 0, "it ended before it answered");
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for JsonProcess {
    /// Waiting closes its input, at which it exits.
    fn drop(&mut self) {
        reap(&mut self.child);
    }
}
