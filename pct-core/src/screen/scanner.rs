//! Splits a terminal's byte stream into plain runs and whole escape sequences, in bounded memory.

use super::plain;

pub(super) const BEL: u8 = 0x07;
pub(super) const CAN: u8 = 0x18;
pub(super) const ESC: u8 = 0x1b;
const SHIFT_OUT: u8 = 0x0e;
const SHIFT_IN: u8 = 0x0f;
const SUB: u8 = 0x1a;

/// A longer escape or control sequence is ignored.
pub(super) const MAX_SEQUENCE: usize = 256;
/// A longer string is handed over in parts.
const MAX_STRING: usize = 4096;

/// A part of the stream. Sequences come with all their bytes, from the ESC on.
#[derive(Clone, Copy, Debug)]
pub(super) enum Token<'a> {
    /// Text, control characters and whole [plain](super::plain) sequences. It may end inside a character.
    Plain(&'a [u8]),
    /// SO (true) or SI (false).
    Shift(bool),
    Escape(&'a [u8]),
    Csi(&'a [u8]),
    /// OSC, DCS, APC, PM or SOS, with its terminator.
    String(&'a [u8]),
    /// The beginning of a string that is too long to hold.
    LongStart(&'a [u8]),
    LongPart(&'a [u8]),
    /// What ends a long string: its terminator, or CAN if it was cut off.
    LongEnd(&'a [u8]),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Ground,
    Escape,
    Csi,
    String,
    /// An ESC inside a string: the start of its terminator, or of another sequence.
    StringEscape,
}

#[derive(Debug, Default)]
pub(super) struct Scanner {
    state: State,
    held: Vec<u8>,
    overflowed: bool,
}

impl Scanner {
    pub fn scan(&mut self, mut bytes: &[u8], mut emit: impl FnMut(Token<'_>)) {
        while let Some(&byte) = bytes.first() {
            let used = match self.state {
                State::Ground => self.ground(bytes, &mut emit),
                State::Escape | State::Csi => self.sequence(byte, &mut emit),
                State::String => self.string(bytes, &mut emit),
                State::StringEscape if byte == b'\\' => {
                    self.end_string(b"\x1b\\", &mut emit);
                    1
                }
                State::StringEscape => {
                    self.abandon_string(&mut emit);
                    self.begin();
                    0
                }
            };
            bytes = &bytes[used..];
        }
    }

    fn begin(&mut self) {
        self.held.clear();
        self.held.push(ESC);
        self.overflowed = false;
        self.state = State::Escape;
    }

    fn ground(&mut self, bytes: &[u8], emit: &mut impl FnMut(Token<'_>)) -> usize {
        let stop = memchr::memchr3_iter(ESC, SHIFT_OUT, SHIFT_IN, bytes)
            .find(|&at| plain::sequence_length(&bytes[at..]).is_none_or(|end| plain::is_return(&bytes[at..at + end])))
            .unwrap_or(bytes.len());
        if stop > 0 {
            emit(Token::Plain(&bytes[..stop]));
        }
        match bytes.get(stop) {
            None => return stop,
            Some(&ESC) => self.begin(),
            Some(&shift) => emit(Token::Shift(shift == SHIFT_OUT)),
        }
        stop + 1
    }

    fn sequence(&mut self, byte: u8, emit: &mut impl FnMut(Token<'_>)) -> usize {
        match byte {
            CAN | SUB | 0x80.. => {
                self.state = State::Ground;
                return 0;
            }
            ESC => self.begin(),
            SHIFT_OUT | SHIFT_IN => emit(Token::Shift(byte == SHIFT_OUT)),
            // A terminal obeys control characters in the middle of a sequence.
            ..0x20 => emit(Token::Plain(&[byte])),
            0x7f => {}
            _ => self.sequence_byte(byte, emit),
        }
        1
    }

    fn sequence_byte(&mut self, byte: u8, emit: &mut impl FnMut(Token<'_>)) {
        self.overflowed |= self.held.len() == MAX_SEQUENCE;
        if !self.overflowed {
            self.held.push(byte);
        }
        let token = match (self.state, byte) {
            (State::Escape, b'[') if self.held.len() == 2 => return self.state = State::Csi,
            (State::Escape, b']' | b'P' | b'X' | b'^' | b'_') if self.held.len() == 2 => {
                return self.state = State::String;
            }
            (State::Escape, 0x30..) => Token::Escape(&self.held),
            (State::Csi, _) if plain::is_return(&self.held) => Token::Csi(&self.held),
            (State::Csi, 0x40..) if plain::sequence_length(&self.held).is_some() => Token::Plain(&self.held),
            (State::Csi, 0x40..) => Token::Csi(&self.held),
            _ => return,
        };
        if !self.overflowed {
            emit(token);
        }
        self.state = State::Ground;
    }

    fn string(&mut self, bytes: &[u8], emit: &mut impl FnMut(Token<'_>)) -> usize {
        let ends_at_bell = self.held.get(1) == Some(&b']');
        let stop = bytes.iter().position(|&byte| matches!(byte, ESC | CAN | SUB) || (byte == BEL && ends_at_bell));
        let mut body = &bytes[..stop.unwrap_or(bytes.len())];
        if !self.overflowed {
            let (fits, rest) = body.split_at(body.len().min(MAX_STRING - self.held.len()));
            self.held.extend_from_slice(fits);
            body = rest;
            if !body.is_empty() {
                self.overflowed = true;
                emit(Token::LongStart(&self.held));
            }
        }
        if !body.is_empty() {
            emit(Token::LongPart(body));
        }
        let Some(stop) = stop else { return bytes.len() };
        match bytes[stop] {
            ESC => self.state = State::StringEscape,
            BEL => self.end_string(&[BEL], emit),
            _ => {
                self.abandon_string(emit);
                return stop;
            }
        }
        stop + 1
    }

    fn end_string(&mut self, terminator: &[u8], emit: &mut impl FnMut(Token<'_>)) {
        if self.overflowed {
            emit(Token::LongEnd(terminator));
        } else {
            self.held.extend_from_slice(terminator);
            emit(Token::String(&self.held));
        }
        self.state = State::Ground;
    }

    fn abandon_string(&mut self, emit: &mut impl FnMut(Token<'_>)) {
        if self.overflowed {
            emit(Token::LongEnd(&[CAN]));
        }
        self.state = State::Ground;
    }

    /// Bytes that bring another parser to the same point of an unfinished sequence.
    pub fn unfinished(&self) -> Vec<u8> {
        match self.state {
            State::Ground => Vec::new(),
            // The body is gone, so the rest goes into a string that terminals ignore.
            State::String if self.overflowed && self.held.get(1) == Some(&b']') => b"\x1b]6973;".to_vec(),
            State::String if self.overflowed => b"\x1b^".to_vec(),
            State::StringEscape if self.overflowed => vec![ESC],
            State::StringEscape => [&self.held[..], &[ESC]].concat(),
            _ => self.held.clone(),
        }
    }
}
