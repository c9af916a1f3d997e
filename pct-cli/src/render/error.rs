//! An error as a user sees it.

use std::fmt;

use pct_pty::{Error, ErrorCode};
use serde::Serialize;

/// How a hint that has no remedy begins a call of pct.
const CALL_IN_HINT: &str = "`pct ";

/// An error whose hint has its final words. A verb returns one when it words the hint itself.
#[derive(Debug, Serialize)]
pub struct WordedError {
    code: ErrorCode,
    message: String,
    hint: String,
}

/// The JSON of a refusal.
#[derive(Serialize)]
pub struct ErrorJson<'a> {
    pub error: &'a WordedError,
}

impl WordedError {
    pub fn new(code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into() }
    }

    /// `error` for a user whose calls must begin with `pct`, such as `"pct -s build"`, to reach their session.
    pub fn for_command_line(error: &Error, pct: &str) -> Self {
        let hint = match error.remedy {
            Some(remedy) => remedy.command_line_hint(pct),
            // A server of another version sends only words, and its `pct kill` must not end the wrong session.
            None => error.hint.replace(CALL_IN_HINT, &format!("`{pct} ")),
        };
        Self::new(error.code, &error.message, hint)
    }
}

/// Whether a hint names verbs of the command line. This is for errors that have no remedy, as those from a server of
/// another version.
pub fn names_verbs(hint: &str) -> bool {
    hint.contains(CALL_IN_HINT)
}

impl From<&Error> for WordedError {
    fn from(error: &Error) -> Self {
        Self::new(error.code, &error.message, &error.hint)
    }
}

impl fmt::Display for WordedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.message, self.hint)
    }
}

impl std::error::Error for WordedError {}

#[cfg(test)]
mod tests {
    use pct_pty::Remedy;

    use super::*;

    #[test]
    fn a_hint_reaches_the_chosen_session_with_or_without_a_remedy() {
        let typed = Error::with_remedy(ErrorCode::Busy, "api is in use", Remedy::KillAnyway);
        let from_old_server = Error::new(typed.code, &typed.message, &typed.hint);
        for error in [typed, from_old_server] {
            let json = serde_json::to_string(&WordedError::for_command_line(&error, "pct -s api")).unwrap();
            assert_eq!(json, r#"{"code":"busy","message":"api is in use","hint":"`pct -s api kill` ends it anyway"}"#);
        }
    }
}
