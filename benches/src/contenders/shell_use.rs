//! shell-use, a library inside a Python process, which times its own calls.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use super::json_process::JsonProcess;
use super::{Capture, Contender};
use crate::fixture::Fixture;
use crate::sys::MeasuredProcess;

pub struct ShellUse {
    driver: JsonProcess,
    output: PathBuf,
}

impl ShellUse {
    pub fn start(fixture: &Fixture, python: &Path) -> Result<Self> {
        fixture.note_package("shell-use");
        let output = fixture.home().join(fixture.unique_name("shell-use"));
        let script = include_str!("drive_shell_use.py");
        let driver = JsonProcess::start(fixture.command(python).args(["-c", script]).arg(&output))?;
        Ok(Self { driver, output })
    }
}

impl Contender for ShellUse {
    fn name(&self) -> &str {
        "shell-use"
    }

    fn server(&self) -> MeasuredProcess {
        self.driver.process()
    }

    fn round_trip(&mut self) -> Result<Duration> {
        Ok(self.capture("true")?.time)
    }

    fn capture(&mut self, command: &str) -> Result<Capture> {
        self.driver.send(&json!(command))?;
        let seconds = self.driver.receive()?.as_f64().context("the driver gave no time")?;
        Ok(Capture { time: Duration::try_from_secs_f64(seconds)?, bytes: fs::read(&self.output)? })
    }
}
