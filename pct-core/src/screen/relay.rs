//! The filter between a session's output and a person's terminal.

use super::queries;
use super::scanner::{CAN, Scanner, Token};
use super::sequence::{ControlString, Csi, number};

const ENQUIRY: u8 = 0x05;
/// In UTF-8, U+0080 to U+009F start with this byte, and some terminals take them for CSI, OSC and the like.
const C1_LEAD: u8 = 0xc2;
/// The OSC number of pct's own marks.
const MARK: u16 = 6973;
/// Modes in which a terminal sends reports of its own accord, or encodes keys so that the detach key is not seen.
const WITHHELD_MODES: [u16; 3] = [2031, 2048, 9001];

macro_rules! normal_modes {
    () => {
        concat!(
            // Leaving origin mode and the scroll region moves the cursor.
            "\x1b7\x1b[?6l\x1b[r\x1b8\x1b[0m\x1b(B\x1b)B\x0f\x1b[?7h\x1b[4l\x1b[20l\x1b[?5l\x1b[?1l\x1b>",
            "\x1b[?9l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1005l\x1b[?1006l\x1b[?1015l\x1b[?1016l",
            "\x1b[?2004l\x1b[?2026l\x1b[0 q\x1b[?25h",
        )
    };
}

/// Puts a terminal in any state back to normal, for when no [`Relay`] is at hand.
///
/// It saves the cursor first, so that leaving an alternate screen that was never entered moves nothing.
pub const RESTORE: &[u8] = concat!("\x18\x1b7\x1b[?1049l", normal_modes!()).as_bytes();

/// Passes a session's output on to a real terminal, less what would make that terminal answer and less pct's marks.
///
/// The session's [`Screen`](super::Screen) has answered each query already. Feed repaints through the relay too, so
/// that it knows what to undo.
#[derive(Debug, Default)]
pub struct Relay {
    scanner: Scanner,
    terminal: Terminal,
}

/// What has been done to the person's terminal.
#[derive(Debug, Default)]
struct Terminal {
    /// The mode that turned the alternate screen on.
    alternate: Option<u16>,
    in_long_string: bool,
    holds_c1_lead: bool,
    recolored: bool,
    linked: bool,
    tabs_changed: bool,
}

impl Relay {
    /// The same as [`RESTORE`].
    pub const RESTORE: &[u8] = RESTORE;

    /// Appends what the terminal should get. An unfinished sequence waits for the next call.
    pub fn feed(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        self.scanner.scan(bytes, |token| self.terminal.pass(token, out));
    }

    /// The bytes that put the terminal back to normal and leave its cursor where it is.
    pub fn restore(&self) -> Vec<u8> {
        let Terminal { alternate, in_long_string, recolored, linked, tabs_changed, .. } = self.terminal;
        let leave = alternate.map(|mode| format!("\x1b[?{mode}l")).unwrap_or_default();
        let steps = [
            (in_long_string, "\x18"),
            (true, &leave),
            (true, normal_modes!()),
            (recolored, "\x1b]104\x07\x1b]110\x07\x1b]111\x07\x1b]112\x07"),
            (linked, "\x1b]8;;\x07"),
            (tabs_changed, "\x1b[?5W"),
        ];
        steps.into_iter().filter(|(needed, _)| *needed).flat_map(|(_, sequence)| sequence.bytes()).collect()
    }
}

impl Terminal {
    fn pass(&mut self, token: Token<'_>, out: &mut Vec<u8>) {
        match token {
            Token::Plain(bytes) => self.plain(bytes, out),
            Token::Shift(shifted) => out.push(if shifted { 0x0e } else { 0x0f }),
            Token::Escape(raw) => {
                match &raw[1..] {
                    // Z asks for the identity; a lone terminator ends nothing.
                    b"Z" | b"\\" => return,
                    b"c" => self.alternate = None,
                    b"H" => self.tabs_changed = true,
                    _ => {}
                }
                out.extend_from_slice(raw);
            }
            Token::Csi(raw) => self.csi(raw, out),
            Token::String(raw) => {
                if self.admits(ControlString::parse(raw)) {
                    out.extend_from_slice(raw);
                }
            }
            Token::LongStart(raw) => {
                // A question could still follow in a list of colours; clipboards and images hold none.
                let string = ControlString::parse(raw);
                let is_data = string.kind != b']' || matches!(number(string.body), 8 | 52 | 1337);
                self.in_long_string = is_data && self.admits(string);
                self.pass(Token::LongPart(raw), out);
            }
            Token::LongPart(bytes) | Token::LongEnd(bytes) => {
                if self.in_long_string {
                    out.extend_from_slice(bytes);
                }
                self.in_long_string &= matches!(token, Token::LongPart(_));
            }
        }
    }

    /// CAN is never needed, as the terminal is given only whole sequences.
    fn plain(&mut self, mut bytes: &[u8], out: &mut Vec<u8>) {
        while let Some(&first) = bytes.first() {
            if std::mem::take(&mut self.holds_c1_lead) {
                match first {
                    0xa0..=0xbf => out.extend_from_slice(&[C1_LEAD, first]),
                    0x80..=0x9f => {}
                    _ => {
                        out.extend_from_slice("\u{fffd}".as_bytes());
                        continue;
                    }
                }
                bytes = &bytes[1..];
            }
            let Some(at) = memchr::memchr3(ENQUIRY, CAN, C1_LEAD, bytes) else { break };
            out.extend_from_slice(&bytes[..at]);
            self.holds_c1_lead = bytes[at] == C1_LEAD;
            bytes = &bytes[at + 1..];
        }
        out.extend_from_slice(bytes);
    }

    fn csi(&mut self, raw: &[u8], out: &mut Vec<u8>) {
        let Some(csi) = Csi::parse(raw).filter(|&csi| !queries::is_query(csi)) else { return };
        match (csi.private, csi.intermediates, csi.action) {
            // The kitty keyboard protocol and modifyOtherKeys would hide the detach key.
            (Some(b'<' | b'=' | b'>'), b"", b'u') | (Some(b'>'), b"", b'm') => return,
            (Some(b'?'), b"", b'h' | b'l') => {
                if let Some(mode) = csi.numbers().find(|mode| matches!(mode, 47 | 1047 | 1049)) {
                    self.alternate = (csi.action == b'h').then(|| self.alternate.unwrap_or(mode));
                }
                if csi.numbers().any(|mode| WITHHELD_MODES.contains(&mode)) {
                    for mode in csi.numbers().filter(|mode| !WITHHELD_MODES.contains(mode)) {
                        out.extend(format!("\x1b[?{mode}{}", char::from(csi.action)).bytes());
                    }
                    return;
                }
            }
            (None, b"", b'g') => self.tabs_changed = true,
            _ => {}
        }
        out.extend_from_slice(raw);
    }

    fn admits(&mut self, string: ControlString<'_>) -> bool {
        if queries::is_string_query(string) {
            return false;
        }
        match (string.kind, number(string.body)) {
            (b']', MARK) => return false,
            (b']', 4 | 10..=12) => self.recolored = true,
            (b']', 8) => self.linked = string.arguments().nth(1).is_some_and(|address| !address.is_empty()),
            _ => {}
        }
        true
    }
}
