//! GNU screen, with its log for the output and a named pipe for the end.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::Result;

use super::raw_log::RawLog;
use super::{Capture, Contender};
use crate::fixture::{Cleanup, Fixture, reap, run};
use crate::samples::time_of;
use crate::sys::MeasuredProcess;

pub struct GnuScreen<'a> {
    client: ScreenClient<'a>,
    server: Child,
    log: RawLog,
    cleanup: Option<Cleanup>,
}

struct ScreenClient<'a> {
    fixture: &'a Fixture,
    program: PathBuf,
    /// The name of the session, and of its pipe.
    name: String,
    /// Held open at both ends, so that neither side waits in opening it.
    pipe: File,
}

impl<'a> GnuScreen<'a> {
    pub fn start(fixture: &'a Fixture, program: PathBuf) -> Result<Self> {
        let name = fixture.unique_name("screen");
        run(fixture.command("mkfifo").arg(&name))?;
        let pipe = File::options().read(true).write(true).open(fixture.home().join(&name))?;
        let client = ScreenClient { fixture, program, name, pipe };
        let version = client.command(&["-v"]).output()?.stdout;
        let version = String::from_utf8_lossy(&version);
        let number = version.split(' ').nth(2).unwrap_or("of unknown version");
        fixture.note_version(format!("GNU screen {number}"));
        let log = fixture.unique_name("screen-log");
        let shell = format!("stty rows 40 cols 120; echo >{}; exec bash", client.name);
        let cleanup = Some(Cleanup::new(&client.command(&["-X", "quit"]))?);
        let start = ["-U", "-c", "/dev/null", "-Dm", "-L", "-Logfile", &log, "sh", "-c", &shell];
        let server = client.command(&start).spawn()?;
        let screen = Self { client, server, log: RawLog(fixture.home().join(log)), cleanup };
        screen.client.await_signal()?;
        run(&mut screen.client.command(&["-p", "0", "-X", "width", "-w", "120", "40"]))?;
        Ok(screen)
    }
}

impl ScreenClient<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.fixture.command(&self.program);
        command.env("SCREENDIR", self.fixture.home().join("screens")).args(["-S", &self.name]).args(arguments);
        command
    }

    fn run(&self, text: &str) -> Result<Duration> {
        let mut command = self.command(&["-p", "0", "-X", "stuff", &format!("{text}; echo >{}\n", self.name)]);
        time_of(|| {
            run(&mut command)?;
            self.await_signal()
        })
    }

    fn await_signal(&self) -> Result<()> {
        Ok((&self.pipe).read_exact(&mut [0])?)
    }
}

impl Contender for GnuScreen<'_> {
    fn name(&self) -> &str {
        super::GNU_SCREEN
    }

    fn server(&self) -> MeasuredProcess {
        MeasuredProcess(self.server.id())
    }

    fn round_trip(&mut self) -> Result<Duration> {
        self.client.run("true")
    }

    fn capture(&mut self, command: &str) -> Result<Capture> {
        // The log is buffered, so more output has to push the command's last bytes out. That is not timed.
        let mut time = Duration::ZERO;
        let capture = self.log.during(|| {
            time = self.client.run(command)?;
            self.client.run("printf '%32768s\\\\n'")
        })?;
        Ok(Capture { time, ..capture })
    }
}

impl Drop for GnuScreen<'_> {
    fn drop(&mut self) {
        // Dropping the cleanup tells the server to quit.
        self.cleanup = None;
        reap(&mut self.server);
    }
}
