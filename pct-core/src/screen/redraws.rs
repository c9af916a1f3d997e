//! Shortens plain output that moves between rows, as a display of several progress bars does.
//!
//! Only the cursor is followed, which cuts the output into visits of one row each. A visit leaves no trace if its row
//! is wiped by a later one, or scrolls away. A jump of the cursor takes the place of each run of those.

use std::ops::Range;

use super::backlog::pen_after;
use super::emulator::Emulator;
use super::grid::Position;
use super::plain::{self, Piece, next_piece};
use super::sequence::put;

/// Visits are judged about this many at a time, which bounds their memory. The last of them always stays.
const MAX_VISITS: usize = 4096;

/// Bytes up to and including a move to another row.
struct Visit {
    bytes: Range<usize>,
    from: Position,
    /// Names the row however the screen scrolls. No name is used both before and after an [`Effect::Spills`].
    line: usize,
    scrolls_before: usize,
    effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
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
    let mut walk = Walk::new(bytes, emulator);
    let visits = std::iter::from_fn(|| walk.next_visits()).flat_map(|visits| {
        let matter = which_matter(&visits, emulator);
        visits.into_iter().zip(matter)
    });
    let (mut shorter, mut pen, mut pen_at) = (Vec::new(), emulator.pen, 0);
    let mut dropped_from = None;
    for (visit, matters) in visits {
        if !matters {
            dropped_from.get_or_insert(visit.from.row);
            continue;
        }
        if let Some(row) = dropped_from.take() {
            (pen, pen_at) = (pen_after(&bytes[pen_at..visit.bytes.start], pen), visit.bytes.start);
            let mut jump = format!("\x1b[{}G", visit.from.column + 1);
            if row != visit.from.row {
                put!(
                    &mut jump,
                    "\x1b[{}{}",
                    row.abs_diff(visit.from.row),
                    if row > visit.from.row { 'A' } else { 'B' }
                );
            }
            pen.write(&mut jump);
            shorter.extend_from_slice(jump.as_bytes());
        }
        shorter.extend_from_slice(&bytes[visit.bytes]);
    }
    shorter
}

fn which_matter(visits: &[Visit], emulator: &Emulator) -> Vec<bool> {
    let rows = usize::from(emulator.size.rows());
    let scrolls = visits.last().map_or(0, |last| last.scrolls_before);
    let (mut wiped, mut matter) = (vec![None; rows], vec![false; visits.len()]);
    for (later, (visit, matters)) in visits.iter().zip(&mut matter).rev().enumerate() {
        let wiped = &mut wiped[visit.line % rows];
        *matters = match visit.effect {
            Effect::Passes => later == 0,
            Effect::Paints | Effect::Wipes => *wiped != Some(visit.line),
            Effect::Scrolls | Effect::Spills => true,
        };
        if visit.effect == Effect::Wipes {
            *wiped = Some(visit.line);
        }
        if scrolls - visit.scrolls_before > emulator.rows_to_forget() {
            break;
        }
    }
    matter
}

struct Walk<'a> {
    emulator: &'a Emulator,
    rest: &'a [u8],
    length: usize,
    cursor: Position,
    /// The name of the top row.
    top: usize,
    scrolls: usize,
    /// How many cells from the left edge this visit has written, every one of them.
    covered: u16,
    current: Visit,
    visits: Vec<Visit>,
}

impl<'a> Walk<'a> {
    fn new(bytes: &'a [u8], emulator: &'a Emulator) -> Self {
        let cursor = emulator.grid().cursor();
        let current =
            Visit { bytes: 0..0, from: cursor, line: cursor.row.into(), scrolls_before: 0, effect: Effect::Passes };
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
        let (columns, last_row) = (self.emulator.size.columns(), self.emulator.size.rows() - 1);
        while self.visits.len() < MAX_VISITS
            && let Some(piece) = next_piece(&mut self.rest)
        {
            let (Position { row, column }, end) = (self.cursor, self.length - self.rest.len());
            match piece {
                Piece::Text(text) if text.is_ascii() && usize::from(column) + text.len() <= columns.into() => {
                    self.advance(text.len() as u16);
                }
                Piece::Text(text) => plain::each_character(text, |character| self.print(plain::width(character))),
                Piece::EraseLine(2) => self.note(Effect::Wipes),
                Piece::EraseLine(0) if column <= self.covered && column < columns => self.note(Effect::Wipes),
                Piece::EraseLine(_) => self.note(Effect::Paints),
                Piece::Move(movement) => self.cursor.column = movement.from(column, &self.emulator.tabs),
                Piece::LineFeed if row == last_row => {
                    self.leave(end - 1, row);
                    self.note(Effect::Scrolls);
                    self.scroll();
                    self.leave(end, row);
                }
                Piece::LineFeed => self.leave(end, row + 1),
                Piece::Up(count) => self.leave(end, row.saturating_sub(count)),
                Piece::Down(count) => self.leave(end, row.saturating_add(count).min(last_row)),
                Piece::Style(_) | Piece::Ignored => {}
            }
        }
        if self.rest.is_empty() && self.current.bytes.start < self.length {
            self.leave(self.length, self.cursor.row);
        }
        Some(std::mem::take(&mut self.visits)).filter(|visits| !visits.is_empty())
    }

    fn print(&mut self, width: u16) {
        if self.cursor.column + width > self.emulator.size.columns() {
            self.note(Effect::Spills);
            self.cursor.column = 0;
            if self.cursor.row + 1 < self.emulator.size.rows() { self.cursor.row += 1 } else { self.scroll() }
        } else if width == 0 && self.cursor.column == 0 {
            // It joins the end of the row above, if that one wrapped.
            self.note(Effect::Spills);
        }
        self.advance(width);
    }

    fn advance(&mut self, width: u16) {
        self.note(Effect::Paints);
        if self.cursor.column <= self.covered {
            self.covered = self.covered.max(self.cursor.column + width);
        }
        self.cursor.column += width;
    }

    fn scroll(&mut self) {
        (self.top, self.scrolls) = (self.top + 1, self.scrolls + 1);
    }

    fn note(&mut self, effect: Effect) {
        self.current.effect = self.current.effect.max(effect);
    }

    /// Ends the visit before the byte `end`, and begins one on `row`.
    fn leave(&mut self, end: usize, row: u16) {
        if self.current.effect == Effect::Spills {
            self.top += usize::from(self.emulator.size.rows());
        }
        self.cursor = Position { row, column: self.cursor.column.min(self.emulator.size.columns() - 1) };
        (self.current.bytes.end, self.covered) = (end, 0);
        let (line, scrolls_before) = (self.top + usize::from(row), self.scrolls);
        let next = Visit { bytes: end..end, from: self.cursor, line, scrolls_before, effect: Effect::Passes };
        self.visits.push(std::mem::replace(&mut self.current, next));
    }
}
