//! The ports and the background processes of a session.

use pct_core::command::CommandId;
use pct_core::{Error, ErrorCode};

use super::{Terminal, Wait};
use crate::message::{LaterRequest, LaterResponse};
use crate::transport::wrong_answer;

impl Terminal {
    /// The TCP ports that the session's processes listen on, in order. Its jobs have their own.
    pub fn ports(&self) -> Result<Vec<u16>, Error> {
        self.ports_of(None)
    }

    /// Ends the processes that finished commands have left running, as with `&`, and returns how many there were. The
    /// running command, the jobs, and what the start-up files have started all go on.
    pub fn stop_background(&self) -> Result<usize, Error> {
        match self.call_later(LaterRequest::StopBackground {})? {
            LaterResponse::Stopped(count) => Ok(count),
            _ => Err(wrong_answer()),
        }
    }

    /// A server of an earlier release cannot tell ports. It must refuse such a wait before anything runs.
    pub(super) fn check_tells_ports(&self, wait: &Wait) -> Result<(), Error> {
        if wait.port.is_some() {
            self.ports()?;
        }
        Ok(())
    }

    /// The ports of one command's processes, or else of all.
    pub(super) fn ports_of(&self, id: Option<CommandId>) -> Result<Vec<u16>, Error> {
        match self.call_later(LaterRequest::Ports { id }) {
            Ok(LaterResponse::Ports(ports)) => Ok(ports),
            Ok(_) => Err(wrong_answer()),
            Err(error) if error.code == ErrorCode::NoSession => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }
}
