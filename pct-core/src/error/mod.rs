//! Why pct refused or failed, and what to try next.

mod remedy;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use remedy::Remedy;

/// The kind of an [`Error`], for programs to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    /// An argument makes no sense.
    Usage,
    /// The session does not exist, or has ended.
    NoSession,
    /// The session has no such command.
    NoCommand,
    /// A command is running, or a person is typing.
    Busy,
    /// There is no running command to take the input.
    Idle,
    /// A rule or the system forbids it.
    Denied,
    /// A limit was passed.
    TooLarge,
    /// The config file cannot be used.
    Config,
    /// The shell could not be started.
    Shell,
    /// A file or folder of pct's could not be read or written.
    Storage,
    /// The session's server could not be started or reached.
    Server,
    /// This platform, server or file format does not offer it.
    Unsupported,
    /// The caller gave up waiting.
    Cancelled,
    /// Anything else, including the codes of later versions.
    #[serde(other)]
    Other,
}

/// A refusal or failure: its cause, and the next step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Error {
    /// The kind of error.
    pub code: ErrorCode,
    /// What went wrong.
    pub message: String,
    /// What to try next, in words. It may name verbs of the `pct` command.
    pub hint: String,
    /// What to try next, for a front end to put in its own words.
    ///
    /// It is `None` if the hint suits every front end, and if the error came from a server of another version that
    /// sent no remedy or an unknown one.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "remedy::deserialize_if_known")]
    pub remedy: Option<Remedy>,
}

impl Error {
    /// An error with its cause and the next step.
    pub fn new(code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into(), remedy: None }
    }

    /// An error whose next step depends on the front end. Its hint is the remedy as the `pct` command words it.
    pub fn with_remedy(code: ErrorCode, message: impl Into<String>, remedy: Remedy) -> Self {
        Self { code, message: message.into(), hint: remedy.command_line_hint("pct"), remedy: Some(remedy) }
    }

    /// An argument makes no sense.
    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorCode::Usage, message, hint)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.message, self.hint)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_remedy_gives_the_hint_and_survives_the_wire() {
        let error = Error::with_remedy(ErrorCode::Idle, "command 3 is not running", Remedy::ReadResult { id: 3 });
        assert_eq!(error.hint, "`pct wait 3` shows how it ended");
        let line = serde_json::to_string(&error).unwrap();
        assert_eq!(serde_json::from_str::<Error>(&line).unwrap(), error);
    }

    #[test]
    fn an_error_without_a_remedy_has_three_keys() {
        let error = Error::usage("cause", "next step");
        let expected = json!({ "code": "usage", "message": "cause", "hint": "next step" });
        assert_eq!(json!(error), expected);
        assert_eq!(serde_json::from_value::<Error>(expected).unwrap(), error);
    }

    #[test]
    fn a_remedy_of_a_later_version_is_left_out() {
        for remedy in [json!({ "kind": "later", "job": 1 }), json!({ "kind": "read_result" }), json!(7), json!(null)] {
            let sent = json!({ "code": "busy", "message": "cause", "hint": "next step", "remedy": remedy });
            let error: Error = serde_json::from_value(sent).unwrap();
            assert_eq!(error, Error::new(ErrorCode::Busy, "cause", "next step"));
        }
    }
}
