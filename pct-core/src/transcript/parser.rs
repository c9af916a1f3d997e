//! Splits text into printable runs, controls and escape sequences. It stores nothing that can grow.

use super::window::{Move, Window};

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;
const DEL: u8 = 0x7f;
/// The first byte of U+0080 to U+00BF, which include the C1 controls.
const C1_LEAD: u8 = 0xc2;

/// A control string that is longer is taken to be unterminated, and what follows it is text.
const MAX_STRING: usize = 4 << 20;
const MAX_PARAMETERS: usize = 8;

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Ground,
    Escape,
    /// After `ESC` and this intermediate byte.
    Intermediate(u8),
    Csi(Csi),
    String(ControlString),
    /// All of a boundary but its last byte.
    BoundaryEnd,
}

#[derive(Clone, Copy, Default)]
struct Csi {
    parameters: [u16; MAX_PARAMETERS],
    index: usize,
    /// It has a `?`.
    private: bool,
    /// It has another marker or an intermediate byte. No such sequence changes text.
    foreign: bool,
}

/// An OSC, DCS, APC, PM or SOS string.
#[derive(Clone, Copy)]
struct ControlString {
    introducer: u8,
    head: [u8; 12],
    len: usize,
}

impl ControlString {
    fn extend(&mut self, bytes: &[u8]) {
        self.head.iter_mut().skip(self.len).zip(bytes).for_each(|(slot, byte)| *slot = *byte);
        self.len += bytes.len();
    }

    fn head(&self) -> &[u8] {
        &self.head[..self.len.min(self.head.len())]
    }

    fn is_boundary(&self) -> bool {
        self.introducer == b']' && self.head() == b"6973;cut"
    }

    /// Clipboard contents and images come in many lines. In any other string a line end means a lost terminator.
    fn spans_lines(&self) -> bool {
        match self.introducer {
            b']' => self.head().starts_with(b"52;") || self.head().starts_with(b"1337;"),
            b'P' => self.head().iter().find(|byte| !matches!(byte, b'0'..=b'9' | b';')) == Some(&b'q'),
            _ => false,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Parser {
    state: State,
}

impl Parser {
    /// Applies `text`, which starts at `offset` in the stream, to `window`.
    pub fn feed(&mut self, text: &str, offset: u64, window: &mut Window) {
        let mut at = 0;
        while at < text.len() {
            at = match self.state {
                State::Ground => self.ground(text, at, offset, window),
                State::String(string) => self.string(string, text, at),
                _ => self.sequence(text.as_bytes(), at, offset, window),
            };
        }
    }

    /// The hot loop: text, line ends and colours never leave it.
    fn ground(&mut self, text: &str, mut at: usize, offset: u64, window: &mut Window) -> usize {
        let bytes = text.as_bytes();
        loop {
            let end = printable_end(bytes, at);
            if end > at {
                window.print(&text[at..end]);
            }
            at = end + 1;
            match bytes[end..] {
                [] => return end,
                [b'\r', b'\n', ..] => {
                    at += 1;
                    window.carriage_return();
                    window.line_feed(offset + at as u64);
                }
                [ESC, ref rest @ ..] => match colour_len(rest) {
                    Some(len) => at += len,
                    None => {
                        self.state = State::Escape;
                        return at;
                    }
                },
                [C1_LEAD, second, ..] => {
                    at += 1;
                    if second >= 0xa0 {
                        window.print(&text[end..at]);
                    }
                }
                [byte, ..] => control(byte, offset + at as u64, window),
            }
        }
    }

    fn string(&mut self, mut string: ControlString, text: &str, at: usize) -> usize {
        let rest = &text.as_bytes()[at..text.ceil_char_boundary(at + MAX_STRING - string.len)];
        let len = rest.iter().position(|&byte| byte < b' ').unwrap_or(rest.len());
        string.extend(&rest[..len]);
        let (state, used) = match rest.get(len) {
            None => (State::String(string), 0),
            Some(&ESC) if string.is_boundary() => (State::BoundaryEnd, 1),
            Some(&ESC) => (State::Escape, 1),
            Some(&(BEL | CAN | SUB)) => (State::Ground, 1),
            Some(b'\n') if !string.spans_lines() => (State::Ground, 0),
            Some(&byte) => {
                string.extend(&[byte]);
                (State::String(string), 1)
            }
        };
        self.state = if string.len >= MAX_STRING { State::Ground } else { state };
        at + len + used
    }

    /// Reads on in an escape sequence. A byte that cannot be part of one abandons it and is read again as text.
    fn sequence(&mut self, bytes: &[u8], mut at: usize, offset: u64, window: &mut Window) -> usize {
        while let Some(&byte) = bytes.get(at) {
            if matches!(byte, b'\n' | 0x0b | 0x0c | CAN | SUB | ESC | 0x80..) {
                self.state = State::Ground;
                break;
            }
            at += 1;
            match (&mut self.state, byte) {
                (_, ..b' ' | DEL) => control(byte, offset + at as u64, window),
                (State::Csi(csi), b'0'..=b'9') => {
                    if let Some(parameter) = csi.parameters.get_mut(csi.index) {
                        *parameter = parameter.saturating_mul(10).saturating_add(u16::from(byte - b'0'));
                    }
                }
                (State::Csi(csi), b';') => csi.index = (csi.index + 1).min(MAX_PARAMETERS),
                (State::Csi(csi), b'?') => csi.private = true,
                (State::Csi(csi), ..b'@') => csi.foreign = true,
                (State::Escape, b'[') => self.state = State::Csi(Csi::default()),
                (State::Escape, b']' | b'P' | b'X' | b'^' | b'_') => {
                    self.state = State::String(ControlString { introducer: byte, head: [0; 12], len: 0 });
                    break;
                }
                (State::Escape, ..b'0') => self.state = State::Intermediate(byte),
                (State::Intermediate(_), ..b'0') => {}
                (state, _) => {
                    match state {
                        State::Csi(csi) => control_sequence(csi, byte, window),
                        State::Intermediate(b'(') => window.set_line_drawing(byte == b'0'),
                        State::BoundaryEnd if byte == b'\\' => window.cut(offset + at as u64),
                        State::Escape => escape(byte, offset + at as u64, window),
                        _ => {}
                    }
                    self.state = State::Ground;
                    break;
                }
            }
        }
        at
    }
}

/// `after` is the offset of the next byte.
fn control(byte: u8, after: u64, window: &mut Window) {
    match byte {
        0x08 => window.backspace(),
        b'\t' => window.tab(),
        b'\n' | 0x0b | 0x0c => window.line_feed(after),
        b'\r' => window.carriage_return(),
        _ => {}
    }
}

fn escape(byte: u8, after: u64, window: &mut Window) {
    match byte {
        b'7' => window.on_screen(|grid, _| grid.save_cursor()),
        b'8' => window.on_screen(|grid, _| grid.restore_cursor()),
        b'D' => window.on_screen(|grid, lines| grid.index(lines)),
        b'E' => {
            window.carriage_return();
            window.line_feed(after);
        }
        b'M' => window.on_screen(|grid, _| grid.reverse_index()),
        b'c' => window.reset(),
        _ => {}
    }
}

fn control_sequence(csi: &Csi, action: u8, window: &mut Window) {
    if csi.foreign {
        return;
    }
    if let b'h' | b'l' = action {
        let on = action == b'h';
        for &mode in csi.parameters.iter().take(csi.index + 1) {
            match (csi.private, mode) {
                (false, 4) => window.set_insert(on),
                (true, 7) => window.set_autowrap(on),
                (true, 47 | 1047 | 1049) => window.set_alternate(on),
                _ => {}
            }
        }
        return;
    }
    let [first, second, ..] = csi.parameters.map(usize::from);
    let count = first.max(1);
    match action {
        b'J' => window.erase_display(first),
        b'K' => window.erase_line(first),
        _ if csi.private => {}
        b'@' => window.on_row(|grid| grid.insert_cells(count)),
        b'A' => window.on_screen(|grid, _| grid.up(count)),
        b'B' | b'e' => window.on_screen(|grid, _| grid.down(count)),
        b'C' | b'a' => window.move_in_row(Move::Right(count)),
        b'D' => window.move_in_row(Move::Left(count)),
        b'E' | b'F' => {
            window.on_screen(|grid, _| if action == b'E' { grid.down(count) } else { grid.up(count) });
            window.carriage_return();
        }
        b'G' | b'`' => window.move_in_row(Move::To(count - 1)),
        b'H' | b'f' => {
            window.on_screen(|grid, _| grid.go_to_row(count - 1));
            window.move_in_row(Move::To(second.max(1) - 1));
        }
        b'I' => window.move_in_row(Move::TabsRight(count)),
        b'L' => window.on_screen(|grid, _| grid.insert_rows(count)),
        b'M' => window.on_screen(|grid, _| grid.delete_rows(count)),
        b'P' => window.on_row(|grid| grid.delete_cells(count)),
        b'S' => window.on_screen(|grid, lines| grid.scroll_up(count, lines)),
        b'T' => window.on_screen(|grid, _| grid.scroll_down(count)),
        b'X' => window.on_row(|grid| grid.erase_cells(count)),
        b'Z' => window.move_in_row(Move::TabsLeft(count)),
        b'b' => window.repeat(count),
        b'd' => window.on_screen(|grid, _| grid.go_to_row(count - 1)),
        b'r' => window.on_screen(|grid, _| grid.set_region(count - 1, second.checked_sub(1))),
        b's' => window.on_screen(|grid, _| grid.save_cursor()),
        b'u' => window.on_screen(|grid, _| grid.restore_cursor()),
        _ => {}
    }
}

/// The length of the colour sequence that `after_escape` starts with, if all of one is there.
#[inline]
fn colour_len(after_escape: &[u8]) -> Option<usize> {
    let parameters = after_escape.strip_prefix(b"[")?;
    let len = parameters.iter().position(|byte| !matches!(byte, b'0'..=b';'))?;
    (parameters[len] == b'm').then_some(len + 2)
}

/// The first place from `at` on that may hold a control character. Looks at eight bytes at a time.
#[inline]
fn printable_end(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    // Sets the top bit of the first byte that is under `limit`, and of none before it.
    let under = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| under(word ^ (ONES * u64::from(byte)), 1);
    while let Some(word) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(*word);
        let found = (under(word, b' ') | equal(word, DEL) | equal(word, C1_LEAD)) & (ONES << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + bytes[at..].iter().take_while(|byte| !matches!(**byte, ..b' ' | DEL | C1_LEAD)).count()
}
