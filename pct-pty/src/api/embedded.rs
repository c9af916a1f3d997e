//! The engines of a [`Session`](super::Session), and of its jobs and copies, in the caller's own process.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pct_core::{Error, ErrorCode, SessionName};

use super::{Host, Terminal};
use crate::engine::{Engine, Hosting};
use crate::spec::{Options, SessionSpec, StartPlan};
use crate::store::Folder;
use crate::transport::{Link, Remote};

pub(super) struct EmbeddedHost {
    /// Holds a folder for each session.
    registry: PathBuf,
    /// The live sessions. None once all have been ended for good.
    engines: Mutex<Option<HashMap<SessionName, Arc<Engine>>>>,
}

impl EmbeddedHost {
    pub(super) fn new(registry: PathBuf) -> Arc<Self> {
        Arc::new(Self { registry, engines: Mutex::new(Some(HashMap::new())) })
    }

    pub(super) fn start(&self, name: &SessionName, plan: StartPlan) -> Result<Arc<Engine>, Error> {
        let mut engines = self.engines.lock();
        let Some(engines) = engines.as_mut() else {
            return Err(Error::new(ErrorCode::NoSession, "the session has ended", "open another"));
        };
        let engine = Engine::start(name.clone(), self.folder(name), plan, Hosting::Embedded)?;
        engines.insert(name.clone(), Arc::clone(&engine));
        Ok(engine)
    }

    /// Ends every session, and starts no other.
    pub(super) fn close(&self) {
        let engines = self.engines.lock().take();
        for engine in engines.iter().flat_map(HashMap::values) {
            engine.close();
        }
    }

    fn engine(&self, name: &SessionName) -> Option<Arc<Engine>> {
        self.engines.lock().as_ref()?.get(name).cloned()
    }

    /// Frees the name of a session that has ended, unless it has been started again.
    fn forget(&self, name: &SessionName, ended: &Arc<Engine>) {
        let mut engines = self.engines.lock();
        let Some(engines) = engines.as_mut() else { return };
        if !engines.get(name).is_some_and(|engine| Arc::ptr_eq(engine, ended)) {
            return;
        }
        engines.remove(name);
        // The engine holds its lock for as long as some caller keeps a terminal of it.
        if let Err(cause) = self.folder(name).disown_lock() {
            tracing::warn!("cannot remove the lock of a session that has ended: {cause}");
        }
    }

    fn folder(&self, name: &SessionName) -> Folder {
        Folder::new(self.registry.join(name.to_file_name()))
    }
}

impl Host for EmbeddedHost {
    fn terminal(self: Arc<Self>, name: &SessionName) -> Terminal {
        let folder = self.folder(name);
        let link = match self.engine(name) {
            Some(engine) => Link::Engine(engine),
            // No server listens there, so the session's files answer.
            None => Link::Socket(Remote::new(name.clone(), folder.clone())),
        };
        Terminal::new(name.clone(), folder, link, self)
    }

    fn start_child(
        self: Arc<Self>,
        name: &SessionName,
        base: SessionSpec,
        options: &Options,
    ) -> Result<Terminal, Error> {
        let engine = self.start(name, options.plan(base)?)?;
        let host = Arc::clone(&self);
        let child = name.clone();
        let end_when_unused = move || {
            engine.wait_until_closed();
            host.forget(&child, &engine);
        };
        if let Err(cause) = std::thread::Builder::new().name("pct-child".into()).spawn(end_when_unused) {
            self.end_child(name)?;
            let message = format!("cannot start a thread: {cause}");
            return Err(Error::new(ErrorCode::Server, message, "end processes that you do not need"));
        }
        Ok(self.terminal(name))
    }

    fn end_child(&self, name: &SessionName) -> Result<(), Error> {
        if let Some(engine) = self.engine(name) {
            engine.close();
            self.forget(name, &engine);
        }
        Ok(())
    }
}
