//! The screen as rows of cells with a cursor, for programs that redraw.

use std::collections::VecDeque;

use super::lines::Lines;
use super::row::{End, Row, width};

/// What `_` to `~` stand for in the DEC line-drawing set.
const LINE_DRAWING: &str = " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";

/// Modes under which printing is more than appending. All are off in a new terminal.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Modes {
    pub no_wrap: bool,
    pub insert: bool,
    pub line_drawing: bool,
}

#[derive(Clone, Default)]
pub(super) struct Grid {
    rows: VecDeque<Row>,
    columns: usize,
    row: usize,
    /// Equal to `columns` once the row is full: the next character wraps.
    pub column: usize,
    pub modes: Modes,
    /// The first and last row that scroll, if not all do.
    region: Option<(usize, usize)>,
    /// The rows above the region have gone into the text, ahead of what scrolls out of it.
    above_region_retired: bool,
    saved: Option<(usize, usize)>,
    /// The cursor came to its row by an absolute move.
    placed: bool,
    /// The lowest row that text has flowed to.
    deepest: usize,
    /// The furthest that the cursor has gone back up from `deepest`.
    redrawn_rows: usize,
}

impl Grid {
    /// Takes the last row of `lines` to edit it.
    pub fn open_row(&mut self, lines: &mut Lines, columns: usize) {
        if self.rows.is_empty() {
            self.rows.push_back(Row::default());
        }
        (self.row, self.columns) = (0, columns);
        self.column = lines.take_last_row(&mut self.rows[0], columns);
    }

    /// Takes the rest of the screen from `lines`, above the row that is open.
    pub fn open_screen(&mut self, lines: &mut Lines, height: usize) {
        let current = std::mem::take(&mut self.rows[0]);
        self.rows.resize_with(height, Row::default);
        self.rows.iter_mut().for_each(Row::clear);
        let wrapped = usize::from(lines.is_inside_line());
        let count = lines.take_last_rows(height - wrapped, &mut self.rows, self.columns);
        self.rows[count - 1].end = End::Wrapped;
        let row = count - 1 + wrapped;
        self.rows[row] = current;
        let rows = std::mem::take(&mut self.rows);
        *self = Self { rows, columns: self.columns, row, column: self.column, deepest: row, ..Self::default() };
    }

    /// Whether the screen is in a state that plain lines can stand for.
    pub fn is_plain(&self) -> bool {
        self.modes == Modes::default()
            && self.region.is_none()
            && (self.row + 1, self.column) == (self.rows.len(), 0)
            && self.current().is_empty()
    }

    pub fn resize(&mut self, height: usize, columns: usize, lines: &mut Lines) {
        (self.region, self.saved) = (None, None);
        let excess = (self.row + 1).max(self.used_rows()).saturating_sub(height);
        self.rows.drain(..excess).for_each(|row| lines.push_row(&row, self.columns));
        self.rows.resize_with(height, Row::default);
        self.row = self.row.saturating_sub(excess);
        self.deepest = self.row;
        self.columns = columns;
        self.column = self.column.min(columns);
    }

    pub fn current(&self) -> &Row {
        &self.rows[self.row]
    }

    /// Writes what fits in the cursor's row, and returns the rest.
    pub fn write<'a>(&mut self, text: &'a str) -> &'a str {
        self.drop_wiping_spaces();
        let (row, start) = (&mut self.rows[self.row], self.column);
        let rest = row.write(&mut self.column, self.columns, text);
        if !rest.is_empty() {
            row.erase(self.column..usize::MAX);
        }
        // Whether the new text goes on in the next row remains to be seen.
        if start < self.columns && self.column == self.columns && row.end == End::Wrapped {
            row.end = End::LineFeed;
        }
        rest
    }

    pub fn drop_wiping_spaces(&mut self) {
        if self.column == 0 {
            self.rows[self.row].drop_wiping_spaces();
        }
    }

    pub fn print(&mut self, text: &str, lines: &mut Lines) {
        if self.modes == Modes::default() {
            return self.flow(text, lines);
        }
        for mut character in text.chars() {
            if self.modes.line_drawing && character >= '_' {
                character = LINE_DRAWING.chars().nth(character as usize - '_' as usize).unwrap_or(character);
            }
            if self.modes.no_wrap {
                self.column = self.column.min(self.columns - width(character));
            }
            if self.modes.insert {
                self.insert_cells(width(character));
            }
            self.flow(character.encode_utf8(&mut [0; 4]), lines);
        }
    }

    fn flow(&mut self, mut text: &str, lines: &mut Lines) {
        loop {
            text = self.write(text);
            if text.is_empty() {
                return;
            }
            self.rows[self.row].end = End::Wrapped;
            self.column = 0;
            self.index(lines);
        }
    }

    pub fn tab(&mut self) {
        self.rows[self.row].tab(&mut self.column, self.columns);
    }

    pub fn backspace(&mut self) {
        self.column = self.column.saturating_sub(1);
        self.rows[self.row].drop_final_space(self.column);
    }

    /// Without a carriage return it still starts a line, as in raw mode, unless it steps down into drawn text.
    pub fn line_feed(&mut self, lines: &mut Lines) {
        self.end_wrap_before_empty_row();
        self.index(lines);
        self.end_wrap_before_empty_row();
        self.column = if self.current().is_empty() { 0 } else { self.column.min(self.columns - 1) };
    }

    /// A line whose last row was erased ends in the row before, once a line feed enters or leaves the erased one.
    fn end_wrap_before_empty_row(&mut self) {
        if self.row > 0 && self.current().is_empty() && self.rows[self.row - 1].end == End::Wrapped {
            self.rows[self.row - 1].end = End::LineFeed;
        }
    }

    pub fn index(&mut self, lines: &mut Lines) {
        let row = &mut self.rows[self.row];
        if row.end != End::Wrapped {
            row.end = End::LineFeed;
        }
        if self.row == self.region().1 {
            self.scroll_up(1, lines);
        } else {
            self.row = (self.row + 1).min(self.rows.len() - 1);
        }
        self.placed = false;
        self.deepest = self.deepest.max(self.row);
    }

    pub fn reverse_index(&mut self) {
        if self.row == self.region().0 { self.scroll_down(1) } else { self.up(1) }
    }

    pub fn up(&mut self, count: usize) {
        let top = Some(self.region().0).filter(|&top| top <= self.row).unwrap_or(0);
        self.move_to(self.row.saturating_sub(count).max(top));
    }

    pub fn down(&mut self, count: usize) {
        let bottom = Some(self.region().1).filter(|&bottom| bottom >= self.row).unwrap_or(usize::MAX);
        self.move_to((self.row + count).min(bottom));
    }

    /// On an empty screen this says where the text starts: the rows above it are not blank lines. A second
    /// move further down is how ConPTY paints blank lines.
    pub fn go_to_row(&mut self, row: usize) {
        let skips_rows = self.placed && (1..row).contains(&self.row);
        self.move_to(row);
        self.placed = true;
        if !skips_rows && self.rows.iter().all(|row| row.is_empty() && matches!(row.end, End::Open | End::Unused)) {
            self.rows.range_mut(..self.row).for_each(|row| row.end = End::Unused);
        }
    }

    fn move_to(&mut self, row: usize) {
        self.row = row.min(self.rows.len() - 1);
        self.column = self.column.min(self.columns - 1);
        self.placed = false;
        self.redrawn_rows = self.redrawn_rows.max(self.deepest.saturating_sub(self.row));
        let unused = self.rows.range_mut(self.row..).take_while(|row| row.end == End::Unused);
        unused.for_each(|row| row.end = End::Open);
    }

    pub fn save_cursor(&mut self) {
        self.saved = Some((self.row, self.column));
    }

    pub fn restore_cursor(&mut self) {
        if let Some((row, column)) = self.saved {
            self.move_to(row);
            self.column = column;
        }
    }

    /// A terminal would also send the cursor home, where programs never leave it. Staying put overwrites nothing.
    pub fn set_region(&mut self, top: usize, bottom: Option<usize>) {
        let last = self.rows.len() - 1;
        let bottom = bottom.unwrap_or(last).min(last);
        if top < bottom {
            self.region = Some((top, bottom)).filter(|&region| region != (0, last));
            self.above_region_retired = false;
        }
    }

    fn region(&self) -> (usize, usize) {
        self.region.unwrap_or((0, self.rows.len() - 1))
    }

    /// Rows that scroll out of any region were there to be read, so they are kept.
    pub fn scroll_up(&mut self, count: usize, lines: &mut Lines) {
        let (top, bottom) = self.region();
        if !std::mem::replace(&mut self.above_region_retired, true) {
            self.retire(top, lines);
        }
        for _ in 0..count.min(bottom + 1 - top) {
            lines.push_row(&self.rows[top], self.columns);
            self.recycle(top, bottom);
        }
    }

    pub fn scroll_down(&mut self, count: usize) {
        let (top, bottom) = self.region();
        (0..count.min(bottom + 1 - top)).for_each(|_| self.recycle(bottom, top));
    }

    pub fn insert_rows(&mut self, count: usize) {
        let (top, bottom) = self.region();
        if (top..=bottom).contains(&self.row) {
            (0..count.min(bottom + 1 - self.row)).for_each(|_| self.recycle(bottom, self.row));
        }
    }

    pub fn delete_rows(&mut self, count: usize) {
        let (top, bottom) = self.region();
        if (top..=bottom).contains(&self.row) {
            (0..count.min(bottom + 1 - self.row)).for_each(|_| self.recycle(self.row, bottom));
        }
    }

    /// Removes the row at `from` and makes an empty one at `to`.
    fn recycle(&mut self, from: usize, to: usize) {
        if let Some(mut row) = self.rows.remove(from) {
            row.clear();
            self.rows.insert(to, row);
        }
    }

    pub fn insert_cells(&mut self, count: usize) {
        self.rows[self.row].insert(self.column, count, self.columns);
    }

    pub fn delete_cells(&mut self, count: usize) {
        self.rows[self.row].delete(self.column, count);
    }

    pub fn erase_cells(&mut self, count: usize) {
        self.rows[self.row].erase(self.column..self.column + count);
    }

    /// `part` is 0 from the cursor on, 1 up to the cursor, 2 for all.
    pub fn erase_line(&mut self, part: usize) {
        let row = &mut self.rows[self.row];
        let range = match part {
            0 if self.column < self.columns => self.column..usize::MAX,
            1 => return row.erase(0..self.column + 1),
            2 => 0..usize::MAX,
            _ => return,
        };
        row.erase(range);
        if row.end == End::Wrapped {
            row.end = End::LineFeed;
        }
    }

    /// Erasing below the cursor is a redraw. Erasing from the screen's top is a `clear`, which keeps the text.
    pub fn erase_display(&mut self, part: usize, lines: &mut Lines) {
        match part {
            0 if self.placed && (self.row, self.column) == (0, 0) => self.clear(lines),
            0 => {
                self.erase_line(0);
                self.rows[self.row].end = End::Open;
                self.rows.range_mut(self.row + 1..).for_each(Row::clear);
            }
            1 => {
                self.retire(self.row, lines);
                self.erase_line(1);
            }
            2 => self.clear(lines),
            _ => {}
        }
    }

    pub fn clear(&mut self, lines: &mut Lines) {
        let last = self.rows.iter().rposition(|row| !row.is_empty() || row.end == End::LineFeed);
        self.retire(last.map_or(0, |last| last + 1), lines);
        lines.end_line();
        self.rows.iter_mut().for_each(Row::clear);
        self.go_to_row(self.row);
        (self.placed, self.deepest, self.redrawn_rows) = (false, 0, 0);
    }

    pub fn reset(&mut self, lines: &mut Lines) {
        (self.row, self.column) = (0, 0);
        (self.modes, self.region, self.saved) = (Modes::default(), None, None);
        self.clear(lines);
    }

    /// Moves the first `count` rows to `lines`.
    fn retire(&mut self, count: usize, lines: &mut Lines) {
        for (index, row) in self.rows.range_mut(..count).enumerate() {
            lines.push_row(row, self.columns);
            row.clear();
            row.end = if index < self.row { End::Unused } else { End::Open };
        }
    }

    /// The number of rows down to the last that has text.
    fn used_rows(&self) -> usize {
        self.rows.iter().rposition(|row| !row.is_empty()).map_or(0, |last| last + 1)
    }

    /// Appends the text of the screen, down to the cursor or the last text, whichever is lower.
    pub fn render(&self, lines: &mut Lines) {
        let last = self.row.max(self.used_rows().saturating_sub(1));
        self.rows.range(..last).for_each(|row| lines.push_row(row, self.columns));
        let row = &self.rows[last];
        lines.push_cells(row, self.columns);
        if row.end == End::LineFeed && !row.is_empty() {
            lines.push_line_feed();
        }
    }

    /// Appends the rows that redraws have stayed below.
    pub fn render_above_redraws(&self, lines: &mut Lines) {
        let count = self.deepest.saturating_sub(self.redrawn_rows).min(self.row);
        self.rows.range(..count).for_each(|row| lines.push_row(row, self.columns));
    }
}
