//! Piped bytes on their way to a terminal, and into a result.

use pct_core::Size;
use pct_core::redact::Secrets;
use pct_core::screen::Screen;
use pct_core::streams::{StreamExcerpt, TerminalForm};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::seeded::seeded;
use crate::streams::text_of;

const PARTS: &[&[u8]] = &[
    b"\n",
    b"\r",
    b"\t",
    b"\x08",
    b"\x0b",
    b"\x0c",
    b"text that wraps in a narrow terminal",
    "宽é".as_bytes(),
    b"\x1b[31m",
    b"\x1b[K",
    b"\x1b[2K",
    b"\x1b[5G",
    b"\x1b[2A",
    b"\x1b[2J",
    b"\x1b[6n",
    b"\x1b[?1049h",
    b"\x1b]52;c;",
    b"\x1bP0q",
    b"\x1bE",
    b"\x1b",
    b"\xc2",
    b"\x9b",
    pct_core::transcript::BOUNDARY,
];

fn piped_bytes() -> impl Strategy<Value = Vec<u8>> {
    let part = prop_oneof![4 => select(PARTS).prop_map(<[u8]>::to_vec), 1 => any::<[u8; 3]>().prop_map(Vec::from)];
    prop::collection::vec(part, 0..60).prop_map(|parts| parts.concat())
}

fn shown<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut form = TerminalForm::new();
    let mut out = Vec::new();
    for piece in pieces {
        form.feed(piece, &mut out);
    }
    out
}

fn count_line_feeds(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_split_changes_nothing(bytes in piped_bytes(), at: Index) {
        let (first, second) = bytes.split_at(at.index(bytes.len() + 1));
        prop_assert_eq!(shown([first, second]), shown([&bytes[..]]));
    }

    #[test]
    fn each_line_feed_ends_exactly_one_line_of_the_text(bytes in piped_bytes()) {
        let text = text_of(Size::new(20, 5), [&shown([&bytes[..]])[..]]);
        prop_assert_eq!(count_line_feeds(text.as_bytes()), count_line_feeds(&bytes));
    }

    #[test]
    fn a_terminal_is_asked_nothing_and_keeps_its_modes(bytes in piped_bytes()) {
        let mut screen = Screen::new(Size::default());
        let modes = screen.modes();
        let mut replies = Vec::new();
        let shown = shown([&bytes[..]]);
        screen.feed(&shown, &mut replies);
        prop_assert_eq!(replies, b"");
        prop_assert_eq!(screen.modes(), modes);
        prop_assert!(!String::from_utf8_lossy(&shown).contains(|c| ('\u{80}'..'\u{a0}').contains(&c)), "a C1 control");
    }

    #[test]
    fn a_results_stream_is_the_lossy_text_in_any_split(bytes in piped_bytes(), at: Index) {
        let (first, second) = bytes.split_at(at.index(bytes.len() + 1));
        let mut excerpt = StreamExcerpt::new(0, None);
        excerpt.push(first);
        excerpt.push(second);
        prop_assert_eq!(excerpt.finish(|_, _| String::new()).text, String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_progress_bar_ends_up_as_its_last_frame() {
    let shown = shown([&b"\x1b[32m 10%\x1b[m of it all\r\x1b[K100%\ndone\n"[..]]);
    assert_eq!(text_of(Size::default(), [&shown[..]]), "100%\ndone\n");
}

#[test]
fn an_erased_row_of_a_wrapped_line_is_no_line() {
    for erasure in ["\x1b[2K", "\r\x1b[K", "\r  \r", "\x08 \x08\x08 \x08"] {
        let shown = shown([format!("0123456{erasure}\nx\n").as_bytes()]);
        assert_eq!(text_of(Size::new(5, 4), [&shown[..]]).lines().count(), 2, "{erasure:?}");
    }
}

#[test]
fn a_secret_that_has_begun_before_a_results_stream_is_masked() {
    let mut secrets = Secrets::default();
    secrets.insert("open-sesame");
    let mut excerpt = StreamExcerpt::new(0, Some(secrets));
    excerpt.skip(b"earlier\nsay open-");
    excerpt.push(b"sesame\r\n");
    assert_eq!(excerpt.finish(|_, _| String::new()).text, "[redacted:secret]\r\n");
}
