//! The control characters, under their names in ASCII.

/// Bell. It also ends an OSC string.
pub const BEL: u8 = 0x07;
/// Backspace, which moves the cursor left. It is also what Ctrl-H sends.
pub const BS: u8 = 0x08;
/// Escape, which starts each sequence. It is also what the Escape key sends.
pub const ESC: u8 = 0x1b;
/// Delete, which a terminal ignores in output. It is also what the Backspace key sends.
pub const DEL: u8 = 0x7f;
