//! Plain output that the emulator has not seen, and ways to shorten it that leave the same screen.

use std::ops::Range;

use super::emulator::Emulator;
use super::plain::{PlainOp, next_op};
use super::redraws;
use super::style::Pen;
use crate::vt::ascii::ESC;
use crate::vt::{Csi, utf8};

/// What an idle screen keeps allocated.
const IDLE_CAPACITY: usize = 4096;
/// Fewer bytes than this are quicker to draw than to shorten.
const WORTH_SHORTENING: usize = 512;

#[derive(Debug, Default)]
pub(super) struct Backlog {
    bytes: Vec<u8>,
    /// The place after the last CUU or CUD. Only from there on do line feeds tell what has scrolled away.
    steady_from: usize,
}

impl Backlog {
    pub fn push(&mut self, plain: &[u8], emulator: &mut Emulator) {
        self.bytes.extend_from_slice(plain);
        // The limit is several times what has to be kept, so that each shortening is paid for by many skipped bytes.
        let cells = emulator.rows_to_forget() * usize::from(emulator.size.columns());
        let limit = cells.saturating_mul(16).clamp(64 << 10, 8 << 20);
        if self.bytes.len() > limit {
            self.shorten(emulator, limit / 4);
            if self.bytes.len() > limit / 2 {
                self.draw(emulator, utf8::unfinished_len(&self.bytes));
            }
        }
    }

    /// Takes a sequence that [changes the row](super::plain::changes_row). CNL and CPL are stored as CUD and CUU with
    /// a carriage return.
    pub fn push_row_change(&mut self, csi: Csi<'_>, emulator: &mut Emulator) {
        let all_but_final_byte = &csi.raw[..csi.raw.len() - 1];
        self.bytes.extend_from_slice(all_but_final_byte);
        self.steady_from = self.bytes.len() + 1;
        let end: &[u8] = match csi.final_byte {
            b'E' => b"B\r",
            b'F' => b"A\r",
            _ => &[csi.final_byte],
        };
        self.push(end, emulator);
    }

    /// Brings the emulator up to date. Half a character waits for its other half.
    pub fn catch_up(&mut self, emulator: &mut Emulator) {
        self.shorten(emulator, WORTH_SHORTENING);
        self.draw(emulator, utf8::unfinished_len(&self.bytes));
        self.bytes.shrink_to(IDLE_CAPACITY);
    }

    /// Brings the emulator up to date before a sequence, which ends any character.
    pub fn flush(&mut self, emulator: &mut Emulator) {
        self.shorten(emulator, WORTH_SHORTENING);
        self.draw(emulator, 0);
    }

    /// The bytes that the emulator has not drawn.
    pub fn unseen(&self) -> &[u8] {
        &self.bytes
    }

    /// Draws all but the last `keep` bytes.
    fn draw(&mut self, emulator: &mut Emulator, keep: usize) {
        let end = self.bytes.len() - keep;
        emulator.plain(&self.bytes[..end]);
        self.bytes.drain(..end);
        self.steady_from = 0;
    }

    /// Tries each way of shortening, the cheapest first, until no more than `enough` bytes are left.
    fn shorten(&mut self, emulator: &Emulator, enough: usize) {
        if !emulator.flows_plainly() {
            return;
        }
        for method in [Self::skip_lines, Self::skip_redraws, Self::skip_frames, Self::skip_wrapped_rows] {
            if self.bytes.len() > enough {
                method(self, emulator);
            }
        }
    }

    /// Starts at a carriage return that is followed by enough line feeds to scroll everything before it away.
    fn skip_lines(&mut self, emulator: &Emulator) {
        if let Some(line_feed) = memchr::memrchr_iter(b'\n', &self.bytes).nth(emulator.rows_to_forget())
            && let Some(cut) = memchr::memrchr(b'\r', &self.bytes[..line_feed])
            && cut >= self.steady_from
        {
            self.start_at(cut, String::new(), emulator);
            self.steady_from = 0;
        }
    }

    fn skip_redraws(&mut self, emulator: &Emulator) {
        if self.steady_from > 0 {
            let shorter = redraws::shorten(&self.bytes, emulator);
            self.bytes.clear();
            self.bytes.extend_from_slice(&shorter);
            self.steady_from = shorter.len();
        }
    }

    /// Follows only the cursor, then starts at a point that is followed by enough rows, however they come about.
    fn skip_wrapped_rows(&mut self, emulator: &Emulator) {
        const SPACING: usize = 512;
        if self.steady_from > 0 {
            return;
        }
        let columns = emulator.size.columns();
        let mut column = emulator.grid().cursor().column;
        let mut rows = 0;
        let mut points = Vec::new();
        let mut next_point = SPACING;
        let mut rest = &self.bytes[..];
        while let Some(op) = next_op(&mut rest) {
            match op {
                PlainOp::Text(text) if text.is_ascii() => {
                    let last = usize::from(column) + text.len() - 1;
                    rows += last / usize::from(columns);
                    column = (last % usize::from(columns)) as u16 + 1;
                }
                PlainOp::Text(text) => utf8::each_character(text, |character| {
                    let width = utf8::width(character);
                    if column + width > columns {
                        column = 0;
                        rows += 1;
                    }
                    column += width;
                }),
                PlainOp::LineFeed => {
                    column = column.min(columns - 1);
                    rows += 1;
                }
                PlainOp::Move(movement) => column = movement.target(column, &emulator.tabs),
                PlainOp::Style(_) | PlainOp::EraseLine(_) | PlainOp::Ignored => {}
                PlainOp::Up(_) | PlainOp::Down(_) => return,
            }
            let at = self.bytes.len() - rest.len();
            if at >= next_point {
                points.push(CutPoint { at, column, rows_before: rows });
                next_point = at + SPACING;
            }
        }
        let has_scrolled_away = |point: &&CutPoint| rows - point.rows_before > emulator.rows_to_forget();
        if let Some(&CutPoint { at, column, .. }) = points.iter().rfind(has_scrolled_away) {
            // No sequence moves the cursor past the last column, so the last step is a printed space.
            let start = if column == 0 { "\r".to_owned() } else { format!("\x1b[{column}G ") };
            self.start_at(at, start, emulator);
        }
    }

    /// Replaces the bytes before `cut` with `start` and the pen that they would have left.
    fn start_at(&mut self, cut: usize, mut start: String, emulator: &Emulator) {
        pen_after(&self.bytes[..cut], emulator.pen).write(&mut start);
        self.bytes.splice(..cut, start.into_bytes());
    }

    /// Drops the frames of a progress display that later frames on the same row paint over.
    fn skip_frames(&mut self, emulator: &Emulator) {
        // Painting over a row that is marked as wrapped may or may not remove the mark.
        if self.steady_from > 0 || emulator.grid().wraps_from_cursor_down() {
            return;
        }
        let columns = emulator.size.columns();
        let mut kept: Vec<ProgressFrame> = Vec::new();
        // The frames of the current row are kept[row..], and their reach never grows from one to the next.
        let mut row = 0;
        let mut start = 0;
        let mut dropped = false;
        for end in memchr::memchr_iter(b'\r', &self.bytes).chain([self.bytes.len()]) {
            let is_whole_frame = start < end && end < self.bytes.len() && self.bytes[start] == b'\r';
            let frame_reach = if is_whole_frame { reach(&self.bytes[start + 1..end], columns) } else { None };
            match frame_reach {
                Some(reach) => {
                    let before = kept.len();
                    while kept[row..].last().is_some_and(|frame| frame.reach < reach) {
                        kept.pop();
                    }
                    // The first of several frames with the same reach stays, since it may have cut a wide character in
                    // two at its end.
                    if matches!(&kept[row..], [.., first, _] if first.reach == reach) {
                        kept.pop();
                    }
                    dropped |= kept.len() < before;
                    kept.push(ProgressFrame { bytes: start..end, reach });
                }
                None => {
                    kept.push(ProgressFrame { bytes: start..end, reach: 0 });
                    row = kept.len();
                }
            }
            start = end;
        }
        if dropped {
            self.keep_only(&kept, emulator.pen);
        }
    }

    fn keep_only(&mut self, frames: &[ProgressFrame], mut pen: Pen) {
        let mut shorter = Vec::new();
        let mut copied = 0;
        let mut pen_at = 0;
        for ProgressFrame { bytes, .. } in frames {
            if bytes.start > copied {
                pen = pen_after(&self.bytes[pen_at..bytes.start], pen);
                pen_at = bytes.start;
                let mut style = String::new();
                pen.write(&mut style);
                // The style follows the carriage return, so that it is dropped with this frame later.
                shorter.push(b'\r');
                shorter.extend_from_slice(style.as_bytes());
                shorter.extend_from_slice(&self.bytes[bytes.start + 1..bytes.end]);
            } else {
                shorter.extend_from_slice(&self.bytes[bytes.clone()]);
            }
            copied = bytes.end;
        }
        self.bytes.clear();
        self.bytes.extend_from_slice(&shorter);
    }
}

/// A place from which the backlog could start, with the cursor's column there.
struct CutPoint {
    at: usize,
    column: u16,
    rows_before: usize,
}

/// The bytes from one carriage return up to the next.
struct ProgressFrame {
    bytes: Range<usize>,
    reach: u16,
}

/// How many cells a frame paints over, from the left edge on and with no gap. `None` if it does anything else.
fn reach(mut frame: &[u8], columns: u16) -> Option<u16> {
    let mut width = 0;
    let mut erases = false;
    while let Some(op) = next_op(&mut frame) {
        match op {
            PlainOp::Text(text) if text.is_ascii() => width += text.len() as u16,
            PlainOp::Text(text) => utf8::each_character(text, |character| width += utf8::width(character)),
            PlainOp::EraseLine(0 | 2) => erases = true,
            PlainOp::Style(_) | PlainOp::Ignored => {}
            PlainOp::EraseLine(_) | PlainOp::LineFeed | PlainOp::Move(_) | PlainOp::Up(_) | PlainOp::Down(_) => {
                return None;
            }
        }
        if width > columns {
            return None;
        }
    }
    Some(if erases { columns } else { width })
}

/// The pen at the end of `plain`. Nothing before the last reset matters.
pub(super) fn pen_after(plain: &[u8], mut pen: Pen) -> Pen {
    let resets = |&at: &usize| {
        matches!(plain[at + 1..], [b'[', b'm', ..] | [b'[', b'0', b'm', ..] | [b'[', b'0', b'0', b'm', ..])
    };
    let last_reset = memchr::memrchr_iter(ESC, plain).find(resets).unwrap_or(0);
    let plain = &plain[last_reset..];
    for at in memchr::memchr_iter(ESC, plain) {
        if let Some(PlainOp::Style(parameters)) = next_op(&mut &plain[at..]) {
            pen.apply(parameters);
        }
    }
    pen
}

#[cfg(test)]
mod tests {
    use crate::Size;
    use crate::screen::Screen;

    #[test]
    fn floods_are_neither_drawn_nor_hoarded() {
        for unit in [
            "12345\r\n",
            "\x1b[1;32mok\x1b(B\x1b[m test\r\n",
            "中文的一行字\r\n",
            "no carriage return\n",
            "\x1b[?25l\r\x1b[32m███\x1b[m 50%\x1b[K\x1b[?25h",
            "\rframe\ra longer frame",
            "\x1b[1G\x1b[0K⠙",
            "\x1b[2A\x1b[2K\rfirst bar\r\nsecond bar\x1b[K\r\n",
            "\x1b[3A\x1b[2K\rone layer of several\r\x1b[3B",
            "\x1b[2K\x1b[1A\x1b[2K\x1b[Ga line that stays\r\nand one\r\nthat is redrawn",
            "one huge line ",
            "很长的\x1b[31m一行",
            "\x1b[?2004l\r\x18\x1b]6973;cut\x1b\\\x1b[?2004h\x1b]0;title\x07$ true\r\n",
        ] {
            let mut screen = Screen::new(Size::default());
            screen.feed(unit.repeat((1 << 20) / unit.len()).as_bytes(), &mut Vec::new());
            assert!(screen.emulator.main.rows().iter().all(|row| row.spans.is_empty()), "{unit:?} was drawn");
            assert!(screen.backlog.bytes.capacity() <= 512 << 10, "{unit:?} was hoarded");
            assert_ne!(screen.snapshot().text(), "");
            assert!(screen.backlog.bytes.capacity() <= super::IDLE_CAPACITY);
        }
    }
}
