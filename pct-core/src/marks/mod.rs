//! The marks by which a shell tells where a command starts and ends.
//!
//! A mark is `ESC ] 6973 ; NONCE ; BODY BEL` (or `ESC \` for the `BEL`). The nonce is random for each session, and
//! marks never reach the journal, so neither printed text nor a replayed log can pass for one.
//!
//! A terminal that repaints its screen gets [marks that are printed](Scanner::printed) instead.

pub(crate) mod nested;
mod printed;

pub(crate) use printed::OPENING as PRINTED_OPENING;

use std::fmt;

use memchr::memmem::Finder;

use crate::command_id::CommandId;
use crate::vt::ascii::{BEL, ESC};
use nested::Signal;

/// Nothing that a shell writes in a mark is longer.
const MAX_BODY: usize = 32;

/// The random part of a session's marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nonce(pub u64);

impl fmt::Display for Nonce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// What a shell says about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// `S;ID`: the output of a program's command starts here.
    Start(CommandId),
    /// `P`: the output of a person's command starts here.
    Person,
    /// `E;CODE`: whatever ran has ended, and the shell waits to be released. It comes before every prompt.
    End(i32),
    /// `R`: the shell is about to read a line.
    Ready,
    /// `N;...`: from a shell that the running command has opened.
    Nested(Signal),
}

impl Mark {
    fn parse(body: &[u8]) -> Option<Self> {
        let body = str::from_utf8(body).ok()?;
        match body.split_once(';').unwrap_or((body, "")) {
            ("S", id) => id.parse().ok().map(Self::Start),
            ("P", "") => Some(Self::Person),
            ("E", code) => code.parse().ok().map(Self::End),
            ("R", "") => Some(Self::Ready),
            ("N", rest) => Signal::parse(rest).map(Self::Nested),
            _ => None,
        }
    }
}

/// A piece of a terminal's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    /// Anything but a mark.
    Output(&'a [u8]),
    /// A mark, taken out of the output.
    Mark(Mark),
}

/// Separates marks from output, however the stream is split.
///
/// A mark is found in any context, so an escape sequence that a program left open cannot hide it.
pub struct Scanner {
    opening: Finder<'static>,
    /// The end of the last read, if it may be the start of a mark.
    held: Vec<u8>,
    printed: Option<printed::PrintedScanner>,
}

impl Scanner {
    /// A scanner for the marks that carry `nonce`.
    pub fn new(nonce: Nonce) -> Self {
        let opening = Finder::new(format!("\x1b]6973;{nonce};").as_bytes()).into_owned();
        Self { opening, held: Vec::new(), printed: None }
    }

    /// A scanner for marks that are printed as text, because the terminal does not keep escape sequences in their
    /// place. The shell waits for a release after each of them.
    pub fn printed(nonce: Nonce) -> Self {
        Self { printed: Some(printed::PrintedScanner::new(nonce)), ..Self::new(nonce) }
    }

    /// Hands `bytes` to `sink` as pieces, in order.
    pub fn feed(&mut self, bytes: &[u8], mut sink: impl FnMut(Piece<'_>)) {
        if let Some(printed) = &mut self.printed {
            printed.feed(bytes, &mut sink);
            return;
        }
        let mut rest = bytes;
        // A held mark is decided within a few bytes, so only those are copied.
        while !self.held.is_empty() && !rest.is_empty() {
            let (next, later) = rest.split_at(rest.len().min(MAX_BODY));
            let mut joined = std::mem::take(&mut self.held);
            joined.extend_from_slice(next);
            self.scan(&joined, &mut sink);
            rest = later;
        }
        self.scan(rest, &mut sink);
    }

    /// Gives up on a mark that was never finished, because the shell has gone.
    pub fn take_held(&mut self) -> Vec<u8> {
        match &mut self.printed {
            Some(printed) => printed.take_held(),
            None => std::mem::take(&mut self.held),
        }
    }

    fn scan(&mut self, mut bytes: &[u8], sink: &mut impl FnMut(Piece<'_>)) {
        let opening = self.opening.needle();
        while let Some(at) = self.opening.find(bytes) {
            if at > 0 {
                sink(Piece::Output(&bytes[..at]));
            }
            let rest = &bytes[at + opening.len()..];
            let length = rest.iter().take(MAX_BODY).take_while(|byte| byte.is_ascii_graphic()).count();
            let terminator_len = match rest[length..] {
                [] | [ESC] => {
                    self.held.extend_from_slice(&bytes[at..]);
                    return;
                }
                [BEL, ..] => 1,
                [ESC, b'\\', ..] => 2,
                // A mark cut short by a signal is dropped, so that its nonce stays out of the journal.
                _ => 0,
            };
            if terminator_len > 0
                && let Some(mark) = Mark::parse(&rest[..length])
            {
                sink(Piece::Mark(mark));
            }
            bytes = &rest[length + terminator_len..];
        }
        let tail = bytes.len().saturating_sub(opening.len());
        let held_from = match memchr::memrchr(ESC, &bytes[tail..]) {
            Some(at) if opening.starts_with(&bytes[tail + at..]) => tail + at,
            _ => bytes.len(),
        };
        let (output, held) = bytes.split_at(held_from);
        if !output.is_empty() {
            sink(Piece::Output(output));
        }
        self.held.extend_from_slice(held);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const OPENING: &str = "\x1b]6973;00000000000000ab;";

    /// The output, and each mark with the length of the output before it.
    fn scan<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> (Vec<u8>, Vec<(usize, Mark)>) {
        let mut scanner = Scanner::new(Nonce(0xab));
        let mut output = Vec::new();
        let mut marks = Vec::new();
        for read in reads {
            scanner.feed(read, |piece| match piece {
                Piece::Output(bytes) => output.extend_from_slice(bytes),
                Piece::Mark(mark) => marks.push((output.len(), mark)),
            });
        }
        output.extend(scanner.take_held());
        (output, marks)
    }

    #[test]
    fn marks_are_taken_out_of_the_output() {
        let stream = format!("a{OPENING}S;7\x07bc{OPENING}E;-1\x1b\\{OPENING}R\x07");
        let marks = vec![(1, Mark::Start(CommandId::new(7))), (3, Mark::End(-1)), (3, Mark::Ready)];
        assert_eq!(scan([stream.as_bytes()]), (b"abc".to_vec(), marks));
    }

    #[test]
    fn a_mark_with_another_nonce_is_output() {
        let stream = b"\x1b]6973;00000000000000ac;E;0\x07\x1b]133;D;0\x07";
        assert_eq!(scan([&stream[..]]), (stream.to_vec(), vec![]));
    }

    #[test]
    fn an_open_sequence_or_a_torn_mark_hides_nothing() {
        let stream = format!("\x1b]0;title{OPENING}E;1{OPENING}E;130\x07");
        assert_eq!(scan([stream.as_bytes()]), (b"\x1b]0;title".to_vec(), vec![(9, Mark::End(130))]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_split_gives_the_same_marks(
            parts in prop::collection::vec(prop::sample::select(vec![
                OPENING, OPENING, "\x1b]6973;", "\x1b", "\\", "\x07", "E;0\x07", "S;12", "R", "text\r\n",
                "0123456789012345678901234567890",
            ]), 0..40),
            size in 1usize..70,
        ) {
            let stream = parts.concat().into_bytes();
            prop_assert_eq!(scan(stream.chunks(size)), scan([&stream[..]]));
        }
    }
}
