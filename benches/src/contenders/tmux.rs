//! tmux, with `pipe-pane` for the output and `wait-for` for the end.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::raw_log::RawLog;
use super::{Capture, Contender, quoted};
use crate::fixture::{Cleanup, Fixture, run};
use crate::samples::time_of;
use crate::sys::MeasuredProcess;

pub struct Tmux<'a> {
    client: TmuxClient<'a>,
    /// As in `tmux 3.6a`.
    name: String,
    server: MeasuredProcess,
    log: RawLog,
    _cleanup: Cleanup,
}

struct TmuxClient<'a> {
    fixture: &'a Fixture,
    program: PathBuf,
    socket: PathBuf,
}

impl<'a> Tmux<'a> {
    pub fn start(fixture: &'a Fixture, program: PathBuf) -> Result<Self> {
        let socket = fixture.home().join(fixture.unique_name("tmux"));
        let log = fixture.home().join(fixture.unique_name("tmux-log"));
        let client = TmuxClient { fixture, program, socket };
        let name = run(&mut client.command(&["-V"]))?.trim().to_owned();
        fixture.note_version(&name);
        let _cleanup = Cleanup::new(&client.command(&["kill-server"]))?;
        // The shell function `d` signals the end of a command. Its name is short, since bash reads a byte at a time.
        let done = format!("d() {{ {} -S {} wait-for -S d; }}", quoted(&client.program), quoted(&client.socket));
        let new = ["-u", "-f", "/dev/null", "new-session", "-dP", "-F", "#{pid}", "-x", "120", "-y", "40", "bash"];
        let server = MeasuredProcess(run(&mut client.command(&new))?.trim().parse()?);
        run(&mut client.command(&["pipe-pane", &format!("exec cat >{}", quoted(&log))]))?;
        client.run(&done)?;
        Ok(Self { client, name, server, log: RawLog(log), _cleanup })
    }
}

impl TmuxClient<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.fixture.command(&self.program);
        command.arg("-S").arg(&self.socket).args(arguments);
        command
    }

    fn run(&self, text: &str) -> Result<Duration> {
        let mut command = self.command(&["send-keys", &format!("{text}; d"), "Enter", ";", "wait-for", "d"]);
        time_of(|| run(&mut command))
    }
}

impl Contender for Tmux<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn server(&self) -> MeasuredProcess {
        self.server
    }

    fn round_trip(&mut self) -> Result<Duration> {
        self.client.run("true")
    }

    fn capture(&mut self, command: &str) -> Result<Capture> {
        self.log.during(|| self.client.run(command))
    }
}
