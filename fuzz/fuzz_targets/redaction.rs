//! Any split is redacted like the whole, no known secret gets through, and no line is lost.
#![no_main]

use std::sync::LazyLock;

use pct_core::Size;
use pct_core::output::Reader;
use pct_core::redact::{Secrets, redact};
use pct_fuzz::Stream;

const SECRET: &str = "swordfish";

static SECRETS: LazyLock<Secrets> = LazyLock::new(|| {
    let mut secrets = Secrets::default();
    secrets.insert(SECRET);
    secrets
});

fn read<'a>(size: Size, secrets: Option<Secrets>, reads: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut reader = Reader::new(size, secrets);
    let mut text = String::new();
    for read in reads {
        reader.feed(read, &mut text);
    }
    text + &reader.held()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(stream) = Stream::parse(input) else { return };
    let plain = read(stream.size, None, [stream.bytes]);
    let redacted = read(stream.size, Some(SECRETS.clone()), stream.reads());
    assert_eq!(redacted, redact(&plain, &SECRETS));
    assert!(!redacted.contains(SECRET), "{redacted:?}");
    assert_eq!(redacted.matches('\n').count(), plain.matches('\n').count());
});
