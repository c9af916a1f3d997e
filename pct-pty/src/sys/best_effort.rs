//! Steps that the caller goes on without if they fail.

use std::fmt::Display;
use std::path::Path;
use std::{fs, io};

/// Logs a failure as "cannot `action`".
pub(super) fn warn_on_failure<T>(action: &str, result: Result<T, impl Display>) {
    if let Err(cause) = result {
        tracing::warn!("cannot {action}: {cause}");
    }
}

/// Removes a socket, pipe or link of pct's own, which need not exist.
pub(super) fn remove_if_present(path: &Path) {
    if let Err(cause) = fs::remove_file(path)
        && cause.kind() != io::ErrorKind::NotFound
    {
        tracing::warn!("cannot remove {}: {cause}", path.display());
    }
}
