//! The keys and markers that have a meaning to pct itself.

/// Ctrl-C, which interrupts the foreground job.
pub const CTRL_C: u8 = with_control(b'C');
/// Ctrl-D, which ends the input.
pub const CTRL_D: u8 = with_control(b'D');
/// Ctrl-L, which makes a line editor redraw the screen.
pub const CTRL_L: u8 = with_control(b'L');
/// Ctrl-U, which erases the line that is being typed.
pub const CTRL_U: u8 = with_control(b'U');
/// Ctrl-Z, which suspends the foreground job.
pub const CTRL_Z: u8 = with_control(b'Z');
/// Ctrl-\, which makes the foreground job quit.
pub const CTRL_BACKSLASH: u8 = with_control(b'\\');

/// What a terminal sends before pasted text, in bracketed paste mode.
pub const PASTE_START: &[u8] = b"\x1b[200~";
/// What a terminal sends after pasted text, in bracketed paste mode.
pub const PASTE_END: &[u8] = b"\x1b[201~";
/// What a terminal sends when its window gains and loses the focus. Nobody has pressed a key.
pub const FOCUS_REPORTS: [&[u8]; 2] = [b"\x1b[I", b"\x1b[O"];

/// The byte that a letter, or a sign from `@` to `_`, sends with Ctrl held.
pub(super) const fn with_control(key: u8) -> u8 {
    key & 0x1f
}
