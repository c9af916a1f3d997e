//! How to talk to each kind of shell. `docs/shells.md` describes the protocol that the hooks follow.

mod dialects;
mod echo;
mod exports;
mod report;

pub use dialects::{Dialect, HookSettings, Launch};
pub use echo::show_command;
pub use report::{Report, Variable};
