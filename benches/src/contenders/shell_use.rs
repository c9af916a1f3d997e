//! shell-use, a library inside a Python process, which keeps the time itself.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use super::dialogue::Dialogue;
use super::{Capture, Contender};
use crate::lab::Lab;
use crate::sys::Process;

pub struct ShellUse {
    driver: Dialogue,
    output: PathBuf,
}

impl ShellUse {
    pub fn start(lab: &Lab, python: &Path) -> Result<Self> {
        lab.note_package("shell-use");
        let output = lab.home().join(lab.fresh("shell-use"));
        let script = include_str!("drive_shell_use.py");
        Ok(Self { driver: Dialogue::start(lab.command(python).args(["-c", script]).arg(&output))?, output })
    }
}

impl Contender for ShellUse {
    fn name(&self) -> &str {
        "shell-use"
    }

    fn server(&self) -> Process {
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
