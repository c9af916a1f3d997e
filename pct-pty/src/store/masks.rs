//! The secrets from the environment that have been printed.
//!
//! The environment dies with the server, and a dead session's log must still be masked. Only a value that is already
//! in the journal or a record is written here, so the file tells nothing that the folder does not.

use std::ffi::OsString;
use std::path::PathBuf;

use pct_core::redact::{self, Secrets};
use pct_core::screen::Snapshot;

use super::Folder;
use super::lines::{self, Appender};

pub(crate) struct Masks {
    path: PathBuf,
    known: Secrets,
    /// The known values that are not in the file yet.
    unseen: Secrets,
}

impl Masks {
    pub(crate) fn open(folder: &Folder) -> Self {
        let path = folder.join("masks");
        let mut known = Secrets::default();
        lines::for_each(&path, |line| {
            if let Some(value) = lines::decode::<String>(line) {
                known.insert(&value);
            }
        });
        Self { path, known, unseen: Secrets::default() }
    }

    pub(crate) fn known(&self) -> &Secrets {
        &self.known
    }

    pub(crate) fn values(&self) -> Vec<String> {
        self.known.values().map(str::to_owned).collect()
    }

    pub(crate) fn has_unseen(&self) -> bool {
        !self.unseen.is_empty()
    }

    /// Learns the secrets that a command assigns, and notes that its text is stored.
    pub(crate) fn learn_command(&mut self, command: &str) {
        let mut found = Secrets::default();
        found.learn_command(command);
        self.add(&found);
        self.note_stored(command);
    }

    /// Learns the secrets among a shell's variables. Returns whether any of them is new.
    pub(crate) fn learn_variables(&mut self, variables: &[(OsString, OsString)]) -> bool {
        let mut found = Secrets::default();
        for (name, value) in variables {
            let (Some(name), Some(value)) = (name.to_str(), value.to_str()) else { continue };
            // The body of an exported function is no secret, whatever its name.
            if !value.starts_with("() {") {
                found.learn_variable(name, value);
            }
        }
        self.add(&found)
    }

    /// Writes the secrets in `text` to the file, since that text has been stored.
    pub(crate) fn note_stored(&mut self, text: impl AsRef<[u8]>) {
        let mut saved = Vec::new();
        for value in self.unseen.sighted_in_bytes(text.as_ref()) {
            match Appender::open(&self.path).and_then(|mut file| file.append(&value)) {
                Ok(()) => saved.push(value),
                // It stays unseen, so its next appearance tries again.
                Err(cause) => tracing::warn!("cannot store a value to mask: {cause}"),
            }
        }
        if !saved.is_empty() {
            self.unseen = secrets_from(self.unseen.values().filter(|value| !saved.contains(value)));
        }
    }

    /// Starts again after the file was deleted.
    pub(crate) fn forget_sightings(&mut self) {
        self.unseen = self.known.clone();
    }

    /// Returns whether any of `found` is new.
    fn add(&mut self, found: &Secrets) -> bool {
        let mut has_new = false;
        for value in found.values() {
            if self.known.insert(value) {
                self.unseen.insert(value);
                has_new = true;
            }
        }
        has_new
    }
}

/// The secrets with these values.
pub(crate) fn secrets_from(values: impl IntoIterator<Item: AsRef<str>>) -> Secrets {
    let mut secrets = Secrets::default();
    for value in values {
        secrets.insert(value.as_ref());
    }
    secrets
}

/// Replaces the secrets on a screen.
pub(crate) fn mask_screen(snapshot: &mut Snapshot, secrets: &Secrets) {
    snapshot.mask(|text| {
        let found = redact::find(text, secrets).into_iter();
        found.map(|secret| (secret.range, format!("[redacted:{}]", secret.kind))).collect()
    });
}
