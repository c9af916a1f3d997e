//! The `pct` command, driven as its users drive it.

mod commands;
mod lab;
