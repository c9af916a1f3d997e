//! The `pct` command, driven as its users drive it.

mod check;
mod commands;
mod lab;
