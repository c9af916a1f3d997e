//! Changing the permission mode.

use pct_core::Error;
use serde::Serialize;

use super::audit::{AuditEvent, Subject};
use super::{Caller, Gate, Question, Refusal};
use crate::config::{Edit, Mode};

/// A change of the permission mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ModeChange {
    /// The mode that the caller asked for.
    pub mode: Mode,
    /// The mode that held for the caller before.
    pub previous: Mode,
    /// Whether it is saved in the config.
    pub persist: bool,
}

impl Gate {
    /// Sets the mode for the caller's connection, and with `persist` in the config too. A looser one needs approval.
    pub fn change_mode(&self, caller: &Caller, mode: Mode, persist: bool) -> Result<ModeChange, Refusal> {
        let rules = self.rules(caller)?;
        if caller.connection.is_none() && !persist {
            let message = "a stateless request belongs to no connection that could keep a mode";
            return Err(Error::usage(message, "add persist, which saves it for every client").into());
        }
        let change = ModeChange { mode, previous: rules.policy.mode(), persist };

        // The gate's own mode may be looser than the file's, and writing that to the file loosens every other client.
        let loosens_config = persist && mode > rules.config.permission_mode;
        let mut approved_by = None;
        if mode > change.previous || loosens_config {
            let approval = self.get_approval(caller, &Question::Loosen { mode, persist }, Subject::Mode(change))?;
            approved_by = Some(approval.approver);
        }

        if persist {
            self.config_file.edit(Edit::SetMode(mode)).map_err(Error::from)?;
        }
        if let Some(connection) = &caller.connection {
            connection.set_mode(mode);
        }
        self.record(Some(caller), AuditEvent::Mode { change, approved_by });
        Ok(change)
    }
}
