//! Resizing. Lines on the main screen are wrapped afresh; the alternate screen is cropped, as its program redraws it.

use super::emulator::Emulator;
use super::grid::{self, FILLER, Grid, Point, Scrollback};
use super::snapshot::Row;
use super::tabs::TabStops;
use crate::Size;
use crate::vt::utf8;

impl Emulator {
    pub fn resize(&mut self, size: Size) {
        let old_cursor = self.main.cursor();
        let (rows, mut cursor) = reflow(self.main.rows(), old_cursor, size);
        self.main = fill(&rows, size, std::mem::take(&mut self.main.history));
        self.main.move_to(cursor);
        // Under the alternate screen, this is where the shell's prompt will go.
        let saved = &mut self.saved.position;
        if *saved == clamp(old_cursor, self.size) {
            *saved = cursor;
        }
        *saved = clamp(*saved, size);
        if let Some(alternate) = &mut self.alternate {
            cursor = clamp(alternate.grid.cursor(), size);
            let rows = alternate.grid.rows().into_iter().take(usize::from(size.rows()));
            let rows: Vec<Row> = rows.map(|row| crop(&row, size.columns())).collect();
            alternate.grid = fill(&rows, size, Scrollback::default());
            alternate.saved.position = clamp(alternate.saved.position, size);
        }
        if size.columns() != self.size.columns() {
            self.tabs = TabStops::new(size.columns());
        }
        self.size = size;
        self.layout.top = 0;
        self.layout.bottom = size.rows() - 1;
        self.sync_grid(cursor);
        if cursor.column == size.columns() {
            self.restore_pending_wrap(cursor.row);
        }
    }

    /// Prints the last character of `row` again, so that the next one wraps and does not overwrite it.
    fn restore_pending_wrap(&mut self, row: u16) {
        if let Some(last) = self.main.row(row).glyphs().last() {
            self.main.move_to(Point { row, column: last.column as u16 });
            self.main.write_with(|out| {
                last.style.write(out);
                out.extend(last.text.chars().map(grid::stored));
            });
            self.set_pen(self.pen);
        }
    }
}

fn clamp(position: Point, size: Size) -> Point {
    Point { row: position.row.min(size.rows() - 1), column: position.column.min(size.columns() - 1) }
}

fn crop(row: &Row, columns: u16) -> Row {
    let mut cropped = Row::default();
    for glyph in row.glyphs().take_while(|glyph| glyph.column + glyph.width <= usize::from(columns)) {
        cropped.text_in_style(glyph.style).push_str(glyph.text);
    }
    cropped
}

/// The rows that fit, and the cursor on the same character as before.
fn reflow(mut old: Vec<Row>, cursor: Point, size: Size) -> (Vec<Row>, Point) {
    let columns = usize::from(size.columns());
    let height = usize::from(size.rows());
    let cursor_row = usize::from(cursor.row);
    let cursor_column = usize::from(cursor.column);
    let last_used = old.iter().rposition(|row| !row.spans.is_empty()).unwrap_or(0);
    old.truncate(last_used.max(cursor_row) + 1);
    old[cursor_row].pad_to(cursor_column);

    let mut rows = Vec::new();
    let mut current = Row::default();
    let mut column = 0;
    let mut new_cursor = None;
    for (index, row) in old.iter().enumerate() {
        for glyph in row.glyphs() {
            if column + glyph.width > columns {
                rows.push(Row { wrapped: true, ..std::mem::take(&mut current) });
                column = 0;
            }
            if new_cursor.is_none() && index == cursor_row && glyph.column + glyph.width > cursor_column {
                new_cursor = Some((rows.len(), column));
            }
            current.text_in_style(glyph.style).push_str(glyph.text);
            column += glyph.width;
        }
        if new_cursor.is_none() && index == cursor_row {
            new_cursor = Some((rows.len(), column));
        }
        if !row.wrapped || index + 1 == old.len() {
            rows.push(std::mem::take(&mut current));
            column = 0;
        }
    }

    let (row, column) = new_cursor.unwrap_or_default();
    let first = rows.len().saturating_sub(height).min(row);
    rows.drain(..first);
    rows.truncate(height);
    (rows, Point { row: (row - first) as u16, column: column as u16 })
}

/// A new grid that shows `rows`.
fn fill(rows: &[Row], size: Size, history: Scrollback) -> Grid {
    let mut grid = Grid::new(size, history);
    for (index, row) in rows.iter().enumerate() {
        let mut out = String::new();
        for span in &row.spans {
            span.style.write(&mut out);
            out.extend(span.text.chars().map(grid::stored));
        }
        let width: u16 = row.text().chars().map(utf8::width).sum();
        let is_last = index + 1 == rows.len();
        if !is_last && !row.wrapped {
            out.push_str("\r\n");
        } else if !is_last && width < size.columns() {
            out.push(FILLER);
        }
        grid.write(out.as_bytes());
    }
    grid
}
