//! All that a client and a server say to each other: the messages of [`pct_core::wire`], whose types are released and
//! cannot grow, and the later ones. A server of an earlier release refuses a later request as unsupported.

use pct_core::Error;
use pct_core::command::CommandId;
use pct_core::wire::{self, Request, Response, Submit};
use serde::{Deserialize, Serialize};

/// What a client asks.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Call {
    First(Request),
    Later(LaterRequest),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) enum LaterRequest {
    /// Accept a command that runs in a subshell. Answered as [`Request::Submit`] is.
    SubmitToSubshell(Submit),
    /// Answered by [`LaterResponse::Notes`]. A command that has ended has its notes in its record instead.
    Notes { id: CommandId },
}

/// What a server answers.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Answer {
    First(Response),
    Later(LaterResponse),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum LaterResponse {
    /// What has happened beside a running command so far.
    Notes(Vec<String>),
}

impl Call {
    pub(crate) fn decode(line: &[u8]) -> Result<Self, Error> {
        wire::decode(line).map(Self::First).or_else(|error| wire::decode(line).map(Self::Later).map_err(|_| error))
    }

    /// The command that it submits, if it does.
    pub(crate) fn submit(&self) -> Option<&Submit> {
        match self {
            Self::First(Request::Submit(submit)) | Self::Later(LaterRequest::SubmitToSubshell(submit)) => Some(submit),
            _ => None,
        }
    }

    /// Whether it changes the session, so that it must not happen once its caller has been told that it failed.
    pub(crate) fn has_effect(&self) -> bool {
        use wire::Viewing::Press;
        let acts = matches!(
            self,
            Self::First(
                Request::Input { .. }
                    | Request::Stop { .. }
                    | Request::Resize { .. }
                    | Request::Kill {}
                    | Request::Retire { .. }
                    | Request::Viewing(Press { .. })
            )
        );
        acts || self.submit().is_some()
    }
}

impl Answer {
    pub(crate) fn decode(line: &[u8]) -> Result<Self, Error> {
        wire::decode(line).map(Self::First).or_else(|error| wire::decode(line).map(Self::Later).map_err(|_| error))
    }
}

impl From<Request> for Call {
    fn from(request: Request) -> Self {
        Self::First(request)
    }
}
