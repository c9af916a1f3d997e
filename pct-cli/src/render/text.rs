//! Small pieces of plain text.

use pct_core::output::printable;

/// A length of time in its largest unit or two, such as `3m07s`.
pub fn duration(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    match seconds {
        0 => format!("{milliseconds}ms"),
        1..60 => format!("{seconds}.{}s", milliseconds % 1000 / 100),
        60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        3600..86_400 => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
        _ => format!("{}d{:02}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}

/// A line with a name and a value. The values of several such lines are aligned.
pub fn field(name: &str, value: &str) -> String {
    format!("{:<14}{}\n", format!("{name}:"), printable(value))
}

/// `text` if it has at most `characters`, else that many of them and then `ellipsis`.
pub fn truncated(text: &str, characters: usize, ellipsis: &str) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}{ellipsis}", &text[..end]),
        None => text.to_owned(),
    }
}

/// Ends the last line of `text`, if it has one that is not ended.
pub fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}

/// The ports, between commas.
pub fn port_list(ports: &[u16]) -> String {
    ports.iter().map(u16::to_string).collect::<Vec<_>>().join(",")
}
