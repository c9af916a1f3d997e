//! Resizing. Lines on the main screen are wrapped afresh; the alternate screen is cropped, as its program redraws it.

use super::emulator::Emulator;
use super::grid::{self, FILLER, Grid, History, Position};
use super::plain::{self, TabStops};
use super::snapshot::Row;
use crate::Size;

impl Emulator {
    pub fn resize(&mut self, size: Size) {
        let old_cursor = self.main.cursor();
        let (rows, mut cursor) = reflow(self.main.rows(), old_cursor, size);
        self.main = fill(&rows, size, std::mem::take(&mut self.main.history));
        self.main.move_to(cursor);
        // Under the alternate screen, this is where the shell's prompt will go.
        let saved = &mut self.saved.position;
        if *saved == (Position { column: old_cursor.column.min(self.size.columns() - 1), ..old_cursor }) {
            *saved = cursor;
        }
        *saved = clamp(*saved, size);
        if let Some(alternate) = &mut self.alternate {
            cursor = clamp(alternate.grid.cursor(), size);
            let rows = alternate.grid.rows().into_iter().take(usize::from(size.rows()));
            let rows: Vec<Row> = rows.map(|row| crop(&row, size.columns())).collect();
            alternate.grid = fill(&rows, size, History::default());
            alternate.saved.position = clamp(alternate.saved.position, size);
        }
        if size.columns() != self.size.columns() {
            self.tabs = TabStops::new(size.columns());
        }
        self.size = size;
        (self.layout.top, self.layout.bottom) = (0, size.rows() - 1);
        self.hand_over(cursor);
        if cursor.column == size.columns() {
            // Printing the last character again leaves the wrap pending, so the next one does not overwrite it.
            if let Some(last) = self.main.row(cursor.row).glyphs().last() {
                self.main.move_to(Position { column: last.column as u16, ..cursor });
                self.main.write_with(|out| {
                    last.style.write(out);
                    out.extend(last.text.chars().map(grid::stored));
                });
                self.set_pen(self.pen);
            }
        }
    }
}

fn clamp(position: Position, size: Size) -> Position {
    Position { row: position.row.min(size.rows() - 1), column: position.column.min(size.columns() - 1) }
}

fn crop(row: &Row, columns: u16) -> Row {
    let mut cropped = Row::default();
    for glyph in row.glyphs().take_while(|glyph| glyph.column + glyph.width <= usize::from(columns)) {
        cropped.tail(glyph.style).push_str(glyph.text);
    }
    cropped
}

/// The rows that fit, and the cursor on the same character as before.
fn reflow(mut old: Vec<Row>, cursor: Position, size: Size) -> (Vec<Row>, Position) {
    let (columns, height) = (usize::from(size.columns()), usize::from(size.rows()));
    let (cursor_row, cursor_column) = (usize::from(cursor.row), usize::from(cursor.column));
    old.truncate(old.iter().rposition(|row| !row.spans.is_empty()).unwrap_or(0).max(cursor_row) + 1);
    old[cursor_row].pad_to(cursor_column);
    let (mut rows, mut current, mut column) = (Vec::new(), Row::default(), 0);
    let mut found = None;
    for (index, row) in old.iter().enumerate() {
        for glyph in row.glyphs() {
            if column + glyph.width > columns {
                rows.push(Row { wrapped: true, ..std::mem::take(&mut current) });
                column = 0;
            }
            if index == cursor_row && glyph.column + glyph.width > cursor_column {
                found.get_or_insert((rows.len(), column));
            }
            current.tail(glyph.style).push_str(glyph.text);
            column += glyph.width;
        }
        if index == cursor_row {
            found.get_or_insert((rows.len(), column));
        }
        if !row.wrapped || index + 1 == old.len() {
            rows.push(std::mem::take(&mut current));
            column = 0;
        }
    }
    let (row, column) = found.unwrap_or_default();
    let first = rows.len().saturating_sub(height).min(row);
    rows.drain(..first);
    rows.truncate(height);
    (rows, Position { row: (row - first) as u16, column: column as u16 })
}

fn fill(rows: &[Row], size: Size, history: History) -> Grid {
    let mut grid = Grid::new(size, history);
    for (index, row) in rows.iter().enumerate() {
        let mut out = String::new();
        for span in &row.spans {
            span.style.write(&mut out);
            out.extend(span.text.chars().map(grid::stored));
        }
        let width: u16 = row.text().chars().map(plain::width).sum();
        match row.wrapped {
            _ if index + 1 == rows.len() => {}
            true => out.extend((width < size.columns()).then_some(FILLER)),
            false => out.push_str("\r\n"),
        }
        grid.write(out.as_bytes());
    }
    grid
}
