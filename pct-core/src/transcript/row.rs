//! One row of the terminal as cells, and where text breaks into rows.

use std::ops::Range;

use crate::vt::utf8;

pub(super) const TAB_WIDTH: usize = 8;

// Text has no control characters, so they are free to mark special cells.
/// Erased or never written: a space inside a row, nothing at its end.
const BLANK: char = '\0';
/// The right half of a wide character.
const RIGHT_HALF: char = '\x01';
/// Skipped by a tab.
const TABBED: char = '\t';

/// How a row joins the next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum RowEnd {
    /// The cursor has not run off it.
    #[default]
    Open,
    LineFeed,
    /// Its line goes on in the next row.
    Wrapped,
    /// It lies above the first text, so it is no line at all.
    Unused,
}

/// A character that takes no cell.
#[derive(Clone, Copy)]
struct CombiningMark {
    /// The number of cells before it.
    after: usize,
    character: char,
}

#[derive(Clone, Default)]
pub(super) struct CellRow {
    cells: Vec<char>,
    /// In the order of the text.
    marks: Vec<CombiningMark>,
    pub end: RowEnd,
}

impl CellRow {
    pub fn clear(&mut self) {
        self.cells.clear();
        self.marks.clear();
        self.end = RowEnd::Open;
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty() && self.marks.is_empty()
    }

    /// Becomes `text`, which is one row long, and returns the column after it.
    pub fn load(&mut self, text: &str, columns: usize) -> usize {
        self.clear();
        let mut column = 0;
        for (index, run) in text.split('\t').enumerate() {
            if index > 0 {
                self.tab(&mut column, columns);
            }
            self.write(&mut column, columns, run);
        }
        column
    }

    /// Writes as much of `text` as fits from `column` on, and returns the rest.
    pub fn write<'a>(&mut self, column: &mut usize, columns: usize, mut text: &'a str) -> &'a str {
        let fitting = &text.as_bytes()[..text.len().min(columns - *column)];
        if !fitting.is_empty() && fitting.is_ascii() {
            let cells = self.overwrite(*column..*column + fitting.len());
            for (cell, &byte) in cells.iter_mut().zip(fitting) {
                *cell = char::from(byte);
            }
            *column += fitting.len();
            text = &text[fitting.len()..];
        }
        // Cells are gathered first, so that the row is prepared once for many of them.
        let mut gathered = [RIGHT_HALF; 64];
        let mut len = 0;
        for (at, character) in text.char_indices() {
            let width = width(character);
            let overflows = *column + len + width > columns;
            if width == 0 || overflows || len + 2 > gathered.len() {
                self.put(column, &gathered[..len]);
                len = 0;
            }
            if overflows {
                return &text[at..];
            } else if width == 0 {
                self.mark(*column, columns, character);
            } else {
                gathered[len..len + 2].copy_from_slice(&[character, RIGHT_HALF]);
                len += width;
            }
        }
        self.put(column, &gathered[..len]);
        ""
    }

    fn put(&mut self, column: &mut usize, cells: &[char]) {
        if !cells.is_empty() {
            self.overwrite(*column..*column + cells.len()).copy_from_slice(cells);
            *column += cells.len();
        }
    }

    /// A tab erases nothing, so it is part of the text only past the row's end.
    pub fn tab(&mut self, column: &mut usize, columns: usize) {
        let stop = tab_stop(*column, columns);
        if stop == *column {
            self.mark(stop, columns, '\t');
        } else if self.cells.len() < stop {
            self.pad(*column);
            self.cells.resize(stop, TABBED);
        }
        *column = stop;
    }

    pub fn erase(&mut self, range: Range<usize>) {
        if range.start == 0 {
            self.marks.retain(|mark| mark.after > 0);
        }
        let end = range.end.min(self.cells.len());
        if range.start == 0 && end == self.cells.len() {
            // Each frame of a progress display begins this way, so it is worth a shortcut.
            self.cells.clear();
            self.marks.clear();
        } else if range.start < end {
            self.overwrite(range.start..end).fill(BLANK);
            self.trim();
        }
    }

    /// Echo rubs a character out with a space and a step back. That space is not text.
    pub fn drop_final_space(&mut self, column: usize) {
        if self.cells.get(column..) == Some(&[' ']) {
            self.erase(column..column + 1);
        }
    }

    /// Programs wipe a frame with spaces before they draw the next. Those spaces are not text.
    pub fn drop_wiping_spaces(&mut self) {
        if self.marks.is_empty() && self.cells.iter().all(|&cell| cell == ' ') {
            self.cells.clear();
        }
    }

    pub fn insert(&mut self, column: usize, count: usize, columns: usize) {
        if column < self.cells.len() {
            let count = count.min(columns - column);
            self.split_wide(column);
            self.cells.splice(column..column, std::iter::repeat_n(BLANK, count));
            for mark in self.marks.iter_mut().filter(|mark| mark.after > column) {
                mark.after += count;
            }
            self.erase(columns..usize::MAX);
        }
    }

    pub fn delete(&mut self, column: usize, count: usize) {
        let end = (column + count).min(self.cells.len());
        if column < end {
            self.overwrite(column..end);
            self.cells.drain(column..end);
            for mark in self.marks.iter_mut().filter(|mark| mark.after > column) {
                mark.after -= end - column;
            }
            self.trim();
        }
    }

    pub fn character_before(&self, column: usize) -> Option<char> {
        let cells_before = self.cells.get(..column)?;
        let cell = *cells_before.iter().rfind(|&&cell| cell != RIGHT_HALF)?;
        if matches!(cell, BLANK | TABBED) { None } else { Some(cell) }
    }

    /// Appends the row's text, without a line end.
    pub fn render(&self, columns: usize, out: &mut String) {
        let mut marks = self.marks.iter().peekable();
        // Cells of a tab that was partly overwritten no longer reach a stop, and become spaces.
        let mut tabbed = 0;
        for (column, &cell) in self.cells[..self.len()].iter().enumerate() {
            while let Some(mark) = marks.next_if(|mark| mark.after <= column) {
                out.push(mark.character);
            }
            if cell == TABBED {
                tabbed += 1;
                if tab_stop(column, columns) == column + 1 {
                    out.push('\t');
                    tabbed = 0;
                }
                continue;
            }
            for _ in 0..tabbed {
                out.push(' ');
            }
            tabbed = 0;
            match cell {
                BLANK => out.push(' '),
                RIGHT_HALF => {}
                character => out.push(character),
            }
        }
        out.extend(marks.map(|mark| mark.character));
    }

    /// The cells of `range`, freed from the marks and the wide characters that they were part of.
    #[inline]
    fn overwrite(&mut self, range: Range<usize>) -> &mut [char] {
        self.pad(range.end);
        self.split_wide(range.start);
        self.split_wide(range.end);
        if !self.marks.is_empty() {
            self.marks.retain(|mark| mark.after <= range.start || mark.after > range.end);
        }
        &mut self.cells[range]
    }

    #[inline]
    fn split_wide(&mut self, column: usize) {
        if self.cells.get(column) == Some(&RIGHT_HALF) {
            self.cells[column.saturating_sub(1)..=column].fill(BLANK);
        }
    }

    fn mark(&mut self, after: usize, columns: usize, character: char) {
        if self.marks.len() < max_marks(columns) {
            self.pad(after);
            let index = self.marks.partition_point(|mark| mark.after <= after);
            self.marks.insert(index, CombiningMark { after, character });
        }
    }

    #[inline]
    fn pad(&mut self, len: usize) {
        if self.cells.len() < len {
            self.cells.resize(len, BLANK);
        }
    }

    /// The number of cells up to the last that is not blank.
    fn len(&self) -> usize {
        self.cells.iter().rposition(|&cell| cell != BLANK).map_or(0, |last| last + 1)
    }

    fn trim(&mut self) {
        let len = self.len();
        self.cells.truncate(len);
        self.marks.retain(|mark| mark.after <= len);
    }
}

/// The length in bytes of the first row of `text`, without its line feed, and how that row ends.
pub(super) fn first_row(text: &str, columns: usize) -> (usize, RowEnd) {
    // Unlike `all`, a fold has no early exit, so the compiler can use vector instructions for it.
    let is_narrow = |bytes: &[u8]| bytes.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if text.as_bytes().get(..=columns).is_some_and(is_narrow) {
        return (columns, RowEnd::Wrapped);
    }
    let mut column = 0;
    let mut marks = 0;
    for (at, character) in text.char_indices() {
        let next = match character {
            '\n' => return (at, RowEnd::LineFeed),
            '\t' => tab_stop(column, columns),
            _ => column + width(character),
        };
        marks += usize::from(next == column);
        if next > columns || marks > max_marks(columns) {
            return (at, RowEnd::Wrapped);
        }
        column = next;
    }
    (text.len(), RowEnd::Open)
}

#[inline]
pub(super) fn width(character: char) -> usize {
    usize::from(utf8::width(character))
}

fn tab_stop(column: usize, columns: usize) -> usize {
    ((column / TAB_WIDTH + 1) * TAB_WIDTH).min(columns - 1).max(column)
}

/// Bounds a row's memory, since characters of no width never fill it.
fn max_marks(columns: usize) -> usize {
    2 * columns
}
