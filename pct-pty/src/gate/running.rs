//! Deciding what a caller may do to a command that is running: type into it, stop it, and restart it.

use std::path::Path;

use pct_core::keys::Key;

use super::audit::{AuditEvent, CommandRef};
use super::{Attempt, Caller, Gate, Permit, Refusal, Rules};
use crate::config::Mode;
use crate::permissions::Typing;
use crate::{Grant, Status, Summary};

impl Gate {
    /// Decides whether the caller may type `text` and then `keys` into `running`. A line's text ends with `\r`.
    ///
    /// Send the input with [`Input::only_into`](crate::Input::only_into), so that it cannot reach a later command.
    pub fn authorize_input(
        &self,
        caller: &Caller,
        running: &Summary,
        text: Option<&str>,
        keys: &[Key],
    ) -> Result<(), Refusal> {
        let grant = grant_of(running)?;
        let mode = self.rules(caller)?.policy.mode();
        let typing = typing_under(grant, mode);
        let is_text_permitted = text.is_none_or(|text| typing.permits_text(text));
        if is_text_permitted && keys.iter().all(|key| typing.permits_key(key)) {
            return Ok(());
        }
        let refusal = Refusal::Input(typing);
        let event = AuditEvent::RefusedInput { command_ref: CommandRef::of(running), reason: refusal.to_string() };
        self.record(Some(caller), event);
        Err(refusal)
    }

    /// Records that the caller has typed into `running`. What was typed is left out, because it may be a password.
    pub fn record_input(&self, caller: &Caller, running: &Summary) {
        self.record(Some(caller), AuditEvent::Input(CommandRef::of(running)));
    }

    /// Decides whether the caller may stop the session's running command, and with `close` end the session too.
    ///
    /// The config is not read, so that a command can be stopped while the config has a mistake in it.
    pub fn authorize_stop(&self, caller: &Caller, status: &Status, close: bool) -> Result<(), Refusal> {
        let running = status.running();
        if let Some(running) = running {
            grant_of(running)?;
        }
        let event = AuditEvent::Stop { session: &status.session, id: running.map(|running| running.id), close };
        self.record(Some(caller), event);
        Ok(())
    }

    /// Decides whether the caller may end a session, and with it the jobs and copies whose statuses are `dependents`.
    pub fn authorize_close(&self, caller: &Caller, status: &Status, dependents: &[Status]) -> Result<(), Refusal> {
        for running in dependents.iter().filter_map(Status::running) {
            grant_of(running)?;
        }
        self.authorize_stop(caller, status, true)
    }

    /// Decides whether the caller may end what was started with `&` in the session. As with closing it, that is
    /// refused while a person's command runs there.
    pub fn authorize_stop_background(&self, caller: &Caller, status: &Status) -> Result<(), Refusal> {
        if let Some(running) = status.running() {
            grant_of(running)?;
        }
        self.record(Some(caller), AuditEvent::StopBackground { session: &status.session });
        Ok(())
    }

    /// As [`authorize`](Self::authorize), for a command that is to take the place of the one in `job`.
    ///
    /// It is judged by today's rules, even if it is the job's own command. Stop the job only after this has succeeded.
    pub fn authorize_restart(
        &self,
        caller: &Caller,
        rules: &Rules,
        attempt: &mut Attempt,
        shell_dir: &Path,
        job: &Status,
    ) -> Result<Permit, Refusal> {
        if let Some(latest) = &job.latest {
            grant_of(latest)?;
        }
        let permit = self.authorize(caller, rules, attempt, shell_dir)?;
        if job.running().is_some() {
            self.authorize_stop(caller, job, false)?;
        }
        Ok(permit)
    }
}

fn grant_of(command: &Summary) -> Result<Grant, Refusal> {
    command.grant.ok_or_else(|| Refusal::ForeignCommand { session: command.session.clone(), id: command.id })
}

fn typing_under(grant: Grant, mode: Mode) -> Typing {
    if mode == Mode::AllowAll {
        return Typing::Anything;
    }
    match grant {
        Grant::Approved | Grant::Listed => Typing::Anything,
        Grant::Pager => Typing::Paging,
        Grant::AllowAll | Grant::Configured => Typing::Nothing,
    }
}
