//! A command: what is recorded about it, and the states that it goes through.

mod asking;
mod key_menu;
mod lifecycle;
mod line;
mod record;

pub use asking::{Clues, Discipline, KernelWait, Observation};
#[doc(hidden)]
pub use key_menu::WaitingScreen;
pub(crate) use lifecycle::INTERRUPTED;
pub use lifecycle::{Action, Busy, Event, Lifecycle, Verdict};
pub use record::{CommandId, Cursor, Ending, Offset, Origin, Position, Record, State, Submission, Timestamp};
