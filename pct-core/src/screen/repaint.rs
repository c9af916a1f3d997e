//! Bytes that bring another terminal to the emulator's state, or the emulator back to normal.

use super::charset::Charsets;
use super::emulator::{Emulator, Layout, SavedCursor};
use super::grid::{Grid, Position};
use super::plain::TabStops;
use super::sequence::put;
use super::style::Pen;
use super::switches::{APPLICATION_CURSOR, APPLICATION_KEYPAD, BRACKETED_PASTE, Switches};

/// Ends any sequence, leaves the alternate screen, and makes text land plainly.
const CLEAN_SLATE: &str = "\x18\x1b[?1049l\x1b[?6l\x1b[r\x1b[?7h\x1b[4l\x1b[20l\x1b(B\x0f\x1b[?5W";

impl Emulator {
    pub fn repaint(&self) -> String {
        let mut text = String::from(CLEAN_SLATE);
        let out = &mut text;
        self.paint(&self.main, self.saved, out);
        if let Some(alternate) = &self.alternate {
            // Mode 1049 saves the cursor again, so it has to find the saved one.
            put!(out, "\x1b8\x1b[?{}h\x1b[?6l\x1b(B\x0f", alternate.mode);
            self.paint(&alternate.grid, alternate.saved, out);
        }
        if self.tabs != TabStops::new(self.size.columns()) {
            out.push_str("\x1b[3g");
            self.tabs.stops().for_each(|column| put!(out, "\x1b[{}G\x1bH", column + 1));
        }
        let Layout { top, bottom, origin, autowrap, insert, newline } = self.layout;
        if self.has_region() {
            put!(out, "\x1b[{};{}r", top + 1, bottom + 1);
        }
        if origin {
            out.push_str("\x1b[?6h");
        }
        self.place_cursor(out);
        for (wanted, sequence) in [(!autowrap, "\x1b[?7l"), (insert, "\x1b[4h"), (newline, "\x1b[20h")] {
            if wanted {
                out.push_str(sequence);
            }
        }
        self.pen.write(out);
        self.charsets.write(out);
        self.switches.write_all(out);
        text
    }

    fn has_region(&self) -> bool {
        self.layout.region() != Layout::new(self.size).region()
    }

    fn paint(&self, grid: &Grid, saved: SavedCursor, out: &mut String) {
        // In two steps, because some terminals copy a screen that is erased whole into their scrollback.
        out.push_str("\x1b[0m\x1b[H\x1b[2K\x1b[2H\x1b[J");
        let mut continued = false;
        for (index, row) in grid.rows().iter().enumerate() {
            if continued || !row.spans.is_empty() {
                put!(out, "\x1b[{}H{}", index + 1, if continued { "\x1b[2X" } else { "" });
                row.write_ansi(out);
            }
            // A blank that does not fit makes the terminal note the wrap, and does no harm on a wider one.
            if row.wrapped {
                out.push(if row.width() < usize::from(self.size.columns()) { '\u{3000}' } else { ' ' });
            }
            continued = row.wrapped;
        }
        if saved.origin {
            out.push_str("\x1b[?6h");
        }
        move_to(saved.position, out);
        saved.pen.write(out);
        saved.charsets.write(out);
        out.push_str("\x1b7\x1b[?6l\x1b(B\x0f");
    }

    fn place_cursor(&self, out: &mut String) {
        let cursor = self.grid().cursor();
        let row = cursor.row.saturating_sub(if self.layout.origin { self.layout.top } else { 0 });
        if cursor.column < self.size.columns() {
            return move_to(Position { row, ..cursor }, out);
        }
        // Only printing in the last column leaves a wrap pending.
        let mut cells = self.grid().row(cursor.row);
        cells.pad_to(usize::from(self.size.columns()));
        if let Some(last) = cells.glyphs().last() {
            move_to(Position { row, column: last.column as u16 }, out);
            last.style.write(out);
            out.push_str(last.text);
        }
    }

    pub fn tidy(&self) -> String {
        let mut text = String::new();
        let out = &mut text;
        let (mut pen, mut charsets, mut origin, mut cursor) =
            (self.pen, self.charsets, self.layout.origin, self.cursor());
        let mut normal = Switches::default();
        if let Some(alternate) = &self.alternate {
            put!(out, "\x1b[?{}l", alternate.mode);
            if alternate.mode == 1049 {
                SavedCursor { pen, charsets, origin, position: cursor } = self.saved;
            }
        } else {
            // Line editors set these for themselves, so without a dead full-screen program they may be wanted.
            for mode in [APPLICATION_CURSOR, APPLICATION_KEYPAD, BRACKETED_PASTE] {
                normal.set(mode, self.switches.is_on(mode));
            }
            normal.cursor_shape = self.switches.cursor_shape;
        }
        // Both of these send the cursor home.
        if origin {
            out.push_str("\x1b[?6l\x1b[r");
            move_to(cursor, out);
        } else if self.has_region() {
            out.push_str("\x1b7\x1b[r\x1b8");
        }
        let Layout { autowrap, insert, newline, .. } = self.layout;
        let undo =
            [(!autowrap, "\x1b[?7h"), (insert, "\x1b[4l"), (newline, "\x1b[20l"), (pen != Pen::default(), "\x1b[0m")];
        out.extend(undo.into_iter().filter(|(needed, _)| *needed).map(|(_, sequence)| sequence));
        if charsets != Charsets::default() {
            Charsets::default().write(out);
        }
        normal.write_changes(&self.switches, out);
        text
    }
}

fn move_to(position: Position, out: &mut String) {
    put!(out, "\x1b[{};{}H", position.row + 1, position.column + 1);
}
