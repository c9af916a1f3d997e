//! The modes that change no cell, so that setting one never has to wait for the backlog.

use super::sequence::{Csi, put};

/// What a program has asked of its terminal, as far as that matters to someone who types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Modes {
    /// Arrow keys, Home and End start with `ESC O`.
    pub application_cursor: bool,
    /// The keypad sends escape sequences.
    pub application_keypad: bool,
    /// Pasted text is to come between markers.
    pub bracketed_paste: bool,
    /// A full-screen program is showing.
    pub alternate_screen: bool,
    /// The cursor is not shown.
    pub cursor_hidden: bool,
}

pub(super) const APPLICATION_CURSOR: u16 = 1;
pub(super) const CURSOR_VISIBLE: u16 = 25;
pub(super) const APPLICATION_KEYPAD: u16 = 66;
pub(super) const BRACKETED_PASTE: u16 = 2004;
const SYNCHRONIZED_OUTPUT: u16 = 2026;

/// Which events the mouse reports: one of these at most.
const MOUSE_EVENTS: [u16; 4] = [9, 1000, 1002, 1003];

/// DEC private modes. 5 is reverse video, 1004 focus reports, and 1005 to 1016 say how the mouse reports.
const KNOWN: [u16; 15] = [
    APPLICATION_CURSOR,
    5,
    9,
    CURSOR_VISIBLE,
    APPLICATION_KEYPAD,
    1000,
    1002,
    1003,
    1004,
    1005,
    1015,
    1006,
    1016,
    BRACKETED_PASTE,
    SYNCHRONIZED_OUTPUT,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Switches {
    on: [bool; KNOWN.len()],
    /// The parameter of DECSCUSR.
    pub cursor_shape: u16,
}

impl Default for Switches {
    fn default() -> Self {
        Self { on: KNOWN.map(|mode| mode == CURSOR_VISIBLE), cursor_shape: 0 }
    }
}

impl Switches {
    pub fn get(&self, mode: u16) -> Option<bool> {
        KNOWN.iter().position(|&known| known == mode).map(|index| self.on[index])
    }

    pub fn is_on(&self, mode: u16) -> bool {
        self.get(mode) == Some(true)
    }

    pub fn set(&mut self, mode: u16, on: bool) {
        for (known, state) in KNOWN.iter().zip(&mut self.on) {
            if *known == mode {
                *state = on;
            } else if MOUSE_EVENTS.contains(&mode) && MOUSE_EVENTS.contains(known) {
                *state = false;
            }
        }
    }

    /// Obeys `csi` if switches are all that it touches, and says whether it did.
    pub fn apply(&mut self, csi: Csi<'_>) -> bool {
        match (csi.private, csi.intermediates, csi.action) {
            (None, b" ", b'q') if csi.number(0) <= 6 => self.cursor_shape = csi.number(0),
            (Some(b'?'), b"", b'h' | b'l') if csi.numbers().all(|mode| KNOWN.contains(&mode)) => {
                csi.numbers().for_each(|mode| self.set(mode, csi.action == b'h'));
            }
            _ => return false,
        }
        true
    }

    /// Brings a terminal in any state to this one.
    pub fn write_all(mut self, out: &mut String) {
        // The frame that it holds back is the one that has just been painted.
        self.set(SYNCHRONIZED_OUTPUT, false);
        self.write_changes(&Self { on: self.on.map(|on| !on), cursor_shape: u16::MAX }, out);
    }

    /// Brings a terminal from `old` to this state.
    pub fn write_changes(&self, old: &Self, out: &mut String) {
        // Off before on: turning any mouse mode off turns them all off.
        for wanted in [false, true] {
            for (index, mode) in KNOWN.into_iter().enumerate() {
                if self.on[index] == wanted && old.on[index] != wanted {
                    match mode {
                        APPLICATION_KEYPAD => out.push_str(if wanted { "\x1b=" } else { "\x1b>" }),
                        _ => put!(out, "\x1b[?{mode}{}", if wanted { 'h' } else { 'l' }),
                    }
                }
            }
        }
        if self.cursor_shape != old.cursor_shape {
            put!(out, "\x1b[{} q", self.cursor_shape);
        }
    }
}
