//! The language of terminals: control characters and escape sequences.

pub mod ascii;
