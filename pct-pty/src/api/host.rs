//! Where a session's jobs and copies live.

use std::sync::Arc;

use pct_core::{Error, SessionName};

use super::Terminal;
use crate::spec::{Options, SessionSpec};

/// Starts and ends sessions whose folders lie side by side: in background servers, or in the caller's own process.
pub(crate) trait Host: Send + Sync {
    /// The session, whether it is alive, has ended or never was.
    fn terminal(self: Arc<Self>, name: &SessionName) -> Terminal;

    /// Starts the session that `options` make of `base`. It is not alive.
    fn start_child(
        self: Arc<Self>,
        name: &SessionName,
        base: SessionSpec,
        options: &Options,
    ) -> Result<Terminal, Error>;

    /// Ends the session and all of its processes, if it has not ended.
    fn end_child(&self, name: &SessionName) -> Result<(), Error>;
}
