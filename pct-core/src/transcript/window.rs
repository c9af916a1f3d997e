//! The part of the output that can still be redrawn, kept in the cheapest form that the program allows.
//!
//! Most output only appends, and stays a string. Going back in a row turns that row into cells, and leaving the row
//! turns the whole screen into cells, until a screenful of ordinary lines has passed. The form depends on the bytes
//! alone, never on how they were split.

use super::grid::{CellGrid, PrintModes};
use super::lines::HeldText;
use super::row::TAB_WIDTH;
use super::{Checkpoint, whole_lines_len};
use crate::Size;

/// Where the last of the text is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    /// All is in `lines`, and the cursor is at their end.
    Text,
    /// The same after a carriage return, which a line feed usually follows.
    Returned,
    /// The last row is in `grid`.
    Row,
    /// The screen is in `grid`, and `lines` are final.
    Screen,
}

/// A move of the cursor within its row.
pub(super) enum CursorMove {
    To(usize),
    Left(usize),
    Right(usize),
    TabsLeft(usize),
    TabsRight(usize),
}

#[derive(Clone)]
pub(super) struct Window {
    rows: usize,
    columns: usize,
    storage: Storage,
    lines: HeldText,
    grid: CellGrid,
    /// The alternate screen is on, and nothing reaches the text.
    alternate: bool,
    /// Line feeds since `candidate`. While the screen is in `grid`, those since the cursor last changed rows otherwise.
    plain_lines: usize,
    /// A line start that becomes the checkpoint once it has scrolled off without the cursor leaving its row. A
    /// transcript that started there has the same screen by then.
    candidate: Option<Checkpoint>,
    checkpoint: Checkpoint,
}

impl Window {
    pub fn new(size: Size) -> Self {
        Self {
            rows: size.rows().into(),
            columns: size.columns().into(),
            storage: Storage::Text,
            lines: HeldText::default(),
            grid: CellGrid::default(),
            alternate: false,
            plain_lines: 0,
            candidate: None,
            checkpoint: Checkpoint::default(),
        }
    }

    pub fn resize(&mut self, size: Size) {
        let rows = size.rows().into();
        let columns = size.columns().into();
        if rows == self.rows && columns == self.columns {
            return;
        }
        if matches!(self.storage, Storage::Row | Storage::Screen) {
            self.open_screen();
            self.grid.resize(rows, columns, &mut self.lines);
        }
        self.lines.forget_rows();
        self.rows = rows;
        self.columns = columns;
        self.candidate = None;
    }

    pub fn checkpoint(&self) -> Checkpoint {
        self.checkpoint
    }

    pub fn hand_out(&mut self, out: &mut String) {
        if self.storage == Storage::Screen {
            self.lines.seal();
        }
        self.lines.hand_out(self.rows, self.columns, out);
    }

    pub fn held(&self) -> String {
        [self.lines.text(), self.cells_as_lines().text()].concat()
    }

    pub fn held_above_redraws(&self) -> String {
        let mut above = HeldText::default();
        if self.storage == Storage::Screen {
            self.grid.render_above_redraws(&mut above);
        }
        let mut text = [self.lines.text(), above.text()].concat();
        text.truncate(whole_lines_len(&text));
        text
    }

    pub fn line_feeds(&self) -> u64 {
        self.lines.line_feeds() + self.cells_as_lines().line_feeds()
    }

    fn cells_as_lines(&self) -> HeldText {
        let mut lines = HeldText::default();
        match self.storage {
            Storage::Text | Storage::Returned => {}
            Storage::Row => lines.push_cells(self.grid.current(), self.columns),
            Storage::Screen => self.grid.render(&mut lines),
        }
        lines
    }

    #[inline]
    pub fn print(&mut self, text: &str) {
        if self.storage == Storage::Text && !self.alternate {
            self.lines.push(text);
        } else {
            self.overprint(text);
        }
    }

    fn overprint(&mut self, text: &str) {
        if self.alternate {
            return;
        }
        if self.storage == Storage::Screen {
            self.grid.print(text, &mut self.lines);
            return;
        }
        self.open_row();
        let rest = self.grid.write(text);
        if !rest.is_empty() {
            self.close_cells();
            self.lines.push(rest);
        }
    }

    /// Prints the character before the cursor again, for at most a row.
    pub fn repeat(&mut self, count: usize) {
        let mut character = None;
        self.on_row(|grid| character = grid.current().character_before(grid.column));
        if let Some(character) = character {
            self.print(&character.to_string().repeat(count.min(self.columns)));
        }
    }

    pub fn tab(&mut self) {
        if self.storage == Storage::Text {
            self.print("\t");
        } else {
            self.on_row(CellGrid::tab);
        }
    }

    pub fn backspace(&mut self) {
        self.on_row(CellGrid::backspace);
    }

    #[inline]
    pub fn carriage_return(&mut self) {
        match self.storage {
            _ if self.alternate => {}
            Storage::Text | Storage::Returned => self.storage = Storage::Returned,
            Storage::Row | Storage::Screen => {
                self.grid.column = 0;
                self.close_empty_row();
            }
        }
    }

    /// `next_offset` is the place of the next byte in the stream.
    #[inline]
    pub fn line_feed(&mut self, next_offset: u64) {
        match self.storage {
            _ if self.alternate => return,
            Storage::Text | Storage::Returned => self.storage = Storage::Text,
            Storage::Row => {
                // An erased last row of a wrapped line still takes up a row.
                if self.grid.current().is_empty() && self.lines.is_inside_line() {
                    self.lines.push_line_feed();
                }
                self.close_cells();
            }
            Storage::Screen => {
                self.line_feed_on_screen();
                return;
            }
        }
        self.lines.push_line_feed();
        self.plain_lines += 1;
        if self.plain_lines > self.rows {
            self.plain_lines = 0;
            if let Some(candidate) = self.candidate {
                self.checkpoint = candidate;
            }
            self.candidate = Some(Checkpoint { offset: next_offset, line: self.lines.line_feeds() });
        }
    }

    fn line_feed_on_screen(&mut self) {
        self.grid.line_feed(&mut self.lines);
        self.plain_lines += 1;
        if self.plain_lines >= self.rows && self.grid.is_plain() {
            self.close_cells();
        }
    }

    pub fn move_in_row(&mut self, step: CursorMove) {
        if let CursorMove::To(0) = step {
            self.carriage_return();
            return;
        }
        let last = self.columns - 1;
        self.on_row(|grid| {
            let column = grid.column.min(last);
            let target = match step {
                CursorMove::To(column) => column,
                CursorMove::Left(count) => column.saturating_sub(count),
                CursorMove::Right(count) => column + count,
                CursorMove::TabsLeft(count) => column.div_ceil(TAB_WIDTH).saturating_sub(count) * TAB_WIDTH,
                CursorMove::TabsRight(count) => (column / TAB_WIDTH + count) * TAB_WIDTH,
            };
            grid.column = target.min(last);
        });
    }

    pub fn erase_line(&mut self, part: usize) {
        match (self.storage, part) {
            _ if self.alternate => {}
            (Storage::Text, 0) => {}
            (Storage::Returned, 0 | 2) if self.lines.drop_short_line(self.columns) => self.storage = Storage::Text,
            _ => {
                self.on_row(|grid| grid.erase_line(part));
                self.close_empty_row();
            }
        }
    }

    pub fn erase_display(&mut self, part: usize) {
        match part {
            0 if self.storage != Storage::Screen => self.erase_line(0),
            0..=2 => self.on_screen(|grid, lines| grid.erase_display(part, lines)),
            _ => {}
        }
    }

    pub fn set_alternate(&mut self, on: bool) {
        self.alternate = on;
    }

    pub fn set_autowrap(&mut self, on: bool) {
        self.set_modes(PrintModes { no_wrap: !on, ..self.grid.modes });
    }

    pub fn set_insert(&mut self, on: bool) {
        self.set_modes(PrintModes { insert: on, ..self.grid.modes });
    }

    pub fn set_line_drawing(&mut self, on: bool) {
        self.set_modes(PrintModes { line_drawing: on, ..self.grid.modes });
    }

    fn set_modes(&mut self, modes: PrintModes) {
        if modes != self.grid.modes {
            self.on_screen(|grid, _| grid.modes = modes);
        }
    }

    pub fn reset(&mut self) {
        self.alternate = false;
        self.on_screen(CellGrid::reset);
    }

    /// Starts afresh after a [`BOUNDARY`](super::BOUNDARY) that ends just before `next_offset`.
    pub fn end_at_boundary(&mut self, next_offset: u64) {
        self.close_cells();
        self.lines.end_line();
        self.lines.seal();
        self.grid.modes = PrintModes::default();
        self.alternate = false;
        self.plain_lines = 0;
        self.candidate = None;
        self.checkpoint = Checkpoint { offset: next_offset, line: self.lines.line_feeds() };
    }

    /// Makes a change that stays in the cursor's row.
    pub fn on_row(&mut self, change: impl FnOnce(&mut CellGrid)) {
        if !self.alternate {
            self.open_row();
            change(&mut self.grid);
        }
    }

    /// Makes a change that needs the whole screen.
    pub fn on_screen(&mut self, change: impl FnOnce(&mut CellGrid, &mut HeldText)) {
        if !self.alternate {
            self.open_screen();
            change(&mut self.grid, &mut self.lines);
        }
    }

    fn open_row(&mut self) {
        if let Storage::Text | Storage::Returned = self.storage {
            self.grid.open_row(&mut self.lines, self.columns);
            if self.storage == Storage::Returned {
                self.grid.column = 0;
            }
            self.storage = Storage::Row;
        }
    }

    fn open_screen(&mut self) {
        if self.storage != Storage::Screen {
            self.open_row();
            self.grid.open_screen(&mut self.lines, self.rows);
            self.storage = Storage::Screen;
        }
        self.plain_lines = 0;
        self.candidate = None;
    }

    /// A wiped line is about to be written afresh, which needs no cells.
    fn close_empty_row(&mut self) {
        if self.storage != Storage::Row || self.grid.column != 0 || self.lines.is_inside_line() {
            return;
        }
        self.grid.drop_wiping_spaces();
        if self.grid.current().is_empty() {
            self.storage = Storage::Text;
        }
    }

    pub fn close_cells(&mut self) {
        match self.storage {
            Storage::Text | Storage::Returned => {}
            Storage::Row => self.lines.push_cells(self.grid.current(), self.columns),
            Storage::Screen => {
                self.lines.seal();
                self.grid.render(&mut self.lines);
            }
        }
        self.storage = Storage::Text;
    }
}
