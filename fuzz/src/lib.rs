//! What the fuzz targets share.

use pct_core::Size;

/// A terminal's output, the terminal's size, and how the output is split into reads.
pub struct Stream<'a> {
    pub size: Size,
    pub step: usize,
    pub bytes: &'a [u8],
}

impl<'a> Stream<'a> {
    /// The settings are the last bytes, so that a recording of a real program is a good seed as it is.
    pub fn parse(input: &'a [u8]) -> Option<Self> {
        let (bytes, &[columns, rows, step]) = input.split_last_chunk()?;
        let size = Size::new(2 + u16::from(columns % 40), 2 + u16::from(rows % 10));
        Some(Self { size, step: 1 + usize::from(step % 32), bytes })
    }

    pub fn reads(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.bytes.chunks(self.step)
    }
}

/// Checks that `text` could be printed without controlling a terminal.
pub fn assert_plain(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')), "{text:?}");
}
