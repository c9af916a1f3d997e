//! Characters in a stream of bytes that may be split anywhere and need not be valid UTF-8.

use unicode_width::UnicodeWidthChar;

/// The first byte of U+0080 to U+00BF. The first half of them are the C1 controls, such as CSI and OSC.
pub const C1_LEAD: u8 = 0xc2;

pub fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// How many bytes at the end are the valid start of a longer character.
pub fn unfinished_len(bytes: &[u8]) -> usize {
    let end = &bytes[bytes.len().saturating_sub(3)..];
    let Some(start) = end.iter().rposition(|&byte| !is_continuation(byte)) else { return 0 };
    match str::from_utf8(&end[start..]) {
        Err(error) if error.error_len().is_none() => end.len() - start,
        _ => 0,
    }
}

/// Visits each character, with U+FFFD for what is not UTF-8.
#[inline]
pub fn each_character(mut text: &[u8], mut visit: impl FnMut(char)) {
    loop {
        // ASCII, and three-byte characters whose every form is valid (CJK, boxes, blocks), need no general decoder.
        let (character, length) = match *text {
            [] => return,
            [byte @ ..0x80, ..] => (char::from(byte), 1),
            [lead @ 0xe1..=0xec, middle @ 0x80..=0xbf, last @ 0x80..=0xbf, ..] => {
                let code = u32::from(lead & 0x0f) << 12 | u32::from(middle & 0x3f) << 6 | u32::from(last & 0x3f);
                (char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER), 3)
            }
            _ => first_character(text),
        };
        visit(character);
        text = &text[length..];
    }
}

/// The first character and its length in bytes.
fn first_character(text: &[u8]) -> (char, usize) {
    let longest_character = &text[..text.len().min(4)];
    let Some(chunk) = longest_character.utf8_chunks().next() else { return (char::REPLACEMENT_CHARACTER, 1) };
    match chunk.valid().chars().next() {
        Some(character) => (character, character.len_utf8()),
        None => (char::REPLACEMENT_CHARACTER, chunk.invalid().len()),
    }
}

/// The cells that a character takes, whatever its neighbours are, as `wcwidth` has it.
#[inline]
pub fn width(character: char) -> u16 {
    // Letters, progress bars, kana, ideographs and hangul need no table.
    match character {
        ' '..='~' | '\u{2500}'..='\u{259f}' => 1,
        '\u{3041}'..='\u{3096}' | '\u{30a1}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' => 2,
        _ => character.width().unwrap_or(0).min(2) as u16,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcuts_agree_with_the_widths_that_vt100_uses() {
        for character in '\0'..='\u{ffff}' {
            assert_eq!(usize::from(width(character)), character.width().unwrap_or(0).min(2), "{character:?}");
        }
    }

    #[test]
    fn decoding_agrees_with_the_standard_library() {
        const BYTES: [u8; 10] = [b'a', 0x80, 0x9f, 0xbf, 0xc2, 0xe0, 0xe4, 0xed, 0xf0, 0xff];
        for number in 0..100_000 {
            let text = [1, 10, 100, 1000, 10_000].map(|place| BYTES[number / place % 10]);
            let mut decoded = String::new();
            each_character(&text, |character| decoded.push(character));
            assert_eq!(decoded, String::from_utf8_lossy(&text));
        }
    }
}
