//! Accepting a command for the shell that the busy command has opened.

use std::time::{Duration, Instant};

use pct_core::command::CommandId;
use pct_core::session::{HandshakeOutcome, Scope};
use pct_core::shell::nested;
use pct_core::wire::Submit;
use pct_core::{Error, ErrorCode, Remedy, limits};

use super::submit::{check_only_after, program_command};
use crate::cancel::cancelled;
use crate::engine::{Driver, Engine, Locked, Requester};

/// How long the nested shell gets to show its prompt.
const PROMPT_TIMEOUT: Duration = Duration::from_secs(5);
const PROBE_INTERVAL: Duration = Duration::from_millis(40);

impl Engine {
    pub(super) fn submit_nested(
        &self,
        driver: &mut Locked<'_>,
        submit: &Submit,
        scope: Scope,
        caller: &dyn Requester,
    ) -> Result<CommandId, Error> {
        limits::check("a command for a nested shell", submit.command.len(), limits::INSIDE, "copy it there as a file")?;
        if submit.cwd.is_some() || submit.queue_ms.is_some() {
            return Err(Error::usage("a nested shell takes no directory and has no queue", "use `cd` in the command"));
        }
        let outer = self.wait_for_nested_prompt(driver)?;
        check_only_after(driver, submit)?;
        if caller.is_gone() {
            return Err(cancelled());
        }
        let command = program_command(submit, scope);
        let handshake = driver.update(|machine, now| machine.handle_nested_submit(command, now));
        // The pump keeps the machine's deadlines, and there is a new one.
        self.pty.wake();
        loop {
            match driver.machine.take_handshake_outcome(handshake) {
                Some(HandshakeOutcome::Started(id)) => return Ok(id),
                Some(HandshakeOutcome::Failed) => {
                    return Err(no_shell(outer, "a line was typed to find one, and no shell answered"));
                }
                None => self.changed.wait(driver),
            }
        }
    }

    /// Waits until the current command shows what may be a shell's prompt, and returns that command.
    fn wait_for_nested_prompt(&self, driver: &mut Locked<'_>) -> Result<CommandId, Error> {
        let deadline = Instant::now() + PROMPT_TIMEOUT;
        loop {
            let Some(id) = driver.machine.lifecycle().current() else {
                let name = &driver.files.name;
                let message = format!("no command is running in {name}, so there is no shell to run inside");
                return Err(Error::with_remedy(ErrorCode::Idle, message, Remedy::OpenNestedShell));
            };
            self.probe(driver);
            let is_steady = driver.machine.lifecycle().current() == Some(id) && !driver.machine.is_in_handshake();
            if is_steady && driver.machine.prompt().is_some() {
                if !self.may_be_nested_prompt(driver) {
                    return Err(no_shell(id, "it waits for other input"));
                }
                return Ok(id);
            }
            if Instant::now() >= deadline {
                return Err(no_shell(id, "it is at work"));
            }
            Locked::unlocked(driver, || std::thread::sleep(PROBE_INTERVAL));
        }
    }

    /// Whether the question that stands may be the prompt of a shell that the running command has opened.
    fn may_be_nested_prompt(&self, driver: &mut Driver) -> bool {
        let is_own_shell = driver.machine.dialect().is_some() && driver.shell.foreground().is_hooked_shell();
        if is_own_shell || driver.machine.lifecycle().running().is_none() {
            return false;
        }
        let is_full_screen = driver.capture.screen.modes().alternate_screen;
        let discipline = self.pty.modes().map(|modes| modes.discipline());
        !is_full_screen && driver.machine.prompt().is_some_and(|line| nested::may_be_a_prompt(line, discipline))
    }
}

fn no_shell(id: CommandId, reason: &str) -> Error {
    let message = format!("command {id} is not at the prompt of a shell: {reason}");
    Error::with_remedy(ErrorCode::Busy, message, Remedy::LookAnswerOrFork)
}
