//! The sequences that move the cursor, edit the screen and set modes.

use std::ops::Range;

use super::charset::Charsets;
use super::emulator::{Alternate, Emulator, Layout, SavedCursor};
use super::grid::{Grid, History, Position};
use super::plain::TabStops;
use super::sequence::Csi;
use super::style::Pen;
use super::switches::{APPLICATION_CURSOR, APPLICATION_KEYPAD, CURSOR_VISIBLE};

impl Emulator {
    /// Obeys what follows the ESC.
    pub fn escape(&mut self, sequence: &[u8]) {
        match sequence {
            b"7" => self.save_cursor(),
            b"8" => self.restore_cursor(),
            b"=" | b">" => self.switches.set(APPLICATION_KEYPAD, sequence == b"="),
            b"D" => self.index(),
            b"E" => {
                self.index();
                self.set_column(0);
            }
            b"H" => self.tabs.set(self.cursor().column, true),
            b"M" if self.cursor().row == self.layout.top => self.scroll(b'T', self.layout.top, 1),
            b"M" => self.up(1),
            b"c" => *self = Self::new(self.size, std::mem::take(&mut self.main.history)),
            b"#8" => self.fill_with_test_pattern(),
            [slot @ (b'(' | b')'), set] => self.charsets.line_drawing[usize::from(slot - b'(')] = *set == b'0',
            _ => {}
        }
    }

    pub fn csi(&mut self, csi: Csi<'_>) {
        let Position { row, column } = self.cursor();
        let count = csi.count(0);
        let columns = self.size.columns();
        match (csi.private, csi.intermediates, csi.action) {
            (None, b"", b'A') => self.up(count),
            (None, b"", b'B' | b'e') => self.down(count),
            (None, b"", b'E') => {
                self.down(count);
                self.set_column(0);
            }
            (None, b"", b'F') => {
                self.up(count);
                self.set_column(0);
            }
            (None, b"", b'H' | b'f') => self.address(count - 1, csi.count(1) - 1),
            (None, b"", b'd') => self.address(count - 1, column),
            (None, b"", b'`') => self.move_to(row, count - 1),
            (None, b"", b'a') => self.move_to(row, column.saturating_add(count)),
            (None, b"", b'I') => self.set_column((0..count.min(columns)).fold(column, |at, _| self.tabs.after(at))),
            (None, b"", b'Z') => self.set_column((0..count.min(columns)).fold(column, |at, _| self.tabs.before(at))),
            (None, b"", b'g') if csi.number(0) == 0 => self.tabs.set(column, false),
            (None, b"", b'g') if csi.number(0) == 3 => self.tabs.clear(),
            (Some(b'?'), b"", b'W') if csi.number(0) == 5 => self.tabs = TabStops::new(columns),
            (None | Some(b'?'), b"", b'J') if csi.number(0) == 3 => self.main.history.rows.clear(),
            (None | Some(b'?'), b"", b'J' | b'K') if csi.number(0) < 3 => {
                self.grid_mut().csi(format_args!("{}{}", csi.number(0), char::from(csi.action)));
            }
            (None, b"", b'@' | b'P' | b'X') => self.edit_row(csi.action, count.min(columns - column)),
            (None, b"", b'L' | b'M') if self.layout.region().contains(&row) => {
                self.scroll(csi.action, row, count);
                self.set_column(0);
            }
            // With more parameters, T starts highlight tracking.
            (None, b"", b'S' | b'T') if csi.numbers().count() == 1 => self.scroll(csi.action, self.layout.top, count),
            (None, b"", b'b') => {
                // curses repeats within a row. Larger counts would turn a few bytes into seconds of work.
                if let Some(character) = self.last_printed {
                    self.print(character.to_string().repeat(usize::from(count.min(columns))).as_bytes());
                }
            }
            (None, b"", b'r') => self.set_region(count - 1, csi.number(1).wrapping_sub(1)),
            (None, b"", b's') => self.save_cursor(),
            (None, b"", b'u') => self.restore_cursor(),
            (None, b"", b'h' | b'l') => csi.numbers().for_each(|mode| match mode {
                4 => self.layout.insert = csi.action == b'h',
                20 => self.layout.newline = csi.action == b'h',
                _ => {}
            }),
            (Some(b'?'), b"", b'h' | b'l') => csi.numbers().for_each(|mode| self.set_mode(mode, csi.action == b'h')),
            (None, b"!", b'p') => self.soft_reset(),
            _ => {}
        }
    }

    fn move_to(&mut self, row: u16, column: u16) {
        self.last_printed = None;
        self.grid_mut().move_to(Position { row, column });
    }

    /// Moves to a place that, in origin mode, counts from the top of the scroll region.
    fn address(&mut self, row: u16, column: u16) {
        let Layout { origin, top, bottom, .. } = self.layout;
        self.move_to(if origin { row.saturating_add(top).min(bottom) } else { row }, column);
    }

    pub fn up(&mut self, count: u16) {
        let Position { row, column } = self.cursor();
        let limit = if row >= self.layout.top { self.layout.top } else { 0 };
        self.move_to(row.saturating_sub(count).max(limit), column);
    }

    pub fn down(&mut self, count: u16) {
        let Position { row, column } = self.cursor();
        let limit = if row <= self.layout.bottom { self.layout.bottom } else { u16::MAX };
        self.move_to(row.saturating_add(count).min(limit), column);
    }

    /// ICH, DCH or ECH. New cells take the pen's background (terminfo's `bce`), which vt100 does only for ECH.
    fn edit_row(&mut self, action: u8, count: u16) {
        self.settle();
        let (cursor, columns) = (self.cursor(), self.size.columns());
        let colored = self.pen.style.background.is_some();
        let grid = self.grid_mut();
        grid.csi(format_args!("{count}{}", char::from(action)));
        if colored && action != b'X' {
            grid.move_to(Position { column: if action == b'P' { columns - count } else { cursor.column }, ..cursor });
            grid.csi(format_args!("{count}X"));
            grid.move_to(cursor);
        }
    }

    /// IL, DL, SU or SD, which shift the rows from `first` to the bottom of the region.
    fn scroll(&mut self, action: u8, first: u16, count: u16) {
        self.settle();
        let end = self.layout.bottom + 1;
        let count = count.min(end - first);
        self.grid_mut().csi(format_args!("{count}{}", char::from(action)));
        if self.pen.style.background.is_some() {
            self.erase_rows(if matches!(action, b'L' | b'T') { first..first + count } else { end - count..end });
        }
    }

    fn erase_rows(&mut self, rows: Range<u16>) {
        let cursor = self.cursor();
        let grid = self.grid_mut();
        rows.for_each(|row| grid.csi(format_args!("{}H\x1b[2K", row + 1)));
        grid.move_to(cursor);
    }

    fn fill_with_test_pattern(&mut self) {
        let letters = "E".repeat(usize::from(self.size.columns()));
        self.set_region(0, u16::MAX);
        for row in 1..=self.size.rows() {
            self.grid_mut().csi(format_args!("{row}H{letters}"));
        }
        self.move_to(0, 0);
    }

    fn set_region(&mut self, top: u16, bottom: u16) {
        let bottom = bottom.min(self.size.rows() - 1);
        if top < bottom {
            (self.layout.top, self.layout.bottom) = (top, bottom);
            self.grid_mut().csi(format_args!("{};{}r", top + 1, bottom + 1));
            self.address(0, 0);
        }
    }

    /// Gives the grid the region, pen and cursor, which xterm shares between its two screens.
    pub fn hand_over(&mut self, cursor: Position) {
        let Layout { top, bottom, .. } = self.layout;
        self.grid_mut().csi(format_args!("{};{}r", top + 1, bottom + 1));
        self.set_pen(self.pen);
        self.move_to(cursor.row, cursor.column);
    }

    fn saved_mut(&mut self) -> &mut SavedCursor {
        self.alternate.as_mut().map_or(&mut self.saved, |alternate| &mut alternate.saved)
    }

    fn save_cursor(&mut self) {
        *self.saved_mut() =
            SavedCursor { position: self.cursor(), pen: self.pen, charsets: self.charsets, origin: self.layout.origin };
    }

    fn restore_cursor(&mut self) {
        let SavedCursor { position, pen, charsets, origin } = *self.saved_mut();
        self.set_pen(pen);
        self.charsets = charsets;
        self.layout.origin = origin;
        self.address(position.row.saturating_sub(if origin { self.layout.top } else { 0 }), position.column);
    }

    fn set_mode(&mut self, mode: u16, on: bool) {
        match mode {
            6 => {
                self.layout.origin = on;
                self.address(0, 0);
            }
            7 => {
                if on && !self.layout.autowrap {
                    self.settle();
                }
                self.layout.autowrap = on;
            }
            47 | 1047 | 1049 if on => self.enter_alternate(mode),
            47 | 1047 | 1049 => {
                let cursor = self.cursor();
                if self.alternate.take().is_some() {
                    self.hand_over(cursor);
                }
                if mode == 1049 {
                    self.restore_cursor();
                }
            }
            1048 if on => self.save_cursor(),
            1048 => self.restore_cursor(),
            _ => self.switches.set(mode, on),
        }
    }

    fn enter_alternate(&mut self, mode: u16) {
        if mode == 1049 {
            self.save_cursor();
        }
        if self.alternate.is_none() {
            let cursor = self.cursor();
            let grid = Grid::new(self.size, History::default());
            self.alternate = Some(Alternate { grid, mode, saved: SavedCursor::default() });
            self.hand_over(cursor);
        } else if mode == 1049 {
            self.grid_mut().write(b"\x1b[2J");
        }
    }

    fn soft_reset(&mut self) {
        self.layout = Layout { newline: self.layout.newline, ..Layout::new(self.size) };
        self.pen = Pen::default();
        self.charsets = Charsets::default();
        *self.saved_mut() = SavedCursor::default();
        for (mode, on) in [(CURSOR_VISIBLE, true), (APPLICATION_CURSOR, false), (APPLICATION_KEYPAD, false)] {
            self.switches.set(mode, on);
        }
        self.hand_over(self.cursor());
    }
}
