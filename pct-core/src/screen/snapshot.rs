//! What a screen shows at one moment, as data.

use serde::{Deserialize, Serialize};

use super::style::Style;
use crate::Size;
use crate::vt::utf8;

/// The rows of a screen, and for [`scrollback`](super::scrollback) those above it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Snapshot {
    /// The terminal's size.
    pub size: Size,
    /// Where the next character goes.
    pub cursor: Cursor,
    /// Whether this is the alternate screen.
    pub alternate: bool,
    /// From the top down.
    pub rows: Vec<Row>,
    /// How many of the rows have scrolled off the top of the screen.
    pub history_rows: usize,
}

/// A place in a [`Snapshot`], counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cursor {
    /// An index into the rows.
    pub row: usize,
    /// In cells.
    pub column: usize,
    /// Whether it is shown.
    pub visible: bool,
}

/// One row of cells. Unless it is wrapped, the unstyled blanks at its end are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Row {
    /// From the left edge, with no gaps.
    pub spans: Vec<Span>,
    /// Whether its line goes on in the next row.
    pub wrapped: bool,
}

/// Neighbouring cells of one style.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Span {
    /// Their characters.
    pub text: String,
    /// Their colours and attributes.
    #[serde(skip_serializing_if = "Style::is_default")]
    pub style: Style,
}

/// A character with its combining marks, and the cells that it covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Glyph<'a> {
    /// The character and its marks.
    pub text: &'a str,
    /// Its first cell.
    pub column: usize,
    /// One cell or two.
    pub width: usize,
    /// Its colours and attributes.
    pub style: Style,
}

impl Row {
    /// Its characters, without styles.
    pub fn text(&self) -> String {
        self.characters().collect()
    }

    /// The cells that its spans cover.
    pub fn width(&self) -> usize {
        self.characters().map(|character| usize::from(utf8::width(character))).sum()
    }

    /// Its characters, each on its cells.
    pub fn glyphs(&self) -> impl Iterator<Item = Glyph<'_>> {
        let mut next_column = 0;
        self.spans.iter().flat_map(Span::glyphs).map(move |glyph| {
            let column = next_column;
            next_column += glyph.width;
            Glyph { column, ..glyph }
        })
    }

    fn characters(&self) -> impl Iterator<Item = char> {
        self.spans.iter().flat_map(Span::characters)
    }

    /// The text of the last span, which is a new one unless it has this style.
    pub(super) fn text_in_style(&mut self, style: Style) -> &mut String {
        if self.spans.last().is_none_or(|span| span.style != style) {
            self.spans.push(Span { text: String::new(), style });
        }
        let last = self.spans.len() - 1;
        &mut self.spans[last].text
    }

    pub(super) fn pad_to(&mut self, width: usize) {
        for _ in self.width()..width {
            self.text_in_style(Style::default()).push(' ');
        }
    }

    /// Appends the text with its SGR sequences. It starts and ends in the default style.
    pub(super) fn write_ansi(&self, out: &mut String) {
        let mut current = Style::default();
        for span in &self.spans {
            if span.style != current {
                current = span.style;
                current.write(out);
            }
            out.extend(span.characters());
        }
        if !current.is_default() {
            Style::default().write(out);
        }
    }
}

impl Span {
    /// Its glyphs, each with the column 0.
    fn glyphs(&self) -> impl Iterator<Item = Glyph<'_>> {
        let starts = self.text.char_indices().filter(|&(_, character)| utf8::width(character) > 0);
        starts.map(|(start, character)| {
            let marks_start = start + character.len_utf8();
            let rest = &self.text[marks_start..];
            let marks_len = rest.find(|next: char| utf8::width(next) > 0 || next.is_control()).unwrap_or(rest.len());
            let text = &self.text[start..marks_start + marks_len];
            Glyph { text, column: 0, width: usize::from(utf8::width(character)), style: self.style }
        })
    }

    /// A screen holds no control characters, but a snapshot that came from elsewhere might.
    fn characters(&self) -> impl Iterator<Item = char> {
        self.text.chars().filter(|character| !character.is_control())
    }
}

impl Snapshot {
    /// One line a row, without the blanks at the end of each row and the blank rows at the end.
    pub fn text(&self) -> String {
        self.lines(|_| true)
    }

    /// Like [`text`](Self::text), but a line that wrapped is whole again.
    pub fn joined_text(&self) -> String {
        self.lines(|row| !row.wrapped)
    }

    fn lines(&self, ends_line: impl Fn(&Row) -> bool) -> String {
        let mut text = String::new();
        for row in &self.rows {
            text.extend(row.characters());
            if ends_line(row) {
                text.truncate(text.trim_end_matches(' ').len());
                text.push('\n');
            }
        }
        text.truncate(text.trim_end_matches(['\n', ' ']).len());
        if !text.is_empty() {
            text.push('\n');
        }
        text
    }

    /// Every row in colour, to print on a terminal of any width: text, SGR, and CR LF after each line.
    pub fn ansi(&self) -> String {
        let mut text = String::new();
        for (index, row) in self.rows.iter().enumerate() {
            row.write_ansi(&mut text);
            if !row.wrapped || index + 1 == self.rows.len() {
                text.push_str("\r\n");
            }
        }
        text
    }

    /// Only the rows that have scrolled off the top of the screen.
    pub fn above_screen(mut self) -> Self {
        self.rows.truncate(self.history_rows);
        Self { cursor: Cursor::default(), alternate: false, ..self }
    }

    /// The columns that a picture needs. [`mask`](Self::mask) can make a row wider than the terminal.
    pub fn width(&self) -> usize {
        self.rows.iter().map(Row::width).fold(usize::from(self.size.columns()), usize::max)
    }
}
