//! What Linux and macOS share.

mod console;
mod family;
pub(super) mod file_sockets;
mod files;
mod links;
mod pipes;
mod process;
mod pty;
mod readiness;
mod socket;
#[cfg(any(test, not(target_os = "linux")))]
pub(super) mod start_block;

pub(crate) use console::Console;
pub(super) use family::Process;
pub(crate) use family::{end_family, has_jobs};
pub(crate) use files::{
    create_private_dir, ensure_private, find_program, is_same_file, os_string, private_file, read_at, real_path,
    write_at,
};
pub(crate) use links::{point_link, socket_link};
pub(crate) use pipes::Pipes;
#[cfg(feature = "policy")]
pub(crate) use process::spawn_family;
pub(crate) use process::{
    Child, become_server, environment_limits, release_standard_streams, server_copy, spawn_detached,
};
#[cfg(target_os = "linux")]
pub(super) use pty::InnerTerminal;
pub(super) use pty::Wait;
pub(crate) use pty::{Modes, Pty};
pub(crate) use socket::{Listener, Stream, beacons, connect, connect_beacon};

pub(crate) use super::kernel::image;

/// The shells to try when the user's own is not known to pct.
pub(crate) const FALLBACK_SHELLS: [&str; 2] = ["bash", "sh"];
