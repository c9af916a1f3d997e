//! The size of a terminal.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A terminal's size in cells. Each side is between 2 and 1,000.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(u16, u16)", into = "(u16, u16)")]
pub struct Size {
    columns: u16,
    rows: u16,
}

impl Size {
    /// A wide character needs two cells, and wrapping needs two rows.
    const MIN: u16 = 2;
    /// Bounds the memory of a screen.
    const MAX: u16 = 1000;

    /// The nearest supported size.
    pub fn new(columns: u16, rows: u16) -> Self {
        Self { columns: columns.clamp(Self::MIN, Self::MAX), rows: rows.clamp(Self::MIN, Self::MAX) }
    }

    /// The width.
    pub fn columns(self) -> u16 {
        self.columns
    }

    /// The height.
    pub fn rows(self) -> u16 {
        self.rows
    }

    /// The largest size that fits in both.
    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.columns.min(other.columns), self.rows.min(other.rows))
    }
}

impl Default for Size {
    fn default() -> Self {
        Self::new(120, 40)
    }
}

impl From<(u16, u16)> for Size {
    fn from((columns, rows): (u16, u16)) -> Self {
        Self::new(columns, rows)
    }
}

impl From<Size> for (u16, u16) {
    fn from(size: Size) -> Self {
        (size.columns, size.rows)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.columns, self.rows)
    }
}

/// Text that is not a size.
#[derive(Debug, thiserror::Error)]
#[error("write a size as COLUMNSxROWS, each from 2 to 1000, such as 120x40")]
pub struct BadSize;

impl FromStr for Size {
    type Err = BadSize;

    fn from_str(text: &str) -> Result<Self, BadSize> {
        let side = |text: &str| match text.parse() {
            Ok(cells @ Self::MIN..=Self::MAX) => Ok(cells),
            _ => Err(BadSize),
        };
        let (columns, rows) = text.split_once(['x', 'X']).ok_or(BadSize)?;
        Ok(Self::new(side(columns)?, side(rows)?))
    }
}
