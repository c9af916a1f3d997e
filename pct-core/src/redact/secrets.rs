//! Values that are known to be secret.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::assignments::assignments;
use super::needles::Needles;
use super::variables::{is_secret_name, is_worth_masking};

const MAX_VALUES: usize = 1024;
/// A longer value is kept in pieces.
const MAX_LEN: usize = 4096;
/// Masking anything shorter would garble ordinary text.
const MIN_LEN: usize = 4;

/// Values to mask wherever they appear: at most 1,024, each a single line. Clones are cheap.
#[derive(Clone, Default)]
pub struct Secrets {
    values: Arc<Vec<Box<str>>>,
    /// Each is tagged with its index in `values`. Built on first use and shared by clones.
    needles: Arc<OnceLock<Needles<usize>>>,
}

impl Secrets {
    /// Keeps `value` if `name` says that it is a secret and it is not a setting such as `false`, a short number or a
    /// path. Returns whether anything was new.
    pub fn learn_variable(&mut self, name: &str, value: &str) -> bool {
        if !is_secret_name(name) {
            return false;
        }
        let mut is_new = false;
        for line in lines(value).filter(|line| is_worth_masking(line)) {
            is_new |= self.insert(line);
        }
        is_new
    }

    /// Learns the variables that the text of a command sets to a literal value, in the syntax of sh, fish, csh, cmd
    /// or PowerShell. Returns whether anything was new.
    pub fn learn_command(&mut self, text: &str) -> bool {
        let mut is_new = false;
        for (name, value) in assignments(text, is_secret_name) {
            is_new |= self.learn_variable(name, &value);
        }
        is_new
    }

    /// Keeps each line of `value` that has at least four bytes. Returns whether anything was new.
    pub fn insert(&mut self, value: &str) -> bool {
        let count = self.values.len();
        for mut line in lines(value) {
            while line.len() >= MIN_LEN && self.values.len() < MAX_VALUES {
                let len = if line.len() > MAX_LEN { line.floor_char_boundary(MAX_LEN / 2) } else { line.len() };
                let (piece, rest) = line.split_at(len);
                line = rest;
                if !self.values().any(|known| known == piece) {
                    Arc::make_mut(&mut self.values).push(piece.into());
                    self.needles = Arc::default();
                }
            }
        }
        self.values.len() > count
    }

    /// The values, oldest first.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.values.iter().map(|value| &**value)
    }

    /// Whether no value is known.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The values that occur in `text`, each once.
    pub fn sighted<'a>(&'a self, text: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.sighted_in_bytes(text.as_bytes())
    }

    /// As [`sighted`](Self::sighted), for output that need not be text.
    pub fn sighted_in_bytes<'a>(&'a self, text: &[u8]) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut seen = Vec::new();
        if let Some(needles) = self.needles(text) {
            needles.search(text, 0..text.len(), |_, _, index| {
                if !seen.contains(index) {
                    seen.push(*index);
                }
            });
        }
        seen.into_iter().map(|index| &*self.values[index])
    }

    /// Calls `found` with every occurrence of a value that starts in `starts`, in order.
    pub(super) fn search(&self, text: &str, starts: Range<usize>, mut found: impl FnMut(Range<usize>)) {
        if let Some(needles) = self.needles(text.as_bytes()) {
            needles.search(text.as_bytes(), starts, |at, len, _| found(at..at + len));
        }
    }

    /// `None` if there is nothing to find in `text`.
    fn needles(&self, text: &[u8]) -> Option<&Needles<usize>> {
        if self.is_empty() || text.len() < MIN_LEN {
            return None;
        }
        Some(self.needles.get_or_init(|| Needles::new(self.values().zip(0..))))
    }
}

/// The parts of `value` that a terminal shows unbroken.
fn lines(value: &str) -> impl Iterator<Item = &str> {
    value.split(|character: char| character.is_control() && character != '\t').map(str::trim)
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").field("count", &self.values.len()).finish_non_exhaustive()
    }
}
