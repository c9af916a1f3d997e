//! What a tool has to tell about a command, before it is put in the server's shape.

use pct_pty::gate::Mask;
use pct_pty::{Outcome, State};

pub struct CommandReport {
    pub outcome: Outcome,
    /// The arguments with which a tool reaches the command's session or job.
    pub address: String,
    /// They are shown before the command's own notes.
    pub notes: Vec<String>,
    /// The screen of a full-screen program, in a compact result.
    pub screen: Option<String>,
    /// The most characters of output and screen together.
    pub budget: usize,
    pub purpose: Purpose,
}

/// Why the command is reported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The call ran it, waited for it or typed into it.
    Follow,
    /// The call ran it in a copy of the busy default shell.
    FollowInCopy,
    Read,
    Stop,
}

impl CommandReport {
    /// A call that only reads or stops has succeeded whatever the command's code.
    pub fn is_error(&self) -> bool {
        let has_failed = self.outcome.state == State::Lost || self.outcome.exit_code.is_some_and(|code| code != 0);
        has_failed && matches!(self.purpose, Purpose::Follow | Purpose::FollowInCopy)
    }

    pub fn mask(&mut self, mask: &Mask) {
        let summary = &mut self.outcome.summary;
        let texts = [&mut self.outcome.output, &mut summary.command];
        for text in texts.into_iter().chain(&mut summary.prompt).chain(&mut summary.notes).chain(&mut self.screen) {
            mask.apply(text);
        }
    }

    /// The notes on what is missing from the output and from the shell.
    pub fn losses(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.outcome.output_missing {
            notes.push("some output is no longer stored".into());
        }
        if self.outcome.shell_restarted {
            notes.push("the shell restarted, and kept only its directory and exported variables".into());
        }
        notes
    }
}

/// `port 80` or `ports 80 443`, if there are any.
pub fn describe_ports(ports: &[u16]) -> Option<String> {
    let numbers: Vec<_> = ports.iter().map(u16::to_string).collect();
    match &numbers[..] {
        [] => None,
        [only] => Some(format!("port {only}")),
        _ => Some(format!("ports {}", numbers.join(" "))),
    }
}
