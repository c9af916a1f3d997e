//! pct.exe on Windows, or under Wine. The tests in `cli` need a Unix.
#![cfg(windows)]

mod lab;
mod sessions;
mod shells;
