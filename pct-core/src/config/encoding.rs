//! The encodings that editors save a file in. An edited file goes back in the one that it came in.

use super::BadConfig;

const BOM: char = '\u{feff}';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8 {
        bom: bool,
    },
    Utf16 {
        bom: bool,
        order: ByteOrder,
    },
    /// Some code page, held as one character a byte. Only its ASCII can be trusted.
    Legacy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ByteOrder {
    Little,
    Big,
}

pub(super) fn decode(content: &[u8]) -> Result<(String, Encoding), BadConfig> {
    let (text, encoding) = match content {
        [0xff, 0xfe, rest @ ..] => utf16(rest, true, ByteOrder::Little)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, true, ByteOrder::Big)?,
        // Without a byte order mark, UTF-16 is known by the zero byte in its first character.
        [1..=255, 0, ..] => utf16(content, false, ByteOrder::Little)?,
        [0, 1..=255, ..] => utf16(content, false, ByteOrder::Big)?,
        _ => match str::from_utf8(content) {
            Ok(text) => (text.trim_start_matches(BOM).into(), Encoding::Utf8 { bom: text.starts_with(BOM) }),
            Err(_) => (content.iter().copied().map(char::from).collect(), Encoding::Legacy),
        },
    };
    // The YAML scanner takes a NUL for the end of the file, which would drop the blocks after it.
    match text.find('\0') {
        Some(at) => Err(not_text(text[..at].matches('\n').count() + 1)),
        None => Ok((text, encoding)),
    }
}

fn utf16(content: &[u8], bom: bool, order: ByteOrder) -> Result<(String, Encoding), BadConfig> {
    let (pairs, odd) = content.as_chunks();
    let to_unit = match order {
        ByteOrder::Little => u16::from_le_bytes,
        ByteOrder::Big => u16::from_be_bytes,
    };
    let units: Vec<u16> = pairs.iter().copied().map(to_unit).collect();
    match String::from_utf16(&units) {
        Ok(text) if odd.is_empty() => Ok((text, Encoding::Utf16 { bom, order })),
        _ => Err(not_text(1)),
    }
}

fn not_text(line: usize) -> BadConfig {
    BadConfig::new(line, "this is not UTF-8 or UTF-16 text; save the file as UTF-8")
}

pub(super) fn encode(text: &str, encoding: Encoding) -> Vec<u8> {
    let marked = |bom: bool| if bom { format!("{BOM}{text}") } else { text.into() };
    match encoding {
        Encoding::Utf8 { bom } => marked(bom).into_bytes(),
        Encoding::Utf16 { bom, order } => {
            let to_bytes = match order {
                ByteOrder::Little => u16::to_le_bytes,
                ByteOrder::Big => u16::to_be_bytes,
            };
            marked(bom).encode_utf16().flat_map(to_bytes).collect()
        }
        Encoding::Legacy => text.chars().map(|c| u8::try_from(c).unwrap_or(b'?')).collect(),
    }
}
