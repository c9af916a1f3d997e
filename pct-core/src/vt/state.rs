//! The state machine that says where escape sequences start and end.
//!
//! It follows ECMA-48, and its states have the names that are usual for a DEC terminal's parser. Output is UTF-8, so
//! a byte from 0x80 up is never a C1 control: it is text, and it cancels a sequence that it interrupts.

use super::ascii::{BEL, CAN, DEL, ESC, SUB};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ParserState {
    /// Between sequences.
    #[default]
    Ground,
    /// After `ESC`.
    Escape,
    /// After `ESC` and one or more intermediate bytes, as in `ESC (`.
    EscapeIntermediate,
    /// After `ESC [`, where a private marker may come.
    CsiEntry,
    CsiParam,
    CsiIntermediate,
    /// In a control sequence whose fields are out of order.
    CsiIgnore,
    /// After `ESC ]`.
    OscString,
    /// After `ESC P`. The parameters are kept as a part of the string.
    DcsPassthrough,
    /// After `ESC X`, `ESC ^` or `ESC _`.
    SosPmApcString,
    /// After an `ESC` in a string, which starts either the terminator or another sequence.
    StringEscape,
}

/// What to do with a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParserAction {
    /// It is outside any sequence.
    Print,
    /// It is a control character inside a sequence, which a terminal obeys there too.
    Execute,
    Ignore,
    /// It is the `ESC` that starts a sequence.
    Begin,
    /// It belongs to the sequence, which goes on.
    Collect,
    /// It is the last byte of an escape sequence.
    EscDispatch,
    /// It is the last byte of a control sequence.
    CsiDispatch,
    /// It is the last byte of a malformed control sequence.
    Discard,
    /// It belongs to the body of the string.
    Put,
    /// It is the last byte of the string's terminator.
    Terminate,
    /// It cuts the sequence or string short, and has to be read again in the next state.
    Cancel,
}

impl ParserState {
    /// What to do with `byte`, and the state after it.
    #[inline]
    pub fn advance(self, byte: u8) -> (ParserAction, Self) {
        use ParserAction::*;
        use ParserState::*;
        match (self, byte) {
            (Ground, ESC) => (Begin, Escape),
            (Ground, _) => (Print, Ground),

            (StringEscape, b'\\') => (Terminate, Ground),
            (StringEscape, _) => (Cancel, Escape),
            (_, CAN | SUB) => (Cancel, Ground),
            (OscString, BEL) => (Terminate, Ground),
            (OscString | DcsPassthrough | SosPmApcString, ESC) => (Ignore, StringEscape),
            (OscString | DcsPassthrough | SosPmApcString, _) => (Put, self),

            (_, ESC) => (Begin, Escape),
            (_, ..b' ') => (Execute, self),
            (_, DEL) => (Ignore, self),
            (_, 0x80..) => (Cancel, Ground),

            (Escape, b'[') => (Collect, CsiEntry),
            (Escape, b']') => (Collect, OscString),
            (Escape, b'P') => (Collect, DcsPassthrough),
            (Escape, b'X' | b'^' | b'_') => (Collect, SosPmApcString),
            (Escape | EscapeIntermediate, b' '..=b'/') => (Collect, EscapeIntermediate),
            (Escape | EscapeIntermediate, _) => (EscDispatch, Ground),

            (CsiIgnore, b'@'..=b'~') => (Discard, Ground),
            (CsiEntry | CsiParam | CsiIntermediate, b'@'..=b'~') => (CsiDispatch, Ground),
            (CsiEntry, b'0'..=b'?') | (CsiParam, b'0'..=b';') => (Collect, CsiParam),
            (CsiEntry | CsiParam | CsiIntermediate, b' '..=b'/') => (Collect, CsiIntermediate),
            (CsiParam | CsiIntermediate | CsiIgnore, _) => (Collect, CsiIgnore),
        }
    }

    /// The state after `byte`, for a reader that only needs to know where a sequence ends.
    pub fn after(self, byte: u8) -> Self {
        match self.advance(byte) {
            (ParserAction::Cancel, next) => next.after(byte),
            (_, next) => next,
        }
    }

    /// Whether this is the body of a control string.
    #[inline]
    pub fn is_string(self) -> bool {
        matches!(self, Self::OscString | Self::DcsPassthrough | Self::SosPmApcString)
    }
}
