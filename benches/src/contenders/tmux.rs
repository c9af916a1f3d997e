//! tmux, with `pipe-pane` for the output and `wait-for` for the end.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::raw_log::RawLog;
use super::{Capture, Contender, quoted};
use crate::lab::{Cleanup, Lab, run};
use crate::samples::timed;
use crate::sys::Process;

pub struct Tmux<'a> {
    remote: Remote<'a>,
    /// As in `tmux 3.6a`.
    name: String,
    server: Process,
    log: RawLog,
    _cleanup: Cleanup,
}

struct Remote<'a> {
    lab: &'a Lab,
    program: PathBuf,
    socket: PathBuf,
}

impl<'a> Tmux<'a> {
    pub fn start(lab: &'a Lab, program: PathBuf) -> Result<Self> {
        let (socket, log) = (lab.home().join(lab.fresh("tmux")), lab.home().join(lab.fresh("tmux-log")));
        let remote = Remote { lab, program, socket };
        let name = run(&mut remote.command(&["-V"]))?.trim().to_owned();
        lab.note_version(&name);
        let _cleanup = Cleanup::new(&remote.command(&["kill-server"]))?;
        // The function keeps the typed line short, since bash reads it a byte at a time.
        let done = format!("d() {{ {} -S {} wait-for -S d; }}", quoted(&remote.program), quoted(&remote.socket));
        let new = ["-u", "-f", "/dev/null", "new-session", "-dP", "-F", "#{pid}", "-x", "120", "-y", "40", "bash"];
        let server = Process(run(&mut remote.command(&new))?.trim().parse()?);
        run(&mut remote.command(&["pipe-pane", &format!("exec cat >{}", quoted(&log))]))?;
        remote.run(&done)?;
        Ok(Self { remote, name, server, log: RawLog(log), _cleanup })
    }
}

impl Remote<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.lab.command(&self.program);
        command.arg("-S").arg(&self.socket).args(arguments);
        command
    }

    fn run(&self, text: &str) -> Result<Duration> {
        let mut command = self.command(&["send-keys", &format!("{text}; d"), "Enter", ";", "wait-for", "d"]);
        Ok(timed(|| run(&mut command))?.0)
    }
}

impl Contender for Tmux<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    fn server(&self) -> Process {
        self.server
    }

    fn round_trip(&mut self) -> Result<Duration> {
        self.remote.run("true")
    }

    fn capture(&mut self, command: &str) -> Result<Capture> {
        self.log.during(|| self.remote.run(command))
    }
}
