//! The part of the output that can still be redrawn, kept in the cheapest form that the program allows.
//!
//! Most output only appends, and stays a string. Going back in a row turns that row into cells, and leaving the row
//! turns the whole screen into cells, until a screenful of ordinary lines has passed. The form depends on the bytes
//! alone, never on how they were split.

use super::grid::{Grid, Modes};
use super::lines::Lines;
use super::row::TAB_WIDTH;
use super::{Checkpoint, whole_lines_len};
use crate::Size;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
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
pub(super) enum Move {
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
    form: Form,
    lines: Lines,
    grid: Grid,
    /// The alternate screen is on, and nothing reaches the text.
    alternate: bool,
    /// Line feeds since `candidate`, or in the form of a screen since the cursor last changed rows in another way.
    calm_lines: usize,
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
            form: Form::Text,
            lines: Lines::default(),
            grid: Grid::default(),
            alternate: false,
            calm_lines: 0,
            candidate: None,
            checkpoint: Checkpoint::default(),
        }
    }

    pub fn resize(&mut self, size: Size) {
        let (rows, columns) = (size.rows().into(), size.columns().into());
        if (rows, columns) == (self.rows, self.columns) {
            return;
        }
        if matches!(self.form, Form::Row | Form::Screen) {
            self.open_screen();
            self.grid.resize(rows, columns, &mut self.lines);
        }
        self.lines.forget_rows();
        (self.rows, self.columns, self.candidate) = (rows, columns, None);
    }

    pub fn checkpoint(&self) -> Checkpoint {
        self.checkpoint
    }

    pub fn hand_out(&mut self, out: &mut String) {
        if self.form == Form::Screen {
            self.lines.seal();
        }
        self.lines.hand_out(self.rows, self.columns, out);
    }

    pub fn held(&self) -> String {
        [self.lines.text(), self.cells_as_lines().text()].concat()
    }

    pub fn held_above_redraws(&self) -> String {
        let mut above = Lines::default();
        if self.form == Form::Screen {
            self.grid.render_above_redraws(&mut above);
        }
        let mut text = [self.lines.text(), above.text()].concat();
        text.truncate(whole_lines_len(&text));
        text
    }

    pub fn line_feeds(&self) -> u64 {
        self.lines.line_feeds() + self.cells_as_lines().line_feeds()
    }

    fn cells_as_lines(&self) -> Lines {
        let mut lines = Lines::default();
        match self.form {
            Form::Text | Form::Returned => {}
            Form::Row => lines.push_cells(self.grid.current(), self.columns),
            Form::Screen => self.grid.render(&mut lines),
        }
        lines
    }

    #[inline]
    pub fn print(&mut self, text: &str) {
        if self.form == Form::Text && !self.alternate { self.lines.push(text) } else { self.overprint(text) }
    }

    fn overprint(&mut self, text: &str) {
        if self.alternate {
            return;
        }
        if self.form == Form::Screen {
            return self.grid.print(text, &mut self.lines);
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
        if self.form == Form::Text { self.print("\t") } else { self.on_row(Grid::tab) }
    }

    pub fn backspace(&mut self) {
        self.on_row(Grid::backspace);
    }

    #[inline]
    pub fn carriage_return(&mut self) {
        match self.form {
            _ if self.alternate => {}
            Form::Text | Form::Returned => self.form = Form::Returned,
            Form::Row | Form::Screen => {
                self.grid.column = 0;
                self.close_empty_row();
            }
        }
    }

    /// `after` is the offset of the next byte.
    #[inline]
    pub fn line_feed(&mut self, after: u64) {
        match self.form {
            _ if self.alternate => return,
            Form::Text | Form::Returned => self.form = Form::Text,
            Form::Row => {
                // An erased last row of a wrapped line still takes up a row.
                if self.grid.current().is_empty() && self.lines.is_inside_line() {
                    self.lines.push_line_feed();
                }
                self.close_cells();
            }
            Form::Screen => return self.line_feed_on_screen(),
        }
        self.lines.push_line_feed();
        self.calm_lines += 1;
        if self.calm_lines > self.rows {
            self.calm_lines = 0;
            let here = Checkpoint { offset: after, line: self.lines.line_feeds() };
            self.checkpoint = self.candidate.replace(here).unwrap_or(self.checkpoint);
        }
    }

    fn line_feed_on_screen(&mut self) {
        self.grid.line_feed(&mut self.lines);
        self.calm_lines += 1;
        if self.calm_lines >= self.rows && self.grid.is_plain() {
            self.close_cells();
        }
    }

    pub fn move_in_row(&mut self, step: Move) {
        if let Move::To(0) = step {
            return self.carriage_return();
        }
        let last = self.columns - 1;
        self.on_row(|grid| {
            let column = grid.column.min(last);
            grid.column = last.min(match step {
                Move::To(column) => column,
                Move::Left(count) => column.saturating_sub(count),
                Move::Right(count) => column + count,
                Move::TabsLeft(count) => column.div_ceil(TAB_WIDTH).saturating_sub(count) * TAB_WIDTH,
                Move::TabsRight(count) => (column / TAB_WIDTH + count) * TAB_WIDTH,
            });
        });
    }

    pub fn erase_line(&mut self, part: usize) {
        match (self.form, part) {
            _ if self.alternate => {}
            (Form::Text, 0) => {}
            (Form::Returned, 0 | 2) if self.lines.drop_short_line(self.columns) => self.form = Form::Text,
            _ => {
                self.on_row(|grid| grid.erase_line(part));
                self.close_empty_row();
            }
        }
    }

    pub fn erase_display(&mut self, part: usize) {
        match part {
            0 if self.form != Form::Screen => self.erase_line(0),
            0..=2 => self.on_screen(|grid, lines| grid.erase_display(part, lines)),
            _ => {}
        }
    }

    pub fn set_alternate(&mut self, on: bool) {
        self.alternate = on;
    }

    pub fn set_autowrap(&mut self, on: bool) {
        self.set_modes(Modes { no_wrap: !on, ..self.grid.modes });
    }

    pub fn set_insert(&mut self, on: bool) {
        self.set_modes(Modes { insert: on, ..self.grid.modes });
    }

    pub fn set_line_drawing(&mut self, on: bool) {
        self.set_modes(Modes { line_drawing: on, ..self.grid.modes });
    }

    fn set_modes(&mut self, modes: Modes) {
        if modes != self.grid.modes {
            self.on_screen(|grid, _| grid.modes = modes);
        }
    }

    pub fn reset(&mut self) {
        self.alternate = false;
        self.on_screen(Grid::reset);
    }

    /// A boundary ended just before the offset `after`.
    pub fn cut(&mut self, after: u64) {
        self.close_cells();
        self.lines.end_line();
        self.lines.seal();
        self.grid.modes = Modes::default();
        (self.alternate, self.calm_lines, self.candidate) = (false, 0, None);
        self.checkpoint = Checkpoint { offset: after, line: self.lines.line_feeds() };
    }

    /// Makes a change that stays in the cursor's row.
    pub fn on_row(&mut self, change: impl FnOnce(&mut Grid)) {
        if !self.alternate {
            self.open_row();
            change(&mut self.grid);
        }
    }

    /// Makes a change that needs the whole screen.
    pub fn on_screen(&mut self, change: impl FnOnce(&mut Grid, &mut Lines)) {
        if !self.alternate {
            self.open_screen();
            change(&mut self.grid, &mut self.lines);
        }
    }

    fn open_row(&mut self) {
        if let Form::Text | Form::Returned = self.form {
            self.grid.open_row(&mut self.lines, self.columns);
            if self.form == Form::Returned {
                self.grid.column = 0;
            }
            self.form = Form::Row;
        }
    }

    fn open_screen(&mut self) {
        if self.form != Form::Screen {
            self.open_row();
            self.grid.open_screen(&mut self.lines, self.rows);
            self.form = Form::Screen;
        }
        (self.calm_lines, self.candidate) = (0, None);
    }

    /// A wiped line is about to be written afresh, which needs no cells.
    fn close_empty_row(&mut self) {
        if self.form != Form::Row || self.grid.column != 0 || self.lines.is_inside_line() {
            return;
        }
        self.grid.drop_wiping_spaces();
        if self.grid.current().is_empty() {
            self.form = Form::Text;
        }
    }

    fn close_cells(&mut self) {
        match self.form {
            Form::Text | Form::Returned => {}
            Form::Row => self.lines.push_cells(self.grid.current(), self.columns),
            Form::Screen => {
                self.lines.seal();
                self.grid.render(&mut self.lines);
            }
        }
        self.form = Form::Text;
    }
}
