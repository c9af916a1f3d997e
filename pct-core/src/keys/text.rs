//! Typing and pasting text.

use super::{PASTE_END, PASTE_START};
use crate::screen::Modes;

/// The bytes that type `text`, and then Enter if `enter` is set. Line ends become carriage returns, as Enter sends.
///
/// Where the program has asked for bracketed paste, text with line ends or tabs goes as one paste, so that it is
/// neither run line by line, nor indented, nor completed. A single line goes as keys, so that `:wq` works in vim.
pub fn encode_text(text: &str, enter: bool, modes: Modes) -> Vec<u8> {
    let typed = text.replace("\r\n", "\r").replace('\n', "\r");
    let mut bytes = Vec::with_capacity(typed.len() + PASTE_START.len() + PASTE_END.len() + 1);
    if modes.bracketed_paste && typed.contains(['\r', '\t']) {
        bytes.extend_from_slice(PASTE_START);
        for byte in typed.bytes() {
            bytes.push(byte);
            // Checked on what has been written, so that removing one marker cannot join the halves of another.
            if bytes.ends_with(PASTE_END) {
                bytes.truncate(bytes.len() - PASTE_END.len());
            }
        }
        bytes.extend_from_slice(PASTE_END);
    } else {
        bytes.extend_from_slice(typed.as_bytes());
    }
    if enter {
        bytes.push(b'\r');
    }
    bytes
}
