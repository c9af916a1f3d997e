//! Replacing secrets in a snapshot.

use std::ops::Range;

use super::snapshot::{Row, Snapshot};
use crate::vt::utf8;

impl Snapshot {
    /// Replaces parts of the text, keeping the styles around them.
    ///
    /// `find` sees all the text, with a line feed after each row that is not wrapped, and gives byte ranges with
    /// their replacements, in any order. A replacement goes where its range starts; the rest of the range is removed.
    pub fn mask(&mut self, find: impl Fn(&str) -> Vec<(Range<usize>, String)>) {
        let mut text = String::new();
        for row in &self.rows {
            text.extend(row.spans.iter().map(|span| span.text.as_str()));
            if !row.wrapped {
                text.push('\n');
            }
        }
        let mut found = find(&text);
        found.retain(|(range, _)| !range.is_empty());
        if found.is_empty() {
            return;
        }
        found.sort_by_key(|(range, _)| range.start);
        let mut found = found.into_iter().peekable();
        // These are places in `text`.
        let mut offset = 0;
        let mut hidden_until = 0;
        for (index, row) in self.rows.iter_mut().enumerate() {
            let mut masked = Row { spans: Vec::new(), wrapped: row.wrapped };
            let mut column = 0;
            // The cursor's old column, until it has been moved to the same character of the masked row.
            let mut cursor = (index == self.cursor.row).then_some(self.cursor.column);
            for span in &row.spans {
                for character in span.text.chars() {
                    if cursor.is_some_and(|cursor| cursor <= column) {
                        cursor = None;
                        self.cursor.column = masked.width();
                    }
                    let end = offset + character.len_utf8();
                    while let Some((range, replacement)) = found.next_if(|(range, _)| range.start < end) {
                        if range.start >= hidden_until && !replacement.is_empty() {
                            masked.text_in_style(span.style).push_str(&replacement);
                        }
                        hidden_until = hidden_until.max(range.end);
                    }
                    if offset >= hidden_until {
                        masked.text_in_style(span.style).push(character);
                    }
                    offset = end;
                    column += usize::from(utf8::width(character));
                }
            }
            if let Some(cursor) = cursor {
                self.cursor.column = masked.width() + cursor.saturating_sub(column);
            }
            offset += usize::from(!row.wrapped);
            *row = masked;
        }
    }
}
