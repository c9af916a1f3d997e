//! Marks that are printed as text, for a terminal that repaints its screen.
//!
//! ConPTY moves and loses escape sequences, but paints text in order. So the shell prints `¦NONCE;SHELL;COUNT;BODY.`
//! and a line end, and waits to be released: the mark gets painted, after all the output and before anything else.
//!
//! Such a mark may arrive wrapped, with sequences inside it, and again with each repaint. `SHELL` and `COUNT` only grow,
//! which tells a repaint from news. Spaces take its place, so that the cursor stays where the terminal believes it is.

use super::{Mark, Nonce, Piece};

/// Rare enough that holding it back delays no real output.
pub const OPENING: &str = "¦";
const LEAD: u8 = OPENING.as_bytes()[0];
const TRAIL: u8 = OPENING.as_bytes()[1];
const ESC: u8 = 0x1b;
/// No mark is longer, with all that a terminal puts inside it.
const MAX_HELD: usize = 1024;

pub(super) struct Printed {
    nonce: String,
    /// The numbers of the newest mark.
    newest: (u64, u64),
    candidate: Option<Candidate>,
}

/// What may turn out to be a mark.
#[derive(Default)]
struct Candidate {
    raw: Vec<u8>,
    /// The same, with spaces for the mark's characters.
    blanked: Vec<u8>,
    /// Its characters after the opening.
    text: String,
    /// Where the unfinished character or sequence in `raw` starts.
    token_start: usize,
    has_wrapped: bool,
    /// The cursor went back to the end of the row above, whose last character comes again.
    expects_repeat: bool,
    /// The whole mark, until its line has ended.
    mark: Option<Mark>,
}

enum Step {
    Unfinished,
    /// It is not a mark. The last token may start one.
    Mismatch,
    /// It is a repaint, or makes no sense.
    Stale,
    /// Its line ended with the last token, or else just before it.
    Ended {
        mark: Mark,
        with_token: bool,
    },
}

impl Printed {
    pub(super) fn new(nonce: Nonce) -> Self {
        Self { nonce: format!("{nonce};"), newest: (0, 0), candidate: None }
    }

    pub(super) fn feed(&mut self, mut bytes: &[u8], sink: &mut dyn FnMut(Piece<'_>)) {
        while let Some((&byte, rest)) = bytes.split_first() {
            if self.candidate.is_none() && !may_open(bytes) {
                let length = memchr::memchr_iter(LEAD, bytes).find(|&at| may_open(&bytes[at..])).unwrap_or(bytes.len());
                sink(Piece::Output(&bytes[..length]));
                bytes = &bytes[length..];
                continue;
            }
            bytes = rest;
            let step = self.candidate.get_or_insert_default().push(byte, &self.nonce, &mut self.newest);
            if let Some(candidate) = self.candidate.take_if(|_| !matches!(step, Step::Unfinished)) {
                let again = candidate.resolve(step, sink);
                self.feed(&again, sink);
            }
        }
    }

    pub(super) fn take_held(&mut self) -> Vec<u8> {
        self.candidate.take().map(|candidate| candidate.raw).unwrap_or_default()
    }
}

fn may_open(bytes: &[u8]) -> bool {
    matches!(bytes, [LEAD] | [LEAD, TRAIL, ..])
}

impl Candidate {
    fn push(&mut self, byte: u8, nonce: &str, newest: &mut (u64, u64)) -> Step {
        self.raw.push(byte);
        let token = &self.raw[self.token_start..];
        if !is_whole(token) {
            return if self.raw.len() < MAX_HELD { Step::Unfinished } else { Step::Mismatch };
        }
        let repeats_last = match self.text.as_bytes() {
            [] => token == OPENING.as_bytes(),
            [.., last] => token == [*last],
        };
        match (token, self.mark) {
            _ if self.raw.len() >= MAX_HELD => return Step::Mismatch,
            ([b'\n'], Some(mark)) => return Step::Ended { mark, with_token: true },
            ([ESC, b'[', .., b'H' | b'B' | b'E' | b'd'] | [b'!'..=u8::MAX, ..], Some(mark)) => {
                return Step::Ended { mark, with_token: false };
            }
            ([LEAD, TRAIL], _) if self.token_start == 0 => self.blanked.push(b' '),
            _ if self.token_start == 0 => return Step::Mismatch,
            ([0..=b' ', ..], _) => {
                self.has_wrapped |= token == b"\n";
                self.expects_repeat |= self.has_wrapped && moves_into_row(token);
                self.blanked.extend_from_slice(token);
            }
            _ if std::mem::take(&mut self.expects_repeat) && repeats_last => self.blanked.push(b' '),
            (&[byte], _) if self.admits(byte, nonce) => {
                self.text.push(byte.into());
                self.blanked.push(b' ');
                self.has_wrapped = false;
                if byte == b'.' {
                    self.blanked.extend(format!("\x1b[{}D\x1b[K", self.text.len() + 1).bytes());
                    let Some((numbers, mark)) = parse(&self.text[nonce.len()..]).filter(|new| new.0 > *newest) else {
                        return Step::Stale;
                    };
                    (*newest, self.mark) = (numbers, Some(mark));
                }
            }
            _ => return Step::Mismatch,
        }
        self.token_start = self.raw.len();
        Step::Unfinished
    }

    fn admits(&self, byte: u8, nonce: &str) -> bool {
        match nonce.as_bytes().get(self.text.len()) {
            Some(&expected) => byte == expected,
            None => byte.is_ascii_digit() || b";.-SPE".contains(&byte),
        }
    }

    /// Hands on what this has turned out to be, and returns the bytes that must be read again.
    fn resolve(mut self, step: Step, sink: &mut dyn FnMut(Piece<'_>)) -> Vec<u8> {
        let mut token = self.raw.split_off(self.token_start.max(1));
        match step {
            Step::Ended { mark: mark @ Mark::End(_), .. } => {
                // Nothing of the mark's line is the command's. The shell reads a line next, and says so no more.
                [Piece::Mark(mark), Piece::Output(&self.blanked), Piece::Mark(Mark::Ready)].into_iter().for_each(sink);
            }
            Step::Ended { mark, with_token } => {
                token.retain(|_| !with_token);
                [Piece::Output(&self.blanked), Piece::Output(b"\r\n"), Piece::Mark(mark)].into_iter().for_each(sink);
            }
            Step::Stale => {
                token.clear();
                sink(Piece::Output(&self.blanked));
            }
            Step::Mismatch | Step::Unfinished => sink(Piece::Output(&self.raw)),
        }
        token
    }
}

/// Whether these bytes are all of one escape sequence or character, as far as a mark can tell.
fn is_whole(token: &[u8]) -> bool {
    match token {
        [ESC] | [LEAD] | [ESC, b'[' | b']' | b'(' | b')'] => false,
        [ESC, b'[', .., last] => *last >= b'@',
        [ESC, b']', ..] => token.ends_with(b"\x07") || token.ends_with(b"\x1b\\"),
        _ => true,
    }
}

/// Whether this puts the cursor anywhere but at a row's start.
fn moves_into_row(token: &[u8]) -> bool {
    token.starts_with(b"\x1b[") && token.ends_with(b"H") && token.contains(&b';') && !token.ends_with(b";1H")
}

fn parse(text: &str) -> Option<((u64, u64), Mark)> {
    let mut fields = text.strip_suffix('.')?.splitn(3, ';');
    let numbers = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    Some((numbers, Mark::parse(fields.next()?.as_bytes())?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Size;
    use crate::marks::Scanner;
    use crate::transcript::Transcript;

    const START: &str = "¦00000000000000ab;1;2;S;7.";
    const END: &str = "¦00000000000000ab;1;3;E;-11.";

    /// The output, with each mark in brackets.
    fn scan<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
        let (mut scanner, mut seen) = (Scanner::printed(Nonce(0xab)), Vec::new());
        for read in reads {
            scanner.feed(read, |piece| match piece {
                Piece::Output(bytes) => seen.extend_from_slice(bytes),
                Piece::Mark(mark) => seen.extend(format!("<{mark:?}>").bytes()),
            });
        }
        [seen, scanner.take_held()].concat()
    }

    /// The text between the two marks, for a command that starts in the third row.
    fn output_of(stream: &str) -> String {
        let seen = String::from_utf8(scan([stream.as_bytes()])).unwrap();
        assert!(!seen.contains("00ab") && !seen.contains(OPENING), "{seen:?}");
        let (_, rest) = seen.split_once(")>").unwrap();
        let (output, after) = rest.split_once("<End(-11)>").unwrap();
        assert!(after.contains("<Ready>") && !after.contains("<End") && !output.contains('<'), "{seen:?}");
        let (mut transcript, mut text) = (Transcript::new(Size::new(40, 10)), String::new());
        transcript.feed(format!("\x1b[3;1H{output}").as_bytes(), &mut text);
        text + &transcript.held()
    }

    #[test]
    fn the_lines_of_the_marks_are_not_output() {
        assert_eq!(output_of(&format!("{START}\r\none\r\ntwo{END}\r\n")), "one\ntwo");
    }

    #[test]
    fn a_jump_may_stand_for_line_ends() {
        assert_eq!(output_of(&format!("{START}\x1b[K\x1b[4;1Hone\x1b[7;1H{END}\x1b[8;1H")), "\none\n\n\n");
    }

    #[test]
    fn a_mark_is_found_wherever_it_wraps() {
        for (at, last) in END.char_indices().map(|(at, last)| (at + last.len_utf8(), last)).take(END.len() - 2) {
            let repeat = format!("\r\n\x1b[9;40H{last}");
            for wrap in ["\r\n", " \x08", "\x1b[?25h\x1b]0;title\x07\x1b[?25l", &repeat] {
                let stream = format!("{START}\r\nout{}{wrap}{}\r\n", &END[..at], &END[at..]);
                assert_eq!(output_of(&stream), "out", "{stream:?}");
            }
        }
    }

    #[test]
    fn a_repainted_mark_ends_nothing() {
        let old = "¦00000000000000ab;1;1;E;0.";
        assert_eq!(output_of(&format!("{START}\r\n{old}\r{START}\rout{END}\r\n{END}\r\n")), "out");
    }

    #[test]
    fn other_text_passes_unchanged() {
        let stream = "¦ a ¦¦\r\n©¦00000000000000ac;1;1;E;0.\r\n¦".as_bytes();
        assert_eq!(scan([stream]), stream);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_split_gives_the_same_marks(
            parts in prop::collection::vec(prop::sample::select(vec![
                START, END, OPENING, "©", "¦00000000", "000000ab;", "\x1b", "[", "]", "\x07", "\x1b[2;9H", "\r\n", "x.",
            ]), 0..30),
            size in 1usize..40,
        ) {
            let stream = parts.concat().into_bytes();
            prop_assert_eq!(scan(stream.chunks(size)), scan([&stream[..]]));
        }
    }
}
