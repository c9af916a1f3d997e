//! The parts of pct that need no I/O, no clock and no operating system.
//!
//! Bytes and events go in, text and actions come out. `pct-pty` connects them to real shells.

#[cfg(feature = "config")]
pub mod config;
pub mod excerpt;
pub mod keys;
pub mod output;
#[cfg(feature = "policy")]
pub mod policy;
pub mod redact;
pub mod screen;
mod size;
pub mod transcript;

pub use size::{BadSize, Size};
