//! The answers to what programs ask their terminal.

use super::emulator::Emulator;
use super::sequence::{ControlString, Csi, number, put};
use super::style::Color;

/// A VT220 with colour.
pub(super) const IDENTITY: &str = "\x1b[?62;22c";
/// The pixels of a cell, for programs that ask.
const CELL: (u32, u32) = (9, 18);

/// Whether a terminal might reply to this, or, for the window operations, move or resize itself.
pub(super) fn is_query(csi: Csi<'_>) -> bool {
    match (csi.private, csi.intermediates, csi.action) {
        // 22 and 23 push and pop the title.
        (None, b"", b't') => !matches!(csi.number(0), 22 | 23),
        (_, b"", b'c' | b'n' | b'x')
        | (Some(b'>'), b"", b'q')
        | (Some(b'?'), b"", b'u' | b'm' | b'g' | b'S')
        | (_, b"$", b'p' | b'u' | b'w')
        | (_, b"*", b'y')
        | (_, b"&", b'u')
        | (_, b"\"", b'v')
        | (_, b"'", b'|' | b'w' | b'z')
        | (_, b"#", b'R' | b'|') => true,
        _ => false,
    }
}

/// Whether a terminal might reply to this string.
pub(super) fn is_string_query(string: ControlString<'_>) -> bool {
    match string.kind {
        b']' => match number(string.body) {
            // Titles, directories, links and notifications hold free text.
            0..=2 | 7..=9 | 133 | 777 => false,
            21 | 22 | 99 => string.body.contains(&b'?'),
            1337 => string.arguments().any(|word| word.starts_with(b"Report") || word.starts_with(b"Request")),
            _ => string.arguments().any(|argument| argument.starts_with(b"?")),
        },
        b'P' => [b"$q", b"+q", b"+Q"].iter().any(|start| string.body.starts_with(*start)),
        // A kitty image with an id is acknowledged unless it asks for quiet.
        b'_' => string.body.strip_prefix(b"G").is_some_and(|body| {
            let keys = body.split(|&byte| byte == b';').next().unwrap_or_default();
            let has = |start: &[u8]| keys.split(|&byte| byte == b',').any(|key| key.starts_with(start));
            has(b"a=q") || ((has(b"i=") || has(b"I=")) && !has(b"q=2"))
        }),
        _ => false,
    }
}

impl Emulator {
    /// Like a real terminal, it says nothing about what it does not support; programs then go by the identity.
    pub fn answer(&self, csi: Csi<'_>, out: &mut String) {
        let (columns, rows) = (u32::from(self.size.columns()), u32::from(self.size.rows()));
        let cursor = self.cursor();
        let row = cursor.row.saturating_sub(if self.layout.origin { self.layout.top } else { 0 }) + 1;
        match (csi.private, csi.intermediates, csi.action, csi.number(0)) {
            (None, b"", b'c', 0) => out.push_str(IDENTITY),
            (Some(b'>'), b"", b'c', 0) => out.push_str("\x1b[>1;10;0c"),
            (Some(b'='), b"", b'c', 0) => out.push_str("\x1bP!|00000000\x1b\\"),
            (None, b"", b'n', 5) => out.push_str("\x1b[0n"),
            (None, b"", b'n', 6) => put!(out, "\x1b[{row};{}R", cursor.column + 1),
            (Some(b'?'), b"", b'n', 6) => put!(out, "\x1b[?{row};{};1R", cursor.column + 1),
            // The colour scheme is dark.
            (Some(b'?'), b"", b'n', 996) => out.push_str("\x1b[?997;1n"),
            (Some(b'>'), b"", b'q', 0) => put!(out, "\x1bP>|pct({})\x1b\\", env!("CARGO_PKG_VERSION")),
            (None, b"$", b'p', mode) => put!(out, "\x1b[{mode};{}$y", report(self.ansi_mode(mode))),
            (Some(b'?'), b"$", b'p', mode) => put!(out, "\x1b[?{mode};{}$y", report(self.private_mode(mode))),
            (None, b"", b't', 14) => put!(out, "\x1b[4;{};{}t", rows * CELL.1, columns * CELL.0),
            (None, b"", b't', 16) => put!(out, "\x1b[6;{};{}t", CELL.1, CELL.0),
            (None, b"", b't', asked @ (18 | 19)) => put!(out, "\x1b[{};{rows};{columns}t", asked - 10),
            _ => {}
        }
    }

    fn ansi_mode(&self, mode: u16) -> Option<bool> {
        match mode {
            4 => Some(self.layout.insert),
            20 => Some(self.layout.newline),
            _ => None,
        }
    }

    fn private_mode(&self, mode: u16) -> Option<bool> {
        match mode {
            6 => Some(self.layout.origin),
            7 => Some(self.layout.autowrap),
            47 | 1047 | 1049 => Some(self.alternate.is_some()),
            _ => self.switches.get(mode),
        }
    }

    pub fn answer_string(&self, string: ControlString<'_>, out: &mut String) {
        match (string.kind, string.body) {
            (b']', _) => answer_colors(string, out),
            (b'P', [b'+', b'q', names @ ..]) => {
                names.split(|&byte| byte == b';').for_each(|name| answer_capability(name, out));
            }
            (b'P', b"$qm") => {
                out.push_str("\x1bP1$r");
                self.pen.write_parameters(out);
                out.push_str("m\x1b\\");
            }
            (b'P', b"$qr") => put!(out, "\x1bP1$r{};{}r\x1b\\", self.layout.top + 1, self.layout.bottom + 1),
            (b'P', b"$q q") => put!(out, "\x1bP1$r{} q\x1b\\", self.switches.cursor_shape),
            (b'P', [b'$', b'q', ..]) => out.push_str("\x1bP0$r\x1b\\"),
            _ => {}
        }
    }
}

fn report(state: Option<bool>) -> u8 {
    match state {
        None => 0,
        Some(true) => 1,
        Some(false) => 2,
    }
}

fn answer_colors(string: ControlString<'_>, out: &mut String) {
    let mut answer = |name: std::fmt::Arguments<'_>, rgb: [u8; 3]| {
        let [red, green, blue] = rgb.map(|channel| u16::from(channel) * 0x101);
        put!(out, "\x1b]{name};rgb:{red:04x}/{green:04x}/{blue:04x}{}", string.terminator);
    };
    let mut arguments = string.arguments();
    match number(string.body) {
        4 => {
            while let (Some(index), Some(value)) = (arguments.next(), arguments.next()) {
                if let (Ok(index), b"?") = (u8::try_from(number(index)), value) {
                    answer(format_args!("4;{index}"), Color::Indexed(index).rgb());
                }
            }
        }
        // Foreground, background and cursor. Each further argument is about the next of them.
        first @ 10..=12 => {
            for (code, _) in (first..=12).zip(arguments).filter(|(_, value)| *value == b"?") {
                answer(format_args!("{code}"), if code == 11 { Color::BACKGROUND } else { Color::FOREGROUND });
            }
        }
        _ => {}
    }
}

/// XTGETTCAP. The reply is typed into the session, so only hexadecimal digits of the question are ever repeated.
fn answer_capability(name: &[u8], out: &mut String) {
    let hex = |text: &str| text.bytes().map(|byte| format!("{byte:02X}")).collect::<String>();
    let name = std::str::from_utf8(name).ok().filter(|name| name.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let name = name.unwrap_or_default();
    let known = [("TN", super::TERM), ("name", super::TERM), ("Co", "256"), ("colors", "256"), ("RGB", "8/8/8")];
    match known.iter().find(|(known, _)| hex(known).eq_ignore_ascii_case(name)) {
        Some((_, value)) => put!(out, "\x1bP1+r{name}={}\x1b\\", hex(value)),
        None => put!(out, "\x1bP0+r{name}\x1b\\"),
    }
}
