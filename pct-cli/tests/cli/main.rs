//! The `pct` command, driven as its users drive it.

mod agents;
mod check;
mod commands;
mod desk;
mod fallbacks;
mod faults;
mod housekeeping;
mod interactive;
mod lab;
mod library;
mod logs;
mod manual;
mod mcp;
mod people;
mod projects;
mod shells;
mod sshd;
mod upgrade;
