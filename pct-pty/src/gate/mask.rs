//! Masking secrets in what is sent to a caller.

use std::borrow::Cow;

use pct_core::redact::{Secrets, redact};

/// Masks the secrets in this process's variables, and those in well-known formats.
///
/// A session masks its own output, but it does not know the variables that were kept from it, and `ps` can show those.
#[derive(Clone)]
pub struct Mask(Secrets);

impl Mask {
    /// The mask for the variables that this process has now.
    pub fn of_this_process() -> Self {
        let mut secrets = Secrets::default();
        for (name, value) in std::env::vars_os() {
            secrets.learn_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        Self(secrets)
    }

    /// A mask that also knows the secrets which the text of `command` sets.
    #[must_use]
    pub fn with_command(&self, command: &str) -> Self {
        let mut secrets = self.0.clone();
        secrets.learn_command(command);
        Self(secrets)
    }

    /// The secrets that it knows.
    pub fn secrets(&self) -> &Secrets {
        &self.0
    }

    /// A copy of `text` with its secrets masked.
    pub fn masked(&self, text: &str) -> String {
        redact(text, &self.0).into_owned()
    }

    /// Masks the secrets in `text`.
    pub fn apply(&self, text: &mut String) {
        if let Cow::Owned(masked) = redact(text, &self.0) {
            *text = masked;
        }
    }
}
