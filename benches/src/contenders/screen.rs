//! GNU screen, with its log for the output and a named pipe for the end.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::Result;

use super::raw_log::RawLog;
use super::{Capture, Contender};
use crate::lab::{Cleanup, Lab, run};
use crate::samples::timed;
use crate::sys::Process;

pub struct Screen<'a> {
    remote: Remote<'a>,
    server: Child,
    log: RawLog,
    cleanup: Option<Cleanup>,
}

struct Remote<'a> {
    lab: &'a Lab,
    program: PathBuf,
    /// The name of the session, and of its pipe.
    name: String,
    /// Held open at both ends, so that neither side waits in opening it.
    pipe: File,
}

impl<'a> Screen<'a> {
    pub fn start(lab: &'a Lab, program: PathBuf) -> Result<Self> {
        let name = lab.fresh("screen");
        run(lab.command("mkfifo").arg(&name))?;
        let pipe = File::options().read(true).write(true).open(lab.home().join(&name))?;
        let remote = Remote { lab, program, name, pipe };
        let version = remote.command(&["-v"]).output()?.stdout;
        lab.note_version(format!("GNU screen {}", String::from_utf8_lossy(&version).split(' ').nth(2).unwrap_or("?")));
        let log = lab.fresh("screen-log");
        let shell = format!("stty rows 40 cols 120; echo >{}; exec bash", remote.name);
        let cleanup = Some(Cleanup::new(&remote.command(&["-X", "quit"]))?);
        let start = ["-U", "-c", "/dev/null", "-Dm", "-L", "-Logfile", &log, "sh", "-c", &shell];
        let server = remote.command(&start).spawn()?;
        let screen = Self { remote, server, log: RawLog(lab.home().join(log)), cleanup };
        screen.remote.await_signal()?;
        run(&mut screen.remote.command(&["-p", "0", "-X", "width", "-w", "120", "40"]))?;
        Ok(screen)
    }
}

impl Remote<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.lab.command(&self.program);
        command.env("SCREENDIR", self.lab.home().join("screens")).args(["-S", &self.name]).args(arguments);
        command
    }

    fn run(&self, text: &str) -> Result<Duration> {
        let mut command = self.command(&["-p", "0", "-X", "stuff", &format!("{text}; echo >{}\n", self.name)]);
        Ok(timed(|| run(&mut command).and_then(|_| self.await_signal()))?.0)
    }

    fn await_signal(&self) -> Result<()> {
        Ok((&self.pipe).read_exact(&mut [0])?)
    }
}

impl Contender for Screen<'_> {
    fn name(&self) -> &str {
        "GNU screen"
    }

    fn server(&self) -> Process {
        Process(self.server.id())
    }

    fn round_trip(&mut self) -> Result<Duration> {
        self.remote.run("true")
    }

    fn capture(&mut self, command: &str) -> Result<Capture> {
        // The log is buffered, so more output has to push the command's last bytes out. That is not timed.
        let mut time = Duration::ZERO;
        let capture = self.log.during(|| {
            time = self.remote.run(command)?;
            self.remote.run("printf '%32768s\\\\n'")
        })?;
        Ok(Capture { time, ..capture })
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        self.cleanup = None;
        let _ = self.server.wait();
    }
}
