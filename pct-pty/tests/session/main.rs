//! The library, as an embedder uses it: no `pct` binary is involved.

mod asynchronous;
mod blocking;
mod events;
mod footprint;
mod jobs;
mod pipes;
mod reexports;
mod requests;
mod resizing;
#[path = "../../../pct-core/tests/support/seeded.rs"]
mod seeded;
mod viewers;

use std::ops::Deref;

use pct_pty::{Options, Session};
use tempfile::TempDir;

/// Shell text that holds a command until [`ScratchSession::resume`] is called.
const PAUSE: &str = "until [ -e resume ]; do sleep 0.02; done";

/// A bash whose home and directory are a scratch folder.
struct ScratchSession {
    session: Session,
    home: TempDir,
}

impl ScratchSession {
    fn new() -> Self {
        Self::with(Options::new().shell("bash"))
    }

    fn with(options: Options) -> Self {
        let home = tempfile::tempdir().unwrap();
        let options = options.dir(home.path()).env("HOME", home.path()).env("PCT_HOME", home.path().join("pct"));
        Self { session: Session::open_with(&options).unwrap(), home }
    }

    fn resume(&self) {
        std::fs::write(self.home.path().join("resume"), "").unwrap();
    }
}

impl Deref for ScratchSession {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}
