//! Which character set is in use.

use crate::vt::ascii::{SI, SO};
use crate::vt::charset::line_drawing;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Charsets {
    /// Whether G0 and G1 hold the line-drawing set.
    pub line_drawing: [bool; 2],
    /// Whether G1 is in use.
    pub shifted: bool,
}

impl Charsets {
    pub fn draws_lines(self) -> bool {
        self.line_drawing[usize::from(self.shifted)]
    }

    pub fn translate(self, character: char) -> char {
        if self.draws_lines() { line_drawing(character) } else { character }
    }

    pub fn write(self, out: &mut String) {
        out.push_str(if self.line_drawing[0] { "\x1b(0" } else { "\x1b(B" });
        out.push_str(if self.line_drawing[1] { "\x1b)0" } else { "\x1b)B" });
        out.push(char::from(if self.shifted { SO } else { SI }));
    }
}
