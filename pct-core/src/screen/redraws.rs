//! Shortens plain output that moves between rows, as a display of several progress bars does.
//!
//! Only the cursor is followed, which cuts the output into visits of one row each. A visit leaves no trace if its row
//! is wiped by a later one, or scrolls away. A jump of the cursor takes the place of each run of those.

use std::ops::Range;

use super::backlog::pen_after;
use super::emulator::Emulator;
use super::grid::Point;
use super::plain::{PlainOp, next_op};
use super::put::put;
use crate::vt::utf8;

/// Visits are judged about this many at a time, which bounds their memory. The last of them always stays.
const MAX_VISITS: usize = 4096;

/// Bytes up to and including a move to another row.
struct Visit {
    bytes: Range<usize>,
    from: Point,
    /// A number for the row that stays the same as the screen scrolls. Each row gets a new one after an
    /// [`SequenceEffect::Spills`], so that a later visit cannot be taken to wipe what was spilled.
    line: usize,
    scrolls_before: usize,
    effect: SequenceEffect,
}

/// What a visit does. Each variant outweighs those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SequenceEffect {
    /// It changes no cell.
    Passes,
    /// It changes its own row at most.
    Paints,
    /// Nothing that its row held before matters afterwards.
    Wipes,
    /// It is one line feed on the last row.
    Scrolls,
    /// It may change another row, or depend on one.
    Spills,
}

/// Bytes that leave the same screen as `bytes` on an emulator that [flows plainly](Emulator::flows_plainly).
pub(super) fn shorten(bytes: &[u8], emulator: &Emulator) -> Vec<u8> {
    let mut trace = CursorTrace::new(bytes, emulator);
    let mut shorter = Vec::new();
    let mut pen = emulator.pen;
    let mut pen_at = 0;
    // The row on which the visits that are being dropped began.
    let mut dropped_from = None;
    while let Some(visits) = trace.next_visits() {
        let matter = which_matter(&visits, emulator);
        for (visit, matters) in visits.into_iter().zip(matter) {
            if !matters {
                dropped_from = dropped_from.or(Some(visit.from.row));
                continue;
            }
            if let Some(row) = dropped_from.take() {
                pen = pen_after(&bytes[pen_at..visit.bytes.start], pen);
                pen_at = visit.bytes.start;
                let mut replacement = jump(row, visit.from);
                pen.write(&mut replacement);
                shorter.extend_from_slice(replacement.as_bytes());
            }
            shorter.extend_from_slice(&bytes[visit.bytes]);
        }
    }
    shorter
}

/// Plain output that moves the cursor from anywhere in `from_row`.
fn jump(from_row: u16, to: Point) -> String {
    let mut jump = format!("\x1b[{}G", to.column + 1);
    if from_row != to.row {
        let direction = if to.row < from_row { 'A' } else { 'B' };
        put!(&mut jump, "\x1b[{}{direction}", from_row.abs_diff(to.row));
    }
    jump
}

/// For each visit, whether it leaves a trace on the screen.
fn which_matter(visits: &[Visit], emulator: &Emulator) -> Vec<bool> {
    let rows = usize::from(emulator.size.rows());
    let scrolls = visits.last().map_or(0, |last| last.scrolls_before);
    // For each row, the line that a later visit wipes there.
    let mut wiped = vec![None; rows];
    let mut matter = vec![false; visits.len()];
    for (index, visit) in visits.iter().enumerate().rev() {
        let wiped = &mut wiped[visit.line % rows];
        matter[index] = match visit.effect {
            SequenceEffect::Passes => index + 1 == visits.len(),
            SequenceEffect::Paints | SequenceEffect::Wipes => *wiped != Some(visit.line),
            SequenceEffect::Scrolls | SequenceEffect::Spills => true,
        };
        if visit.effect == SequenceEffect::Wipes {
            *wiped = Some(visit.line);
        }
        if scrolls - visit.scrolls_before > emulator.rows_to_forget() {
            break;
        }
    }
    matter
}

/// Follows the cursor through plain output, and cuts that into visits.
struct CursorTrace<'a> {
    emulator: &'a Emulator,
    rest: &'a [u8],
    length: usize,
    cursor: Point,
    /// The [`line`](Visit::line) of the top row.
    top: usize,
    scrolls: usize,
    /// How many cells this visit has written, from the left edge on and with no gap.
    covered: u16,
    current: Visit,
    visits: Vec<Visit>,
}

impl<'a> CursorTrace<'a> {
    fn new(bytes: &'a [u8], emulator: &'a Emulator) -> Self {
        let cursor = emulator.grid().cursor();
        let current = Visit {
            bytes: 0..0,
            from: cursor,
            line: cursor.row.into(),
            scrolls_before: 0,
            effect: SequenceEffect::Passes,
        };
        Self {
            emulator,
            rest: bytes,
            length: bytes.len(),
            cursor,
            top: 0,
            scrolls: 0,
            covered: 0,
            current,
            visits: Vec::new(),
        }
    }

    fn next_visits(&mut self) -> Option<Vec<Visit>> {
        let columns = self.emulator.size.columns();
        let last_row = self.emulator.size.rows() - 1;
        while self.visits.len() < MAX_VISITS
            && let Some(op) = next_op(&mut self.rest)
        {
            let Point { row, column } = self.cursor;
            let end = self.length - self.rest.len();
            match op {
                PlainOp::Text(text) if text.is_ascii() && usize::from(column) + text.len() <= columns.into() => {
                    self.advance(text.len() as u16);
                }
                PlainOp::Text(text) => utf8::each_character(text, |character| self.print(utf8::width(character))),
                PlainOp::EraseLine(2) => self.note(SequenceEffect::Wipes),
                PlainOp::EraseLine(0) if column <= self.covered && column < columns => self.note(SequenceEffect::Wipes),
                PlainOp::EraseLine(_) => self.note(SequenceEffect::Paints),
                PlainOp::Move(movement) => self.cursor.column = movement.target(column, &self.emulator.tabs),
                PlainOp::LineFeed if row == last_row => {
                    self.leave(end - 1, row);
                    self.note(SequenceEffect::Scrolls);
                    self.scroll();
                    self.leave(end, row);
                }
                PlainOp::LineFeed => self.leave(end, row + 1),
                PlainOp::Up(count) => self.leave(end, row.saturating_sub(count)),
                PlainOp::Down(count) => self.leave(end, row.saturating_add(count).min(last_row)),
                PlainOp::Style(_) | PlainOp::Ignored => {}
            }
        }
        if self.rest.is_empty() && self.current.bytes.start < self.length {
            self.leave(self.length, self.cursor.row);
        }
        if self.visits.is_empty() { None } else { Some(std::mem::take(&mut self.visits)) }
    }

    fn print(&mut self, width: u16) {
        if self.cursor.column + width > self.emulator.size.columns() {
            self.note(SequenceEffect::Spills);
            self.cursor.column = 0;
            if self.cursor.row + 1 < self.emulator.size.rows() {
                self.cursor.row += 1;
            } else {
                self.scroll();
            }
        } else if width == 0 && self.cursor.column == 0 {
            // It joins the end of the row above, if that one wrapped.
            self.note(SequenceEffect::Spills);
        }
        self.advance(width);
    }

    fn advance(&mut self, width: u16) {
        self.note(SequenceEffect::Paints);
        if self.cursor.column <= self.covered {
            self.covered = self.covered.max(self.cursor.column + width);
        }
        self.cursor.column += width;
    }

    fn scroll(&mut self) {
        self.top += 1;
        self.scrolls += 1;
    }

    fn note(&mut self, effect: SequenceEffect) {
        self.current.effect = self.current.effect.max(effect);
    }

    /// Ends the visit before the byte `end`, and begins one on `row`.
    fn leave(&mut self, end: usize, row: u16) {
        if self.current.effect == SequenceEffect::Spills {
            self.top += usize::from(self.emulator.size.rows());
        }
        self.cursor = Point { row, column: self.cursor.column.min(self.emulator.size.columns() - 1) };
        self.current.bytes.end = end;
        self.covered = 0;
        let line = self.top + usize::from(row);
        let next = Visit {
            bytes: end..end,
            from: self.cursor,
            line,
            scrolls_before: self.scrolls,
            effect: SequenceEffect::Passes,
        };
        self.visits.push(std::mem::replace(&mut self.current, next));
    }
}
