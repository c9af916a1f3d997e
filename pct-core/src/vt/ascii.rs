//! The control characters, under their names in ASCII.

/// Enquiry, to which some terminals send an answer.
pub const ENQ: u8 = 0x05;
/// Bell. It also ends an OSC string.
pub const BEL: u8 = 0x07;
/// Backspace, which moves the cursor left. It is also what Ctrl-H sends.
pub const BS: u8 = 0x08;
/// Vertical tab, which acts as a line feed.
pub const VT: u8 = 0x0b;
/// Form feed, which acts as a line feed.
pub const FF: u8 = 0x0c;
/// Shift out, which selects the character set G1.
pub const SO: u8 = 0x0e;
/// Shift in, which selects the character set G0.
pub const SI: u8 = 0x0f;
/// Cancel, which ends an unfinished sequence.
pub const CAN: u8 = 0x18;
/// Substitute, which acts as [`CAN`] does.
pub const SUB: u8 = 0x1a;
/// Escape, which starts each sequence. It is also what the Escape key sends.
pub const ESC: u8 = 0x1b;
/// Delete, which a terminal ignores in output. It is also what the Backspace key sends.
pub const DEL: u8 = 0x7f;
