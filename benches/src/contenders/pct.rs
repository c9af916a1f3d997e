//! The `pct` command, with a background session.

use std::fs::{self, File};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use pct_pty::{Client, Places, Selector, Sessions};

use super::{Capture, Contender};
use crate::lab::{Cleanup, Lab, run};
use crate::samples::timed;
use crate::sys::Process;

pub struct Pct<'a> {
    lab: &'a Lab,
    session: String,
    server: Process,
    _cleanup: Cleanup,
}

impl<'a> Pct<'a> {
    pub fn start(lab: &'a Lab) -> Result<Self> {
        let session = lab.fresh("session");
        let _cleanup = Cleanup::new(lab.command(&lab.pct).args(["-s", &session, "kill"]))?;
        let mut pct = Self { lab, session, server: Process(0), _cleanup };
        pct.round_trip()?;
        pct.server = Process(pct.client()?.status()?.server_pid.context("the session has no server")?);
        Ok(pct)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.lab.command(&self.lab.pct);
        command.args(["-s", &self.session]).args(arguments);
        command
    }

    /// The same session, through the library.
    pub fn client(&self) -> Result<Client> {
        let sessions = Sessions::new(Places::under(self.lab.home().join("pct")));
        Ok(sessions.open(&Selector::here().name(self.session.parse()?))?)
    }

    /// `pct ARGUMENTS > FILE`.
    pub fn capture_with(&self, arguments: &[&str]) -> Result<Capture> {
        let path = self.lab.home().join(format!("{}.out", self.session));
        let mut command = self.command(arguments);
        command.stdout(File::create(&path)?);
        let (time, status) = timed(|| Ok(command.status()?))?;
        ensure!(status.success(), "pct {arguments:?}: {status}");
        let bytes = fs::read(&path)?;
        fs::remove_file(path)?;
        Ok(Capture { time, bytes })
    }
}

impl Contender for Pct<'_> {
    fn name(&self) -> &str {
        "pct"
    }

    fn server(&self) -> Process {
        self.server
    }

    fn round_trip(&mut self) -> Result<Duration> {
        let mut command = self.command(&["run", "true"]);
        Ok(timed(|| run(&mut command))?.0)
    }

    fn capture(&mut self, command: &str) -> Result<Capture> {
        self.capture_with(&["run", command])
    }
}
