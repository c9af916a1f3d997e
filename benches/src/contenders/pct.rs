//! The `pct` command, with a background session.

use std::fs::{self, File};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use pct_pty::{Client, Places, Selector, Sessions};

use super::{Capture, Contender};
use crate::fixture::{Cleanup, Fixture, PctBinary, run};
use crate::samples::{time_of, timed};
use crate::sys::MeasuredProcess;

pub struct Pct<'a> {
    fixture: &'a Fixture,
    binary: &'a PctBinary,
    session: String,
    server: MeasuredProcess,
    _cleanup: Cleanup,
}

impl<'a> Pct<'a> {
    /// A new session of the pct that is measured.
    pub fn start(fixture: &'a Fixture) -> Result<Self> {
        Self::start_binary(fixture, &fixture.pct)
    }

    /// A new session of the baseline, if there is one.
    pub fn start_baseline(fixture: &'a Fixture) -> Result<Option<Self>> {
        fixture.baseline.as_ref().map(|binary| Self::start_binary(fixture, binary)).transpose()
    }

    fn start_binary(fixture: &'a Fixture, binary: &'a PctBinary) -> Result<Self> {
        let session = fixture.unique_name("session");
        let _cleanup = Cleanup::new(fixture.pct_command(binary).args(["-s", &session, "kill"]))?;
        run(fixture.pct_command(binary).args(["-s", &session, "run", "true"]))?;
        let status = connect(binary, &session)?.status()?;
        let server = MeasuredProcess(status.server_pid.context("the session has no server")?);
        Ok(Self { fixture, binary, session, server, _cleanup })
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.fixture.pct_command(self.binary);
        command.args(["-s", &self.session]).args(arguments);
        command
    }

    /// The same session, through the library.
    pub fn client(&self) -> Result<Client> {
        connect(self.binary, &self.session)
    }

    /// Times `pct ARGUMENTS > FILE`, and returns what the file then holds.
    pub fn capture_with(&self, arguments: &[&str]) -> Result<Capture> {
        let path = self.fixture.home().join(format!("{}.out", self.session));
        let mut command = self.command(arguments);
        command.stdout(File::create(&path)?);
        let (time, status) = timed(|| Ok(command.status()?))?;
        ensure!(status.success(), "pct {arguments:?}: {status}");
        let bytes = fs::read(&path)?;
        fs::remove_file(path)?;
        Ok(Capture { time, bytes })
    }
}

fn connect(binary: &PctBinary, session: &str) -> Result<Client> {
    let sessions = Sessions::new(Places::under(&binary.state));
    Ok(sessions.open(&Selector::here().name(session.parse()?))?)
}

impl Contender for Pct<'_> {
    fn name(&self) -> &str {
        self.binary.name
    }

    fn server(&self) -> MeasuredProcess {
        self.server
    }

    fn round_trip(&mut self) -> Result<Duration> {
        let mut command = self.command(&["run", "true"]);
        time_of(|| run(&mut command))
    }

    fn capture(&mut self, command: &str) -> Result<Capture> {
        self.capture_with(&["run", command])
    }
}
