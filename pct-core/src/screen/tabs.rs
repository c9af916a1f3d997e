//! Tab stops.

/// For each column, whether it is a stop.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct TabStops(Vec<bool>);

impl TabStops {
    pub fn new(columns: u16) -> Self {
        Self((0..columns).map(|column| column % 8 == 0).collect())
    }

    pub fn columns(&self) -> u16 {
        self.0.len() as u16
    }

    pub fn set(&mut self, column: u16, stop: bool) {
        self.0[usize::from(column)] = stop;
    }

    pub fn clear(&mut self) {
        self.0.fill(false);
    }

    pub fn stops(&self) -> impl Iterator<Item = u16> {
        (0..self.columns()).filter(|&column| self.0[usize::from(column)])
    }

    /// Where a tab leads from `column`: the next stop, or else the last column.
    pub fn after(&self, column: u16) -> u16 {
        let last = self.columns() - 1;
        (column + 1..last).find(|&next| self.0[usize::from(next)]).unwrap_or(last.max(column))
    }

    /// Where a back tab leads from `column`: the previous stop, or else the first column.
    pub fn before(&self, column: u16) -> u16 {
        (0..column).rfind(|&previous| self.0[usize::from(previous)]).unwrap_or(0)
    }
}
