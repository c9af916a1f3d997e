//! The secrets from the environment that have been printed.
//!
//! The environment dies with the server, and a dead session's log must still be masked. Only a value that is already
//! in the journal or a record is written here, so the file tells nothing that the folder does not.

use std::path::PathBuf;

use pct_core::redact::Secrets;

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
        let (path, mut known) = (folder.join("masks"), Secrets::default());
        lines::for_each(&path, |line| {
            lines::decode::<String>(line).inspect(|value| _ = known.insert(value));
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

    /// Adds what `teach` finds. Returns whether any of it is new.
    pub(crate) fn learn(&mut self, teach: impl FnOnce(&mut Secrets)) -> bool {
        let mut found = Secrets::default();
        teach(&mut found);
        let new: Vec<&str> = found.values().filter(|value| self.known.insert(value)).collect();
        new.iter().for_each(|value| _ = self.unseen.insert(value));
        !new.is_empty()
    }

    /// Notes the secrets in `text`, which has been stored.
    pub(crate) fn inspect(&mut self, text: &str) {
        let save = |value: &&str| Appender::open(&self.path).and_then(|mut file| file.append(value)).is_ok();
        let saved: Vec<&str> = self.unseen.sighted(text).filter(save).collect();
        if !saved.is_empty() {
            let mut unseen = Secrets::default();
            self.unseen.values().filter(|value| !saved.contains(value)).for_each(|value| _ = unseen.insert(value));
            self.unseen = unseen;
        }
    }

    /// Starts again after the file was deleted.
    pub(crate) fn forget_sightings(&mut self) {
        self.unseen = self.known.clone();
    }
}
