//! The `pct` command, driven as its users drive it.

mod check;
mod commands;
mod faults;
mod interactive;
mod lab;
mod logs;
mod projects;
mod shells;
mod sshd;
