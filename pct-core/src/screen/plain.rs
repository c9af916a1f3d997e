//! Plain output: text, colours, erasing within a row, and relative moves. Only this can be skipped without being drawn.

use super::tabs::TabStops;
use crate::vt::ascii::{BS, DEL, ESC, FF, SI, SO, VT};
use crate::vt::{Csi, utf8};

/// Text comes in pieces of about this many bytes at most, so that a huge line has places to be cut.
const MAX_TEXT: usize = 1024;

/// The length of the text, control characters and [sequences within a row](stays_in_row) that `bytes` start with.
#[inline]
pub(super) fn run_len(bytes: &[u8]) -> usize {
    for at in memchr::memchr3_iter(ESC, SO, SI, bytes) {
        if !Csi::first_simple(&bytes[at..]).is_some_and(stays_in_row) {
            return at;
        }
    }
    bytes.len()
}

/// Whether this is SGR, EL, CUF, CUB, or a CHA that is no [return](is_return).
#[inline]
pub(super) fn stays_in_row(csi: Csi<'_>) -> bool {
    match (csi.private, csi.intermediates, csi.final_byte) {
        (None, b"", b'm' | b'K' | b'C' | b'D') => true,
        (None, b"", b'G') => !is_return(csi),
        _ => false,
    }
}

/// Whether this moves to the first column, as Node's spinners do in place of a carriage return.
#[inline]
pub(super) fn is_return(csi: Csi<'_>) -> bool {
    matches!(csi.raw, b"\x1b[G" | b"\x1b[0G" | b"\x1b[1G")
}

/// Whether this is CUU, CUD, CNL or CPL.
#[inline]
pub(super) fn changes_row(csi: Csi<'_>) -> bool {
    let is_move = matches!((csi.private, csi.intermediates, csi.final_byte), (None, b"", b'A' | b'B' | b'E' | b'F'));
    is_move && csi.parameters.iter().all(u8::is_ascii_digit)
}

/// One thing that plain output does.
#[derive(Clone, Copy, Debug)]
pub(super) enum PlainOp<'a> {
    /// Bytes without control characters, not always valid UTF-8.
    Text(&'a [u8]),
    /// The parameters of an SGR.
    Style(&'a [u8]),
    EraseLine(u16),
    LineFeed,
    Move(ColumnMove),
    Up(u16),
    Down(u16),
    Ignored,
}

/// A movement within a row.
#[derive(Clone, Copy, Debug)]
pub(super) enum ColumnMove {
    To(u16),
    Left(u16),
    Right(u16),
    Tab,
}

impl ColumnMove {
    /// Where it leads from `column`. A column equal to the width means that the next character wraps.
    pub fn target(self, column: u16, tabs: &TabStops) -> u16 {
        let last = tabs.columns() - 1;
        match self {
            Self::To(target) => target.min(last),
            Self::Left(count) => column.min(last).saturating_sub(count),
            Self::Right(count) => column.saturating_add(count).min(last),
            Self::Tab => tabs.after(column),
        }
    }
}

/// Takes the first operation off `bytes`, which are plain output with only whole sequences.
#[inline]
pub(super) fn next_op<'a>(bytes: &mut &'a [u8]) -> Option<PlainOp<'a>> {
    let all = *bytes;
    let (op, len) = match *all.first()? {
        b'\r' => (PlainOp::Move(ColumnMove::To(0)), 1),
        b'\n' | VT | FF => (PlainOp::LineFeed, 1),
        b'\t' => (PlainOp::Move(ColumnMove::Tab), 1),
        BS => (PlainOp::Move(ColumnMove::Left(1)), 1),
        ESC => match Csi::first_simple(all) {
            Some(csi) => (op_of(csi), csi.raw.len()),
            None => (PlainOp::Ignored, 1),
        },
        ..b' ' | DEL => (PlainOp::Ignored, 1),
        _ => {
            let len = text_len(all);
            (PlainOp::Text(&all[..len]), len)
        }
    };
    *bytes = &all[len..];
    Some(op)
}

#[inline]
fn op_of(csi: Csi<'_>) -> PlainOp<'_> {
    match csi.final_byte {
        b'm' => PlainOp::Style(csi.parameters),
        b'K' => PlainOp::EraseLine(csi.number(0)),
        b'G' => PlainOp::Move(ColumnMove::To(csi.count(0) - 1)),
        b'A' => PlainOp::Up(csi.count(0)),
        b'B' => PlainOp::Down(csi.count(0)),
        b'C' => PlainOp::Move(ColumnMove::Right(csi.count(0))),
        b'D' => PlainOp::Move(ColumnMove::Left(csi.count(0))),
        _ => PlainOp::Ignored,
    }
}

/// The length of the text before the first control character, or else of about [`MAX_TEXT`] bytes of it.
#[inline]
fn text_len(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let mut at = 0;
    while at < MAX_TEXT {
        let Some(word) = bytes[at..].first_chunk() else {
            return at + bytes[at..].iter().take_while(|byte| !byte.is_ascii_control()).count();
        };
        // This looks at eight bytes at a time. The lowest bit set marks the first that is below a space or is DEL.
        let word = u64::from_le_bytes(*word);
        let below_space = word.wrapping_sub(ONES * u64::from(b' '));
        let deletes = (word ^ (ONES * u64::from(DEL))).wrapping_sub(ONES);
        let controls = (below_space | deletes) & !word & (ONES << 7);
        if controls != 0 {
            return at + controls.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    let rest_of_character = bytes[at..].iter().take(3).take_while(|&&byte| utf8::is_continuation(byte));
    at + rest_of_character.count()
}
