//! Any split finds the same marks and output, and output without the nonce passes unchanged.
#![no_main]

use pct_core::marks::{Mark, Nonce, Piece, Scanner};
use pct_fuzz::Stream;

const NONCE: Nonce = Nonce(0x0123_4567_89ab_cdef);

/// The output, and each mark with the amount of output before it.
fn scan<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> (Vec<u8>, Vec<(usize, Mark)>) {
    let mut scanner = Scanner::new(NONCE);
    let mut output = Vec::new();
    let mut marks = Vec::new();
    for read in reads {
        scanner.feed(read, |piece| match piece {
            Piece::Output(bytes) => output.extend_from_slice(bytes),
            Piece::Mark(mark) => marks.push((output.len(), mark)),
        });
    }
    output.extend(scanner.take_held());
    (output, marks)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(stream) = Stream::parse(input) else { return };
    let whole = scan([stream.bytes]);
    assert_eq!(scan(stream.reads()), whole);
    if !String::from_utf8_lossy(stream.bytes).contains(&NONCE.to_string()) {
        assert_eq!(whole, (stream.bytes.to_vec(), Vec::new()));
    }
});
