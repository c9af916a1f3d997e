//! Persistent shells that return exact output and exit codes.

#[cfg(feature = "config")]
pub mod config;
#[cfg(feature = "policy")]
pub mod permissions;
