//! How to talk to each kind of shell. `docs/shells.md` describes the protocol that the hooks follow.

mod dialect;
mod echo;
mod exports;
mod report;

pub use dialect::{Dialect, HookPaths, Launch};
pub use echo::show_command;
pub use report::{Report, Variable};
