//! Piped bytes as they are shown on a terminal.

use crate::transcript::LINE_IS_FINAL;
use crate::vt::ascii::{BS, DEL, ESC};
use crate::vt::utf8::C1_LEAD;
use crate::vt::{Handler, Recovery, Token, Tokenizer};

/// Makes piped bytes fit for a terminal: text, colours and redraws within a row stay, and nothing else does.
///
/// An archive or an image can thus neither change a terminal's modes nor ask it anything. Each line feed ends exactly
/// one line and leaves no state behind, so lines can be counted, and reading can start, without this.
///
/// ```
/// let mut shown = Vec::new();
/// pct_core::streams::TerminalForm::new().feed(b"\x1b[31mred\x1b[2J\x07\n", &mut shown);
/// assert_eq!(shown, b"\x1b[31mred\r\n");
/// ```
#[derive(Clone, Debug)]
pub struct TerminalForm {
    tokenizer: Tokenizer,
    line: LineState,
}

#[derive(Clone, Debug, Default)]
struct LineState {
    /// Whether the last byte that was given may begin a C1 control.
    follows_c1_lead: bool,
    has_returned: bool,
    /// Whether the line may have been erased, by a sequence or with spaces.
    is_edited: bool,
}

impl Default for TerminalForm {
    fn default() -> Self {
        Self::new()
    }
}

impl TerminalForm {
    /// One at the start of a line.
    pub fn new() -> Self {
        Self { tokenizer: Tokenizer::new(Recovery::Early), line: LineState::default() }
    }

    /// Appends what a terminal is to get for `bytes`. How the stream is split makes no difference.
    pub fn feed(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        let mut line_start = 0;
        for line_feed in memchr::memchr_iter(b'\n', bytes) {
            self.feed_within_line(&bytes[line_start..line_feed], out);
            out.push(b'\r');
            if self.line.is_edited {
                out.extend_from_slice(LINE_IS_FINAL);
            }
            out.push(b'\n');
            *self = Self::new();
            line_start = line_feed + 1;
        }
        self.feed_within_line(&bytes[line_start..], out);
    }

    fn feed_within_line(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        self.tokenizer.feed(bytes, &mut Filter { out, line: &mut self.line });
    }
}

struct Filter<'a> {
    out: &'a mut Vec<u8>,
    line: &'a mut LineState,
}

impl Handler for Filter<'_> {
    fn text(&mut self, bytes: &[u8], start: usize) -> usize {
        const NO_BREAK_SPACE_END: u8 = 0xa0;
        for (at, &byte) in bytes.iter().enumerate().skip(start) {
            let kept = match byte {
                ESC => return at,
                b'\t' => byte,
                b'\r' | BS => {
                    // A first carriage return is most often a part of the line's end.
                    self.line.is_edited |= byte == BS || self.line.has_returned;
                    self.line.has_returned = true;
                    byte
                }
                ..b' ' | DEL => continue,
                // The first byte of the control may have been given already, so it is made a space instead.
                0x80..NO_BREAK_SPACE_END if self.line.follows_c1_lead => NO_BREAK_SPACE_END,
                _ => byte,
            };
            self.line.follows_c1_lead = kept == C1_LEAD;
            self.out.push(kept);
        }
        bytes.len()
    }

    fn token(&mut self, token: Token<'_>, _end: usize) {
        if let Token::Csi(csi) = token
            && csi.private.is_none()
            && csi.intermediates.is_empty()
            && matches!(csi.final_byte, b'm' | b'K' | b'G')
        {
            self.line.follows_c1_lead = false;
            self.line.is_edited |= csi.final_byte != b'm';
            self.out.extend_from_slice(csi.raw);
        }
    }
}
