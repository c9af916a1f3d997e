//! What text, control characters and sequences do to the transcript.

use super::window::{CursorMove, Window};
use crate::vt::ascii::{BS, DEL, ESC, FF, VT};
use crate::vt::utf8::C1_LEAD;
use crate::vt::{Csi, Handler, StringKind, Terminator, Token, Tokenizer, mode};

/// The body of the OSC string in a [`BOUNDARY`](super::BOUNDARY).
const BOUNDARY_BODY: &[u8] = b"6973;cut";
/// The same of [`LINE_IS_FINAL`](super::LINE_IS_FINAL).
const FINAL_LINE_BODY: &[u8] = b"6973;final";

/// Applies `text`, which starts at `offset` in the stream, to `window`.
pub(super) fn feed(tokenizer: &mut Tokenizer, text: &str, offset: u64, window: &mut Window) {
    tokenizer.feed(text.as_bytes(), &mut TranscriptDispatch { text, offset, window });
}

struct TranscriptDispatch<'a> {
    /// The bytes that the tokenizer is reading, which are known to be UTF-8.
    text: &'a str,
    /// Their place in the stream.
    offset: u64,
    window: &'a mut Window,
}

impl Handler for TranscriptDispatch<'_> {
    /// This is the hot loop. Text, line ends and colours never leave it.
    #[inline]
    fn text(&mut self, _: &[u8], start: usize) -> usize {
        let text = self.text;
        let bytes = text.as_bytes();
        let window = &mut *self.window;
        let mut at = start;
        loop {
            let end = printable_end(bytes, at);
            if end > at {
                window.print(&text[at..end]);
            }
            match bytes[end..] {
                [] => return end,
                [b'\r', b'\n', ..] => {
                    at = end + 2;
                    window.carriage_return();
                    window.line_feed(self.offset + at as u64);
                }
                [ESC, ..] => match Csi::first_simple(&bytes[end..]) {
                    Some(color) if color.final_byte == b'm' => at = end + color.raw.len(),
                    _ => return end,
                },
                [C1_LEAD, second, ..] => {
                    at = end + 2;
                    let is_c1_control = second < 0xa0;
                    if !is_c1_control {
                        window.print(&text[end..at]);
                    }
                }
                [byte, ..] => {
                    at = end + 1;
                    control(byte, self.offset + at as u64, window);
                }
            }
        }
    }

    #[inline]
    fn token(&mut self, token: Token<'_>, end: usize) {
        let next_offset = self.offset + end as u64;
        match token {
            Token::Control(byte) => control(byte, next_offset, self.window),
            Token::Escape(raw) => escape(&raw[1..], next_offset, self.window),
            Token::Csi(csi) => control_sequence(csi, self.window),
            Token::String(string, Terminator::St) if string.kind == StringKind::Osc => match string.body {
                BOUNDARY_BODY => self.window.end_at_boundary(next_offset),
                FINAL_LINE_BODY => self.window.close_cells(),
                _ => {}
            },
            Token::String(..) | Token::LongStringStart(_) | Token::LongStringPart(_) | Token::LongStringEnd(_) => {}
        }
    }
}

fn control(byte: u8, next_offset: u64, window: &mut Window) {
    match byte {
        BS => window.backspace(),
        b'\t' => window.tab(),
        b'\n' | VT | FF => window.line_feed(next_offset),
        b'\r' => window.carriage_return(),
        _ => {}
    }
}

/// `sequence` is what follows the `ESC`.
fn escape(sequence: &[u8], next_offset: u64, window: &mut Window) {
    match sequence {
        b"7" => window.on_screen(|grid, _| grid.save_cursor()),
        b"8" => window.on_screen(|grid, _| grid.restore_cursor()),
        b"D" => window.on_screen(|grid, lines| grid.index(lines)),
        b"E" => {
            window.carriage_return();
            window.line_feed(next_offset);
        }
        b"M" => window.on_screen(|grid, _| grid.reverse_index()),
        b"c" => window.reset(),
        [b'(', .., charset] => window.set_line_drawing(*charset == b'0'),
        _ => {}
    }
}

#[inline]
fn control_sequence(csi: Csi<'_>, window: &mut Window) {
    if csi.has_subparameters() || !csi.intermediates.is_empty() {
        return;
    }
    match (csi.private, csi.final_byte) {
        (None | Some(b'?'), b'h' | b'l') => set_modes(csi, window),
        (None | Some(b'?'), b'J') => window.erase_display(csi.number(0).into()),
        (None | Some(b'?'), b'K') => window.erase_line(csi.number(0).into()),
        (None, _) => move_or_edit(csi, window),
        (Some(_), _) => {}
    }
}

fn set_modes(csi: Csi<'_>, window: &mut Window) {
    let on = csi.final_byte == b'h';
    for number in csi.numbers() {
        match (csi.private, number) {
            (None, mode::INSERT) => window.set_insert(on),
            (Some(_), mode::AUTOWRAP) => window.set_autowrap(on),
            (Some(_), _) if mode::is_alternate_screen(number) => window.set_alternate(on),
            _ => {}
        }
    }
}

fn move_or_edit(csi: Csi<'_>, window: &mut Window) {
    let count = usize::from(csi.count(0));
    match csi.final_byte {
        b'@' => window.on_row(|grid| grid.insert_cells(count)),
        b'A' => window.on_screen(|grid, _| grid.up(count)),
        b'B' | b'e' => window.on_screen(|grid, _| grid.down(count)),
        b'C' | b'a' => window.move_in_row(CursorMove::Right(count)),
        b'D' => window.move_in_row(CursorMove::Left(count)),
        b'E' => {
            window.on_screen(|grid, _| grid.down(count));
            window.carriage_return();
        }
        b'F' => {
            window.on_screen(|grid, _| grid.up(count));
            window.carriage_return();
        }
        b'G' | b'`' => window.move_in_row(CursorMove::To(count - 1)),
        b'H' | b'f' => {
            let column = usize::from(csi.count(1)) - 1;
            window.on_screen(|grid, _| grid.go_to_row(count - 1));
            window.move_in_row(CursorMove::To(column));
        }
        b'I' => window.move_in_row(CursorMove::TabsRight(count)),
        b'L' => window.on_screen(|grid, _| grid.insert_rows(count)),
        b'M' => window.on_screen(|grid, _| grid.delete_rows(count)),
        b'P' => window.on_row(|grid| grid.delete_cells(count)),
        b'S' => window.on_screen(|grid, lines| grid.scroll_up(count, lines)),
        b'T' => window.on_screen(|grid, _| grid.scroll_down(count)),
        b'X' => window.on_row(|grid| grid.erase_cells(count)),
        b'Z' => window.move_in_row(CursorMove::TabsLeft(count)),
        b'b' => window.repeat(count),
        b'd' => window.on_screen(|grid, _| grid.go_to_row(count - 1)),
        b'r' => {
            let bottom = usize::from(csi.number(1)).checked_sub(1);
            window.on_screen(|grid, _| grid.set_region(count - 1, bottom));
        }
        b's' => window.on_screen(|grid, _| grid.save_cursor()),
        b'u' => window.on_screen(|grid, _| grid.restore_cursor()),
        _ => {}
    }
}

/// The first place from `at` on that may hold a control character. Looks at eight bytes at a time.
#[inline]
fn printable_end(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    // Sets the top bit of the first byte that is under `limit`, and of none before it.
    let under = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| under(word ^ (ONES * u64::from(byte)), 1);
    let mut rest = &bytes[at..];
    while let Some((word, later)) = rest.split_first_chunk() {
        let word = u64::from_le_bytes(*word);
        let found = (under(word, b' ') | equal(word, DEL) | equal(word, C1_LEAD)) & (ONES << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
        rest = later;
    }
    at + rest.iter().take_while(|byte| !matches!(**byte, ..b' ' | DEL | C1_LEAD)).count()
}
