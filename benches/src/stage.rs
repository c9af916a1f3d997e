//! The stages that output passes through, each driven as a session drives it. Each returns how much it produced.

use std::num::NonZeroU16;

use pct_core::Size;
use pct_core::excerpt::Excerpt;
use pct_core::marks::{Nonce, Piece, Scanner};
use pct_core::output::Reader;
use pct_core::redact::Secrets;
use pct_core::screen::Screen;
use pct_core::transcript::Transcript;

use crate::fixture::{SECRET_NAME, SECRET_VALUE};

/// About what a session takes in at a time during a flood.
const BATCH: usize = 64 << 10;

/// A stage takes a terminal's bytes, and returns the length of what it made of them.
pub type StageFunction = fn(&[u8]) -> usize;

/// Every stage, by name.
pub const ALL: [(&str, StageFunction); 6] = [
    ("marks", marks),
    ("screen", screen),
    ("transcript", transcript),
    ("redacted transcript", redacted_transcript),
    ("excerpt", excerpt),
    ("vt100", vt100),
];

fn marks(bytes: &[u8]) -> usize {
    let mut scanner = Scanner::new(Nonce(0x5eed));
    let mut length = 0;
    for batch in bytes.chunks(BATCH) {
        scanner.feed(batch, |piece| {
            if let Piece::Output(output) = piece {
                length += output.len();
            }
        });
    }
    length
}

fn screen(bytes: &[u8]) -> usize {
    let mut screen = Screen::new(Size::default());
    let mut replies = Vec::new();
    for batch in bytes.chunks(BATCH) {
        screen.feed(batch, &mut replies);
    }
    screen.snapshot().text().len()
}

fn transcript(bytes: &[u8]) -> usize {
    let mut transcript = Transcript::new(Size::default());
    let mut text = String::new();
    let mut length = 0;
    for batch in bytes.chunks(BATCH) {
        text.clear();
        transcript.feed(batch, &mut text);
        length += text.len();
    }
    length + transcript.held().len()
}

fn redacted_transcript(bytes: &[u8]) -> usize {
    let mut length = 0;
    read(bytes, |text| length += text.len());
    length
}

/// The redacted transcript, cut down as for a JSON result.
fn excerpt(bytes: &[u8]) -> usize {
    let mut excerpt = Excerpt::new(30_000);
    read(bytes, |text| excerpt.push(text));
    excerpt.finish(|first, last| format!("{first}:{last}")).text.len()
}

/// What a program that emulates every byte pays, here with no scrollback.
fn vt100(bytes: &[u8]) -> usize {
    let side = |cells| NonZeroU16::new(cells).unwrap_or(NonZeroU16::MIN);
    let mut parser = vt100::Parser::new(side(Size::default().rows()), side(Size::default().columns()), 0);
    for batch in bytes.chunks(BATCH) {
        parser.process(batch);
    }
    parser.screen().contents().len()
}

fn read(bytes: &[u8], mut visit: impl FnMut(&str)) {
    let mut secrets = Secrets::default();
    secrets.learn_variable(SECRET_NAME, SECRET_VALUE);
    let mut reader = Reader::new(Size::default(), Some(secrets));
    let mut text = String::new();
    for batch in bytes.chunks(BATCH) {
        text.clear();
        reader.feed(batch, &mut text);
        visit(&text);
    }
    visit(&reader.held());
}
