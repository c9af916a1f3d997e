//! Whether a person has left something on the shell's command line.

use crate::keys::{BS, CTRL_L, CTRL_U, DEL, FOCUS_REPORTS};

/// A guess from the keys pressed since the prompt. It errs towards "not empty", since a program's command is
/// started by pressing Enter on that line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Line {
    /// Only characters were typed and erased, and this many remain.
    Holds(usize),
    /// Another key was pressed: completion, history or Enter. Only a new prompt clears this.
    Unknown,
}

impl Line {
    pub(super) const EMPTY: Self = Self::Holds(0);

    pub(super) fn press(&mut self, keys: &[u8]) {
        if FOCUS_REPORTS.contains(&keys) {
            return;
        }
        for &byte in keys {
            let Self::Holds(count) = *self else { return };
            *self = match byte {
                BS | DEL => Self::Holds(count.saturating_sub(1)),
                CTRL_U => Self::EMPTY,
                CTRL_L => continue,
                _ if byte.is_ascii_control() => Self::Unknown,
                // Each byte counts, since a shell in the C locale erases one at a time.
                _ => Self::Holds(count + 1),
            };
        }
    }
}
