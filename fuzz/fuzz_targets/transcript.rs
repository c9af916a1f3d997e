//! Any split gives the same plain text, and reading from a checkpoint gives the rest of it.
#![no_main]

use pct_core::Size;
use pct_core::transcript::Transcript;
use pct_fuzz::{Stream, assert_plain};

fn text_of(size: Size, bytes: &[u8]) -> String {
    let mut transcript = Transcript::new(size);
    let mut text = String::new();
    transcript.feed(bytes, &mut text);
    text + &transcript.held()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(stream) = Stream::parse(input) else { return };
    let mut transcript = Transcript::new(stream.size);
    let mut text = String::new();
    let mut checkpoint = None;
    for read in stream.reads() {
        transcript.feed(read, &mut text);
        checkpoint = transcript.checkpoint().or(checkpoint);
    }
    text += &transcript.held();
    assert_plain(&text);
    assert_eq!(text, text_of(stream.size, stream.bytes));
    assert_eq!(transcript.line_feeds(), text.matches('\n').count() as u64);
    if let Some(checkpoint) = checkpoint {
        let rest: String = text.split_inclusive('\n').skip(checkpoint.line as usize).collect();
        assert_eq!(text_of(stream.size, &stream.bytes[checkpoint.offset as usize..]), rest);
    }
});
