//! The language of terminals: control characters and escape sequences.
//!
//! One state machine, [`ParserState`], says where a sequence starts and ends. Everything that reads terminal output
//! uses it, mostly in one of two ways:
//!
//! - A [`Tokenizer`] reads a stream that may be split anywhere. The screen and the transcript work this way.
//! - [`first_sequence`] reads bytes that are all at hand, as raw redaction has a whole line.
//!
//! What a sequence means is left to those readers.

pub mod ascii;
pub mod charset;
pub mod mode;
mod sequence;
mod state;
mod tokenizer;
pub mod utf8;

pub use sequence::{ControlString, Csi, Sequence, StringKind, Terminator, first_sequence, number};
pub use state::ParserState;
pub use tokenizer::{Handler, Recovery, Token, Tokenizer};

#[cfg(test)]
mod tests;
