//! Text that has not been handed out yet. It is broken into rows only when the cursor goes back into it.

use std::collections::VecDeque;
use std::ops::Range;

use super::row::{CellRow, RowEnd, first_row};
use super::{count_line_feeds, whole_lines_len};

/// Held text up to this size is not worth breaking into rows just to hand some out.
const LONG: usize = 16 * 1024;
/// Rows held beyond a screenful, because editing the last row can move the break before it.
const SPARE_ROWS: usize = 2;

#[derive(Clone, Default)]
pub(super) struct HeldText {
    text: String,
    /// The text before this is final. A row starts here.
    floor: usize,
    /// A row near the end starts here, which saves measuring a long line from its start again.
    known_row: usize,
    /// The number of line feeds in `text` and in all that was handed out.
    line_feeds: u64,
    line_feeds_at_hand_out: u64,
    /// The length of `text` after it was last cut by rows.
    len_after_cut: usize,
    handed_out_part_of_line: bool,
}

impl HeldText {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line_feeds(&self) -> u64 {
        self.line_feeds
    }

    /// The text that the cursor may still reach.
    pub fn open_text(&self) -> &str {
        &self.text[self.floor..]
    }

    /// Whether the text that the cursor may reach ends inside a line.
    pub fn is_inside_line(&self) -> bool {
        self.open_text().as_bytes().last().is_some_and(|&byte| byte != b'\n')
    }

    #[inline]
    pub fn push(&mut self, run: &str) {
        self.text.push_str(run);
    }

    #[inline]
    pub fn push_line_feed(&mut self) {
        self.text.push('\n');
        self.line_feeds += 1;
    }

    pub fn push_cells(&mut self, row: &CellRow, columns: usize) {
        row.render(columns, &mut self.text);
    }

    /// Appends a row with its line end.
    pub fn push_row(&mut self, row: &CellRow, columns: usize) {
        self.push_cells(row, columns);
        if row.end != RowEnd::Wrapped && !(row.end == RowEnd::Unused && row.is_empty()) {
            self.push_line_feed();
        }
    }

    pub fn end_line(&mut self) {
        let is_unfinished =
            if self.text.is_empty() { self.handed_out_part_of_line } else { !self.text.ends_with('\n') };
        if is_unfinished {
            self.push_line_feed();
        }
    }

    /// Makes all the text so far final.
    pub fn seal(&mut self) {
        self.floor = self.text.len();
        self.known_row = self.floor;
    }

    /// Drops the last line if it is a single row, and says whether it did.
    pub fn drop_short_line(&mut self, columns: usize) -> bool {
        let start = self.known_row + whole_lines_len(&self.text[self.known_row..]);
        let line = &self.text[start..];
        // No character but a tab has more cells than bytes.
        let surely_fits = line.len() <= columns && !line.contains('\t');
        let is_short = surely_fits || matches!(first_row(line, columns), (_, RowEnd::Open));
        let drops = is_short && (start == self.floor || self.text[..start].ends_with('\n'));
        if drops {
            self.text.truncate(start);
            self.known_row = start;
        }
        drops
    }

    /// Moves the last row into `row`, and returns the column after it.
    pub fn take_last_row(&mut self, row: &mut CellRow, columns: usize) -> usize {
        let from = self.known_row + whole_lines_len(&self.text[self.known_row..]);
        // The starts of the last two rows.
        let mut before = self.floor;
        let mut last = from;
        for (range, _) in self.rows(from, columns).skip(1) {
            before = last;
            last = range.start;
        }
        self.known_row = if self.text[..last].ends_with('\n') { last } else { before };
        let column = row.load(&self.text[last..], columns);
        self.text.truncate(last);
        column
    }

    /// Moves up to `count` last rows into the first of `rows` and seals the text above them. Returns how many.
    pub fn take_last_rows(&mut self, count: usize, rows: &mut VecDeque<CellRow>, columns: usize) -> usize {
        let last = self.last_rows(self.start_of_last_lines(count), count, columns);
        for (row, (range, end)) in rows.iter_mut().zip(&last) {
            row.load(&self.text[range.clone()], columns);
            row.end = *end;
        }
        let start = last.front().map_or(self.text.len(), |(range, _)| range.start);
        self.line_feeds -= count_line_feeds(&self.text[start..]);
        self.text.truncate(start);
        self.seal();
        last.len()
    }

    /// The rows have a new width, so what is known of their starts no longer holds.
    pub fn forget_rows(&mut self) {
        self.known_row = self.floor;
    }

    /// Moves to `out` the text that is final or lies above a screen of this size.
    pub fn hand_out(&mut self, rows: usize, columns: usize, out: &mut String) {
        let mut cut = self.floor;
        if self.line_feeds != self.line_feeds_at_hand_out {
            self.line_feeds_at_hand_out = self.line_feeds;
            cut = self.start_of_last_lines(rows + SPARE_ROWS);
        }
        if self.text.len() - cut > LONG.max(2 * self.len_after_cut) {
            if let Some((first_kept, _)) = self.last_rows(cut, rows + SPARE_ROWS, columns).front() {
                cut = first_kept.start;
            }
            self.len_after_cut = self.text.len() - cut;
        }
        if cut > 0 {
            out.push_str(&self.text[..cut]);
            self.handed_out_part_of_line = !out.ends_with('\n');
            self.text.drain(..cut);
            self.floor = 0;
            self.known_row = self.known_row.saturating_sub(cut);
        }
    }

    fn start_of_last_lines(&self, count: usize) -> usize {
        let mut line_feeds = memchr::memrchr_iter(b'\n', self.open_text().as_bytes());
        self.floor + line_feeds.nth(count - 1).map_or(0, |at| at + 1)
    }

    fn last_rows(&self, from: usize, count: usize, columns: usize) -> VecDeque<(Range<usize>, RowEnd)> {
        let mut last = VecDeque::with_capacity(count);
        for row in self.rows(from, columns) {
            if last.len() == count {
                last.pop_front();
            }
            last.push_back(row);
        }
        last
    }

    /// The rows from the one that starts at `from`. The last is open, and may be empty.
    fn rows(&self, from: usize, columns: usize) -> impl Iterator<Item = (Range<usize>, RowEnd)> {
        let mut next = Some(from);
        std::iter::from_fn(move || {
            let start = next?;
            let (len, end) = first_row(&self.text[start..], columns);
            next = match end {
                RowEnd::Open => None,
                RowEnd::LineFeed => Some(start + len + 1),
                RowEnd::Wrapped | RowEnd::Unused => Some(start + len),
            };
            Some((start..start + len, end))
        })
    }
}
