//! Masking what leaves the server.

use std::borrow::Cow;

use pct_core::redact::{Secrets, redact};

/// The secrets in this process's variables, and the well-known formats.
///
/// A session masks its own output, but never sees the variables that are not passed through, and `ps` can show those.
#[derive(Clone)]
pub struct Mask(Secrets);

impl Mask {
    pub fn of_this_process() -> Self {
        let mut secrets = Secrets::default();
        for (name, value) in std::env::vars_os() {
            secrets.learn_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        Self(secrets)
    }

    /// Also for the secrets that the text of `command` sets.
    pub fn with_command(&self, command: &str) -> Self {
        let mut secrets = self.0.clone();
        secrets.learn_command(command);
        Self(secrets)
    }

    pub fn secrets(&self) -> &Secrets {
        &self.0
    }

    pub fn over(&self, text: &str) -> String {
        redact(text, &self.0).into_owned()
    }

    pub fn apply(&self, text: &mut String) {
        if let Cow::Owned(masked) = redact(text, &self.0) {
            *text = masked;
        }
    }
}
