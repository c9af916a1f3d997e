//! Exit statuses.

use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Exit(pub i32);

impl Exit {
    pub const SUCCESS: Self = Self(0);
    pub const FAILURE: Self = Self(1);
    pub const WAITING_INPUT: Self = Self(123);
    pub const TIMED_OUT: Self = Self(124);
    pub const REFUSED: Self = Self(125);
    pub const INTERRUPTED: Self = Self(130);
    /// What a shell reports for a program whose reader went away.
    pub const BROKEN_PIPE: Self = Self(141);

    pub fn success_if(has_succeeded: bool) -> Self {
        if has_succeeded { Self::SUCCESS } else { Self::FAILURE }
    }

    /// Windows has codes that `ExitCode` cannot hold. For those, this ends the process itself.
    pub fn into_exit_code(self) -> ExitCode {
        match u8::try_from(self.0) {
            Ok(code) => ExitCode::from(code),
            Err(_) => std::process::exit(self.0),
        }
    }
}
