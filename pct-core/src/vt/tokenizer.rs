//! Splits a stream into text, control characters and whole sequences, in bounded memory.

use super::ascii::{BEL, ESC, FF, VT};
use super::sequence::{ControlString, Csi, MAX_SEQUENCE, Sequence, StringKind, Terminator, first_sequence};
use super::state::{ParserAction, ParserState};
use super::utf8;

/// A longer string is handed over in parts.
const MAX_HELD_STRING: usize = 4096;
/// Under [`Recovery::Early`], a string with a longer body is taken to have lost its terminator.
const MAX_STRING: usize = 4 << 20;

/// A part of the stream other than text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A control character inside a sequence, or one at which [`Handler::text`] has stopped.
    Control(u8),
    /// An escape sequence, from its `ESC` on.
    Escape(&'a [u8]),
    Csi(Csi<'a>),
    String(ControlString<'a>, Terminator),
    /// The beginning of a string that is too long to hold. Its other parts and its end follow.
    LongStringStart(ControlString<'a>),
    LongStringPart(&'a [u8]),
    /// It has no terminator if it was cancelled.
    LongStringEnd(Option<Terminator>),
}

/// Receives what a [`Tokenizer`] reads. Each place is an index into the bytes that are being fed.
pub trait Handler {
    /// Takes the text from `start` on, and returns the place where it has stopped.
    ///
    /// It stops at the end, at an `ESC`, or at a control character that it wants as a token. It may also step over a
    /// whole sequence that [`Csi::first_simple`] finds. Nearly all output is text and colours, and this lets each
    /// reader pass over them in the way that is fastest for it.
    fn text(&mut self, bytes: &[u8], start: usize) -> usize;

    /// Takes a token. `end` is the place after its last byte.
    fn token(&mut self, token: Token<'_>, end: usize);
}

/// When to give up on a sequence or string that does not end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Recovery {
    /// When a terminal would: at the next `ESC`, `CAN` or `SUB`.
    #[default]
    AsTerminal,
    /// Also at the end of the line, at a `BEL` in any kind of string, and after [`MAX_STRING`] bytes. A stray `ESC`
    /// then costs a log one line at most, where a terminal might show nothing more.
    Early,
}

/// However the stream is split, it gives the same text and the same tokens.
#[derive(Clone, Debug, Default)]
pub struct Tokenizer {
    recovery: Recovery,
    state: ParserState,
    /// The unfinished sequence or string, from its `ESC` on.
    held: Vec<u8>,
    /// Whether it has grown too long to hold.
    overflowed: bool,
    /// The length of the string's body so far, held or not.
    string_len: usize,
}

impl Tokenizer {
    pub fn new(recovery: Recovery) -> Self {
        Self { recovery, ..Self::default() }
    }

    pub fn feed(&mut self, bytes: &[u8], handler: &mut impl Handler) {
        let mut at = 0;
        while at < bytes.len() {
            if self.state == ParserState::Ground {
                at = read_whole_tokens(bytes, at, handler);
            } else if self.state.is_string() {
                at = self.read_string_body(bytes, at, handler);
            }
            if at < bytes.len() {
                at = self.read_byte(bytes[at], at, handler);
            }
        }
    }

    /// Bytes that bring another parser to the same point of an unfinished sequence.
    pub fn unfinished(&self) -> Vec<u8> {
        match self.state {
            ParserState::Ground => Vec::new(),
            // The body is gone, so the rest goes into a string that terminals ignore and that ends in the same way.
            ParserState::OscString if self.overflowed => b"\x1b]6973;".to_vec(),
            ParserState::DcsPassthrough | ParserState::SosPmApcString if self.overflowed => b"\x1b^".to_vec(),
            ParserState::StringEscape if self.overflowed => vec![ESC],
            ParserState::StringEscape => [&self.held[..], &[ESC]].concat(),
            _ => self.held.clone(),
        }
    }

    /// Takes the byte at the place `at` through the state machine. Returns the place to go on from.
    fn read_byte(&mut self, byte: u8, at: usize, handler: &mut impl Handler) -> usize {
        let end = at + 1;
        let (action, next) = match self.recover_early(byte) {
            Some(action) => (action, ParserState::Ground),
            None => self.state.advance(byte),
        };
        match action {
            // In the ground state only an ESC gets here, since the handler has taken the text before it.
            ParserAction::Print | ParserAction::Ignore | ParserAction::Discard => {}
            ParserAction::Execute => handler.token(Token::Control(byte), end),
            ParserAction::Begin => self.begin(),
            ParserAction::Collect => self.collect(byte),
            ParserAction::EscDispatch => {
                self.collect(byte);
                if !self.overflowed {
                    handler.token(Token::Escape(&self.held), end);
                }
            }
            ParserAction::CsiDispatch => {
                self.collect(byte);
                if !self.overflowed {
                    handler.token(Token::Csi(Csi::new(&self.held)), end);
                }
            }
            ParserAction::Put => self.put(&[byte], end, handler),
            ParserAction::Terminate => {
                let terminator = if byte == BEL { Terminator::Bell } else { Terminator::St };
                self.terminate(terminator, end, handler);
            }
            ParserAction::Cancel => self.cancel(at, handler),
        }
        self.state = next;
        if action == ParserAction::Cancel { at } else { end }
    }

    /// What ends the sequence or string at `byte`, although a terminal would go on.
    fn recover_early(&self, byte: u8) -> Option<ParserAction> {
        if self.recovery != Recovery::Early {
            return None;
        }
        if !self.state.is_string() {
            let is_line_end = matches!(byte, b'\n' | VT | FF);
            return is_line_end.then_some(ParserAction::Cancel);
        }
        match byte {
            _ if self.string_len >= MAX_STRING && !utf8::is_continuation(byte) => Some(ParserAction::Cancel),
            b'\n' if !spans_lines(ControlString::new(&self.held)) => Some(ParserAction::Cancel),
            BEL => Some(ParserAction::Terminate),
            _ => None,
        }
    }

    /// Takes the body of the string up to its next control character. Returns the place where it has stopped.
    fn read_string_body(&mut self, bytes: &[u8], start: usize, handler: &mut impl Handler) -> usize {
        let room = match self.recovery {
            Recovery::AsTerminal => usize::MAX,
            Recovery::Early => MAX_STRING.saturating_sub(self.string_len),
        };
        let rest = &bytes[start..];
        let rest = &rest[..rest.len().min(room)];
        let len = rest.iter().position(|&byte| byte < b' ').unwrap_or(rest.len());
        self.put(&rest[..len], start + len, handler);
        start + len
    }

    fn begin(&mut self) {
        self.held.clear();
        self.held.push(ESC);
        self.overflowed = false;
        self.string_len = 0;
    }

    fn collect(&mut self, byte: u8) {
        if self.held.len() < MAX_SEQUENCE {
            self.held.push(byte);
        } else {
            self.overflowed = true;
        }
    }

    fn put(&mut self, body: &[u8], end: usize, handler: &mut impl Handler) {
        self.string_len = self.string_len.saturating_add(body.len());
        let room = MAX_HELD_STRING - self.held.len();
        let (fitting, excess) = body.split_at(body.len().min(room));
        self.held.extend_from_slice(fitting);
        if excess.is_empty() {
            return;
        }
        if !self.overflowed {
            self.overflowed = true;
            handler.token(Token::LongStringStart(ControlString::new(&self.held)), end - excess.len());
        }
        handler.token(Token::LongStringPart(excess), end);
    }

    fn terminate(&mut self, terminator: Terminator, end: usize, handler: &mut impl Handler) {
        if self.overflowed {
            handler.token(Token::LongStringEnd(Some(terminator)), end);
        } else {
            handler.token(Token::String(ControlString::new(&self.held), terminator), end);
        }
    }

    fn cancel(&mut self, end: usize, handler: &mut impl Handler) {
        let is_in_string = self.state.is_string() || self.state == ParserState::StringEscape;
        if is_in_string && self.overflowed {
            handler.token(Token::LongStringEnd(None), end);
        }
        // If an ESC has cancelled the string, it was the start of the next sequence.
        self.begin();
    }
}

/// Reads on from the ground state for as long as nothing has to be held. Returns the place where it has stopped, which
/// is the end or an `ESC`.
fn read_whole_tokens(bytes: &[u8], mut at: usize, handler: &mut impl Handler) -> usize {
    loop {
        at = handler.text(bytes, at);
        let (token, len) = match bytes.get(at) {
            None => return at,
            Some(&ESC) => match first_sequence(&bytes[at..]) {
                Sequence::Escape(raw) => (Token::Escape(raw), raw.len()),
                Sequence::Csi(csi) => (Token::Csi(csi), csi.raw.len()),
                Sequence::Other(_) => return at,
            },
            Some(&control) => (Token::Control(control), 1),
        };
        at += len;
        handler.token(token, at);
    }
}

/// Whether this string holds clipboard data or an image, which come in many lines.
fn spans_lines(string: ControlString<'_>) -> bool {
    /// The parameters of a sixel image and the `q` after them are no longer than this.
    const MAX_SIXEL_HEADER: usize = 12;
    match string.kind {
        StringKind::Osc => string.body.starts_with(b"52;") || string.body.starts_with(b"1337;"),
        StringKind::Dcs => {
            let mut header = string.body.iter().take(MAX_SIXEL_HEADER);
            header.find(|byte| !matches!(byte, b'0'..=b'9' | b';')) == Some(&b'q')
        }
        StringKind::Apc | StringKind::SosOrPm => false,
    }
}
