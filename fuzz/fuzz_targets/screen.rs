//! A screen that skips what it can ends up as one that draws every byte.
#![no_main]

use pct_core::screen::Screen;
use pct_fuzz::{Stream, assert_plain};

/// Repeating the middle of the input makes it long enough to be skipped.
const REPEATS: usize = 24;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(stream) = Stream::parse(input) else { return };
    let (before, rest) = stream.bytes.split_at(stream.bytes.len() / 3);
    let (flood, after) = rest.split_at(rest.len() * 3 / 4);
    let bytes = [before, &flood.repeat(REPEATS), after].concat();

    let mut lazy = Screen::new(stream.size);
    let mut lazy_replies = Vec::new();
    lazy.feed(&bytes, &mut lazy_replies);
    let mut eager = Screen::new(stream.size);
    let mut eager_replies = Vec::new();
    for read in bytes.chunks(stream.step) {
        eager.feed(read, &mut eager_replies);
        eager.cursor_line();
    }
    assert_eq!(lazy.repaint().escape_ascii().to_string(), eager.repaint().escape_ascii().to_string());
    assert_eq!(lazy_replies, eager_replies);
    assert_plain(&lazy.snapshot().text());
});
