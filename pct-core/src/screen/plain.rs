//! Plain output: text, colours, erasing within a row, and relative moves. Only this can be skipped unseen.

use unicode_width::UnicodeWidthChar;

use super::scanner::{ESC, MAX_SEQUENCE};
use super::sequence::number;

/// Text comes in pieces of about this many bytes at most, so that a huge line has places to be cut.
const MAX_TEXT: usize = 1024;

/// The length of the whole plain sequence (SGR, EL, CHA, CUF or CUB) that `bytes` starts with.
#[inline]
pub(super) fn sequence_length(bytes: &[u8]) -> Option<usize> {
    whole_length(bytes).filter(|&length| !matches!(bytes[length - 1], b'A' | b'B'))
}

/// The same, with CUU and CUD, which a backlog has to be told of.
#[inline]
fn whole_length(bytes: &[u8]) -> Option<usize> {
    let [ESC, b'[', ..] = bytes else { return None };
    let mut at = 2;
    while at < bytes.len() && at < MAX_SEQUENCE {
        match bytes[at] {
            b'0'..=b';' => at += 1,
            b'm' | b'K' | b'G' | b'A'..=b'D' => return Some(at + 1),
            _ => break,
        }
    }
    None
}

/// Whether a sequence moves to the first column, as Node's spinners do.
#[inline]
pub(super) fn is_return(sequence: &[u8]) -> bool {
    matches!(sequence, b"\x1b[G" | b"\x1b[0G" | b"\x1b[1G")
}

/// Whether a whole sequence is CUU, CUD, CNL or CPL.
#[inline]
pub(super) fn changes_row(sequence: &[u8]) -> bool {
    matches!(sequence, [ESC, b'[', count @ .., b'A' | b'B' | b'E' | b'F'] if count.iter().all(u8::is_ascii_digit))
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Piece<'a> {
    /// Bytes without control characters, not always valid UTF-8.
    Text(&'a [u8]),
    /// The parameters of an SGR.
    Style(&'a [u8]),
    EraseLine(u16),
    LineFeed,
    Move(Move),
    Up(u16),
    Down(u16),
    Ignored,
}

/// A movement within a row.
#[derive(Clone, Copy, Debug)]
pub(super) enum Move {
    To(u16),
    Left(u16),
    Right(u16),
    Tab,
}

impl Move {
    /// Where it leads from `column`. A column equal to the width means that the next character wraps.
    pub fn from(self, column: u16, tabs: &TabStops) -> u16 {
        let last = tabs.columns() - 1;
        match self {
            Self::To(target) => target.min(last),
            Self::Left(count) => column.min(last).saturating_sub(count),
            Self::Right(count) => column.saturating_add(count).min(last),
            Self::Tab => tabs.after(column),
        }
    }
}

/// Takes the first piece off `bytes`.
#[inline]
pub(super) fn next_piece<'a>(bytes: &mut &'a [u8]) -> Option<Piece<'a>> {
    let all = *bytes;
    let (piece, length) = match *all.first()? {
        b'\r' => (Piece::Move(Move::To(0)), 1),
        b'\n' | 0x0b | 0x0c => (Piece::LineFeed, 1),
        b'\t' => (Piece::Move(Move::Tab), 1),
        0x08 => (Piece::Move(Move::Left(1)), 1),
        ESC => whole_length(all).map_or((Piece::Ignored, 1), |length| (sequence(&all[..length]), length)),
        ..0x20 | 0x7f => (Piece::Ignored, 1),
        _ => {
            let length = text_length(all);
            (Piece::Text(&all[..length]), length)
        }
    };
    *bytes = &all[length..];
    Some(piece)
}

fn sequence(raw: &[u8]) -> Piece<'_> {
    let parameters = &raw[2..raw.len() - 1];
    match raw[raw.len() - 1] {
        b'm' => Piece::Style(parameters),
        b'K' => Piece::EraseLine(number(parameters)),
        b'G' => Piece::Move(Move::To(number(parameters).saturating_sub(1))),
        b'A' => Piece::Up(number(parameters).max(1)),
        b'B' => Piece::Down(number(parameters).max(1)),
        b'C' => Piece::Move(Move::Right(number(parameters).max(1))),
        _ => Piece::Move(Move::Left(number(parameters).max(1))),
    }
}

#[inline]
fn text_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let mut at = 0;
    while at < MAX_TEXT {
        let Some(word) = bytes[at..].first_chunk() else {
            return at + bytes[at..].iter().take_while(|byte| !byte.is_ascii_control()).count();
        };
        // Eight bytes at a time: the lowest bit set marks the first one that is below 0x20 or is DEL.
        let word = u64::from_le_bytes(*word);
        let deletes = word ^ (ONES * 0x7f);
        let controls = (word.wrapping_sub(ONES * 0x20) | deletes.wrapping_sub(ONES)) & !word & (ONES * 0x80);
        if controls != 0 {
            return at + controls.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + bytes[at..].iter().take(3).take_while(|&&byte| is_continuation(byte)).count()
}

pub(super) fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// How many bytes at the end are the beginning of a character.
pub(super) fn unfinished_character(bytes: &[u8]) -> usize {
    let end = &bytes[bytes.len().saturating_sub(3)..];
    let Some(start) = end.iter().rposition(|&byte| !is_continuation(byte)) else { return 0 };
    match std::str::from_utf8(&end[start..]) {
        Err(error) if error.error_len().is_none() => end.len() - start,
        _ => 0,
    }
}

/// Visits each character, with U+FFFD for what is not UTF-8.
#[inline]
pub(super) fn each_character(mut text: &[u8], mut visit: impl FnMut(char)) {
    loop {
        // ASCII, and three-byte characters whose every form is valid (CJK, boxes, blocks), need no general decoder.
        let (character, length) = match *text {
            [] => return,
            [byte @ ..0x80, ..] => (char::from(byte), 1),
            [lead @ 0xe1..=0xec, middle @ 0x80..=0xbf, last @ 0x80..=0xbf, ..] => {
                let code = u32::from(lead & 0x0f) << 12 | u32::from(middle & 0x3f) << 6 | u32::from(last & 0x3f);
                (char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER), 3)
            }
            _ => first_character(text),
        };
        visit(character);
        text = &text[length..];
    }
}

fn first_character(text: &[u8]) -> (char, usize) {
    let chunk = text[..text.len().min(4)].utf8_chunks().next();
    match chunk.as_ref().and_then(|chunk| chunk.valid().chars().next()) {
        Some(character) => (character, character.len_utf8()),
        None => (char::REPLACEMENT_CHARACTER, chunk.map_or(1, |chunk| chunk.invalid().len())),
    }
}

/// The cells that a character takes, whatever its neighbours are, as `wcwidth` has it.
#[inline]
pub(super) fn width(character: char) -> u16 {
    match character {
        ' '..='~' | '\u{2500}'..='\u{259f}' => 1,
        '\u{3041}'..='\u{3096}' | '\u{30a1}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' => 2,
        _ => character.width().unwrap_or(0).min(2) as u16,
    }
}

/// One flag a column.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct TabStops(Vec<bool>);

impl TabStops {
    pub fn new(columns: u16) -> Self {
        Self((0..columns).map(|column| column % 8 == 0).collect())
    }

    pub fn columns(&self) -> u16 {
        self.0.len() as u16
    }

    pub fn set(&mut self, column: u16, stop: bool) {
        self.0[usize::from(column)] = stop;
    }

    pub fn clear(&mut self) {
        self.0.fill(false);
    }

    pub fn stops(&self) -> impl Iterator<Item = u16> {
        (0..self.columns()).filter(|&column| self.0[usize::from(column)])
    }

    pub fn after(&self, column: u16) -> u16 {
        let last = self.columns() - 1;
        (column + 1..last).find(|&next| self.0[usize::from(next)]).unwrap_or(last.max(column))
    }

    pub fn before(&self, column: u16) -> u16 {
        (0..column).rfind(|&previous| self.0[usize::from(previous)]).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcuts_agree_with_the_widths_that_vt100_uses() {
        for character in '\0'..='\u{ffff}' {
            assert_eq!(usize::from(width(character)), character.width().unwrap_or(0).min(2), "{character:?}");
        }
    }

    #[test]
    fn decoding_agrees_with_the_standard_library() {
        const BYTES: [u8; 10] = [b'a', 0x80, 0x9f, 0xbf, 0xc2, 0xe0, 0xe4, 0xed, 0xf0, 0xff];
        for number in 0..100_000 {
            let text = [1, 10, 100, 1000, 10_000].map(|place| BYTES[number / place % 10]);
            let mut decoded = String::new();
            each_character(&text, |character| decoded.push(character));
            assert_eq!(decoded, String::from_utf8_lossy(&text));
        }
    }
}
