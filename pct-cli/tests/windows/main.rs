//! pct.exe on Windows, or under Wine. The tests in `cli` need a Unix.
#![cfg(windows)]

mod fixture;
mod sessions;
mod shells;
#[path = "../support/mod.rs"]
mod support;
