//! The helpers that the tests for Unix, in `cli`, and those for Windows share.

mod assertions;
mod fixture;
mod process;
mod test_table;

pub use assertions::{assert_fields, eventually, text};
pub use fixture::{Fixture, PCT};
pub use process::{HANG_TIMEOUT, ProgramResult, run_to_end};
pub(crate) use test_table::test_table;
