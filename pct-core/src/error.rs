//! Why pct refused or failed, and what to try next.

use std::fmt;

use serde::{Deserialize, Serialize};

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
    /// What to try next.
    pub hint: String,
}

impl Error {
    /// An error with its cause and the next step.
    pub fn new(code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into() }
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
