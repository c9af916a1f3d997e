//! The cells of one screen, kept by vt100. It is given only whole characters and sequences that pct wrote itself.

use std::collections::VecDeque;
use std::fmt;
use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::put::put;
use super::snapshot::Row;
use super::style::{Color, Style};
use crate::Size;

/// Fills the last column when a wide character does not fit there; vt100 marks only full rows as wrapped.
pub(super) const FILLER: char = '\u{fdd1}';
const FILLER_CELL: &str = "\u{fdd1}";
/// Stands for U+FFFD, which vt100 drops.
const REPLACEMENT: char = '\u{fdd0}';
/// Stands for U+FE0F, with which vt100 widens the cell before it, and panics at the right edge.
const EMOJI_SELECTOR: char = '\u{fe0d}';

/// The character that vt100 keeps in place of this one. Both have the same width.
pub(super) fn stored(character: char) -> char {
    match character {
        char::REPLACEMENT_CHARACTER | FILLER => REPLACEMENT,
        '\u{fe0f}' => EMOJI_SELECTOR,
        other => other,
    }
}

fn shown(character: char) -> char {
    match character {
        REPLACEMENT => char::REPLACEMENT_CHARACTER,
        EMOJI_SELECTOR => '\u{fe0f}',
        FILLER => ' ',
        other => other,
    }
}

/// Counted from 0. A column equal to the width means that the next character wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Point {
    pub row: u16,
    pub column: u16,
}

/// The newest rows that have scrolled off the top.
#[derive(Debug, Default)]
pub(super) struct Scrollback {
    pub rows: VecDeque<Row>,
    pub limit: usize,
}

pub(super) struct Grid {
    parser: vt100::Parser,
    size: Size,
    pub history: Scrollback,
    scratch: String,
}

impl Grid {
    pub fn new(size: Size, history: Scrollback) -> Self {
        // Rows pass through vt100's scrollback, at 32 bytes a cell, only on their way to `history`.
        let passing = if history.limit > 0 { usize::from(size.rows()) } else { 0 };
        let side = |cells| NonZeroU16::new(cells).unwrap_or(NonZeroU16::MIN);
        let parser = vt100::Parser::new(side(size.rows()), side(size.columns()), passing);
        Self { parser, size, history, scratch: String::new() }
    }

    /// `bytes` must scroll by no more than the height. A fault in vt100 costs the screen's contents and no more.
    pub fn write(&mut self, bytes: &[u8]) {
        if catch_unwind(AssertUnwindSafe(|| self.parser.process(bytes))).is_err() {
            *self = Self::new(self.size, std::mem::take(&mut self.history));
        }
        let scrolled = self.parser.screen().scrollback_len();
        if scrolled > 0 {
            self.move_to_history(scrolled);
        }
    }

    /// Takes the rows that have scrolled into vt100's own scrollback.
    fn move_to_history(&mut self, scrolled: usize) {
        self.parser.screen_mut().set_scrollback(scrolled);
        for row in 0..scrolled {
            let row = self.read_row(row as u16, self.parser.screen().row_wrapped(row as u16));
            if self.history.rows.len() == self.history.limit {
                self.history.rows.pop_front();
            }
            self.history.rows.push_back(row);
        }
        self.parser.screen_mut().clear_scrollback();
    }

    /// Writes what `compose` puts in an empty string.
    pub fn write_with(&mut self, compose: impl FnOnce(&mut String)) {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        compose(&mut text);
        self.write(text.as_bytes());
        self.scratch = text;
    }

    /// Writes `ESC [` and `rest`.
    pub fn csi(&mut self, rest: fmt::Arguments<'_>) {
        self.write_with(|text| put!(text, "\x1b[{rest}"));
    }

    pub fn move_to(&mut self, to: Point) {
        self.csi(format_args!("{};{}H", to.row.saturating_add(1), to.column.saturating_add(1)));
    }

    pub fn cursor(&self) -> Point {
        let (row, column) = self.parser.screen().cursor_position();
        Point { row, column }
    }

    pub fn wraps_from_cursor_down(&self) -> bool {
        (self.cursor().row..self.size.rows()).any(|row| self.parser.screen().row_wrapped(row))
    }

    pub fn rows(&self) -> Vec<Row> {
        (0..self.size.rows()).map(|row| self.row(row)).collect()
    }

    pub fn row(&self, row: u16) -> Row {
        let is_last = row + 1 >= self.size.rows();
        self.read_row(row, !is_last && self.parser.screen().row_wrapped(row))
    }

    fn read_row(&self, row: u16, wrapped: bool) -> Row {
        let cell = |column| self.parser.screen().cell(row, column);
        let is_blank = |cell: &vt100::Cell| {
            let has_no_text = !cell.has_contents() || matches!(cell.contents(), " " | FILLER_CELL);
            has_no_text && style(cell).is_default()
        };
        let last = self.size.columns() - 1;
        let end = if wrapped {
            let ends_in_filler = cell(last).is_some_and(|cell| cell.contents() == FILLER_CELL);
            if ends_in_filler { last } else { last + 1 }
        } else {
            let last_used = (0..=last).rfind(|&column| !cell(column).is_none_or(is_blank));
            last_used.map_or(0, |column| column + 1)
        };
        let mut read = Row { spans: Vec::new(), wrapped };
        for cell in (0..end).filter_map(cell).filter(|cell| !cell.is_wide_continuation()) {
            let text = read.text_in_style(style(cell));
            match cell.contents() {
                "" => text.push(' '),
                contents => text.extend(contents.chars().map(shown)),
            }
        }
        read
    }
}

fn style(cell: &vt100::Cell) -> Style {
    let color = |color| match color {
        vt100::Color::Default => None,
        vt100::Color::Idx(index) => Some(Color::Indexed(index)),
        vt100::Color::Rgb(red, green, blue) => Some(Color::Rgb([red, green, blue])),
    };
    let background = color(cell.bgcolor());
    // vt100 erases with the whole pen; terminals erase with its background alone.
    if !cell.has_contents() || cell.contents().starts_with(FILLER) {
        return Style { background, ..Style::default() };
    }
    Style {
        foreground: color(cell.fgcolor()),
        background,
        bold: cell.bold(),
        dim: cell.dim(),
        italic: cell.italic(),
        underline: cell.underline(),
        inverse: cell.inverse(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_vt100_leaves_a_blank_grid_that_works() {
        let mut grid = Grid::new(Size::default(), Scrollback::default());
        grid.write("lost\x1b[40H\x1b[120G❤\u{fe0f}\x1b[A\x1b[120Gx".as_bytes());
        grid.write(b"alive");
        assert_eq!(grid.rows().iter().map(Row::text).collect::<String>(), "alive");
    }
}
