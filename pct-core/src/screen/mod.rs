//! The terminal inside a session: what it shows, what it answers, and how to show it elsewhere.
//!
//! ```
//! use pct_core::Size;
//! use pct_core::screen::Screen;
//!
//! let mut screen = Screen::new(Size::new(80, 24));
//! let mut replies = Vec::new();
//! screen.feed(b"\x1b[1mProject name\x1b[m \x1b[6n", &mut replies);
//! assert_eq!(replies, b"\x1b[1;14R");
//! assert_eq!(screen.cursor_line(), "Project name ");
//! assert_eq!(screen.snapshot().text(), "Project name\n");
//! ```

mod backlog;
mod charset;
mod control;
mod emulator;
mod grid;
mod lens;
mod mask;
mod plain;
mod queries;
mod redraws;
mod relay;
mod repaint;
mod resize;
mod scanner;
mod sequence;
mod snapshot;
mod style;
mod svg;
mod switches;

use std::fmt;

pub use lens::Lens;
pub use relay::{RESTORE, Relay};
pub use snapshot::{Cursor, Glyph, Row, Snapshot, Span};
pub use style::{Color, Style};
pub use switches::Modes;

use crate::Size;
use backlog::Backlog;
use emulator::Emulator;
use grid::History;
use scanner::{Scanner, Token};
use sequence::{ControlString, Csi};

/// The value of `TERM` that describes a [`Screen`].
pub const TERM: &str = "xterm-256color";

/// The most that one call of [`Screen::feed`] adds to its replies, in bytes.
pub const MAX_REPLIES: usize = 16 << 10;

/// The most rows that [`scrollback`] gives.
pub const MAX_SCROLLBACK: usize = 1_000_000;

/// The backlog overshoots its limit by this much at most.
const SLICE: usize = 32 << 10;

/// A terminal emulator that draws only when it has to.
///
/// Plain output waits in a bounded backlog, and what would have scrolled away or been painted over by the time
/// someone looks is never drawn. The result is the same as if every byte had been.
pub struct Screen {
    scanner: Scanner,
    backlog: Backlog,
    emulator: Emulator,
}

impl Screen {
    /// A blank screen.
    pub fn new(size: Size) -> Self {
        Self::with_history(size, 0)
    }

    fn with_history(size: Size, limit: usize) -> Self {
        let emulator = Emulator::new(size, History { limit, ..History::default() });
        Self { scanner: Scanner::default(), backlog: Backlog::default(), emulator }
    }

    /// Takes a program's output, split anywhere, and appends the answers to its queries to `replies`.
    ///
    /// Answers beyond [`MAX_REPLIES`] are dropped whole.
    pub fn feed(&mut self, bytes: &[u8], replies: &mut Vec<u8>) {
        let Self { scanner, backlog, emulator } = self;
        let mut answers = Answers { text: String::new(), full: false };
        for slice in bytes.chunks(SLICE) {
            scanner.scan(slice, |token| take(token, backlog, emulator, &mut answers));
        }
        replies.extend_from_slice(answers.text.as_bytes());
    }

    /// Changes the size. Lines on the main screen are wrapped afresh, and the scroll region is reset.
    pub fn resize(&mut self, size: Size) {
        if size != self.size() {
            self.current().resize(size);
        }
    }

    /// The size.
    pub fn size(&self) -> Size {
        self.emulator.size
    }

    /// The modes as of the last byte fed.
    pub fn modes(&self) -> Modes {
        let switches = &self.emulator.switches;
        Modes {
            application_cursor: switches.is_on(switches::APPLICATION_CURSOR),
            application_keypad: switches.is_on(switches::APPLICATION_KEYPAD),
            bracketed_paste: switches.is_on(switches::BRACKETED_PASTE),
            alternate_screen: self.emulator.alternate.is_some(),
            cursor_hidden: !switches.is_on(switches::CURSOR_VISIBLE),
        }
    }

    /// The cursor's line up to the cursor, with wrapped rows joined and trailing spaces kept.
    pub fn cursor_line(&mut self) -> String {
        let grid = self.current().grid();
        let cursor = grid.cursor();
        let above: Vec<Row> = (0..cursor.row).rev().map(|row| grid.row(row)).take_while(|row| row.wrapped).collect();
        let mut line: String = above.iter().rev().map(Row::text).collect();
        let (mut row, column) = (grid.row(cursor.row), usize::from(cursor.column));
        row.pad_to(column);
        line.extend(row.glyphs().take_while(|glyph| glyph.column < column).map(|glyph| glyph.text));
        line
    }

    /// What the screen shows now.
    pub fn snapshot(&mut self) -> Snapshot {
        let emulator = self.current();
        let position = emulator.cursor();
        let visible = emulator.switches.is_on(switches::CURSOR_VISIBLE);
        Snapshot {
            size: emulator.size,
            cursor: Cursor { row: usize::from(position.row), column: usize::from(position.column), visible },
            alternate: emulator.alternate.is_some(),
            rows: emulator.grid().rows(),
            history_rows: 0,
        }
    }

    /// The bytes that make a terminal in any state show this screen, with its modes, and leave its scrollback alone.
    ///
    /// They end with whatever sequence or character is half fed, so the output that comes next can simply follow.
    pub fn repaint(&mut self) -> Vec<u8> {
        let mut bytes = self.current().repaint().into_bytes();
        bytes.extend_from_slice(self.backlog.unseen());
        bytes.extend(self.scanner.unfinished());
        bytes
    }

    /// The bytes that undo what a dead program left on; none if it left nothing. Feed them back in.
    pub fn tidy(&mut self) -> Vec<u8> {
        self.current().tidy().into_bytes()
    }

    fn current(&mut self) -> &mut Emulator {
        self.backlog.catch_up(&mut self.emulator);
        &mut self.emulator
    }
}

impl fmt::Debug for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Screen").field("size", &self.size()).field("modes", &self.modes()).finish_non_exhaustive()
    }
}

/// The replies of one call.
struct Answers {
    text: String,
    full: bool,
}

impl Answers {
    fn add(&mut self, answer: impl FnOnce(&mut String)) {
        if self.full {
            return;
        }
        let before = self.text.len();
        answer(&mut self.text);
        if self.text.len() > MAX_REPLIES {
            self.text.truncate(before);
            self.full = true;
        }
    }
}

/// Plain output joins the backlog, and what touches no cell overtakes it. All else has to wait for it to be drawn.
fn take(token: Token<'_>, backlog: &mut Backlog, emulator: &mut Emulator, answers: &mut Answers) {
    match token {
        Token::Plain(bytes) => backlog.push(bytes, emulator),
        // Part of terminfo's `sgr0`, so as common as colours are.
        Token::Escape(b"\x1b(B") if !emulator.charsets.line_drawing[0] => {}
        Token::Escape(b"\x1bZ") => answers.add(|out| out.push_str(queries::IDENTITY)),
        Token::Escape(raw) => {
            backlog.flush(emulator);
            emulator.escape(&raw[1..]);
        }
        Token::Shift(shifted) if shifted != emulator.charsets.shifted => {
            backlog.flush(emulator);
            emulator.charsets.shifted = shifted;
        }
        // The frames of a progress display are found by their carriage returns.
        Token::Csi(raw) if plain::is_return(raw) => backlog.push(b"\r", emulator),
        Token::Csi(raw) if plain::changes_row(raw) => backlog.push_row_change(raw, emulator),
        Token::Csi(raw) => {
            let Some(csi) = Csi::parse(raw).filter(|&csi| !emulator.switches.apply(csi)) else { return };
            backlog.flush(emulator);
            if queries::is_query(csi) {
                answers.add(|out| emulator.answer(csi, out));
            } else {
                emulator.csi(csi);
            }
        }
        Token::String(raw) => {
            let string = ControlString::parse(raw);
            if queries::is_string_query(string) {
                backlog.flush(emulator);
                answers.add(|out| emulator.answer_string(string, out));
            }
        }
        Token::Shift(_) | Token::LongStart(_) | Token::LongPart(_) | Token::LongEnd(_) => {}
    }
}

/// The last `max_rows` rows that `bytes` leave on a terminal of this size, history and screen together.
///
/// `bytes` may be the tail of a longer stream. Blank rows below the cursor are left out.
/// [`Snapshot::above_screen`] gives the history alone.
pub fn scrollback(bytes: &[u8], size: Size, max_rows: usize) -> Snapshot {
    let max_rows = max_rows.min(MAX_SCROLLBACK);
    let torn = bytes.iter().take(3).take_while(|&&byte| plain::is_continuation(byte)).count();
    let mut screen = Screen::with_history(size, max_rows);
    screen.feed(&bytes[torn..], &mut Vec::new());
    let mut snapshot = screen.snapshot();
    let last_used = snapshot.rows.iter().rposition(|row| !row.spans.is_empty()).unwrap_or(0);
    snapshot.rows.truncate(last_used.max(snapshot.cursor.row) + 1);
    let history = screen.emulator.main.history.rows;
    let above = history.len();
    snapshot.rows.splice(..0, history);
    let excess = snapshot.rows.len().saturating_sub(max_rows);
    snapshot.rows.drain(..excess);
    snapshot.history_rows = above.saturating_sub(excess);
    snapshot.cursor.visible &= snapshot.cursor.row + above >= excess;
    snapshot.cursor.row = (snapshot.cursor.row + above).saturating_sub(excess);
    snapshot
}
