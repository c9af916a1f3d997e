//! The released names that pct-pty re-exports from pct-core. cargo-semver-checks does not follow a re-export into
//! another crate, so this file stops compiling if one of them goes.

#![expect(unused_imports, reason = "the imports are the check")]

#[cfg(feature = "config")]
use pct_pty::config::Config;
#[cfg(feature = "policy")]
use pct_pty::permissions::Policy;
use pct_pty::{
    CommandId, Cursor, Dialect, Error, ErrorCode, Key, Origin, SessionName, Size, Snapshot, State, Timestamp,
};
