//! A caller gets each line once, redacted.

use pct_core::Size;
use pct_core::output::{Reader, printable};
use pct_core::redact::Secrets;
use proptest::prelude::*;
use proptest::sample::select;

use crate::seeded::seeded;
use crate::streams::{any_stream, github_token, lengths, sizes, split, text_of};

fn reader() -> Reader {
    Reader::new(Size::default(), Some(Secrets::default()))
}

/// What a streaming caller gets for `bytes`.
fn stream(reader: &mut Reader, bytes: &str) -> String {
    let mut out = String::new();
    reader.feed(bytes.as_bytes(), &mut out);
    reader.release(&mut out);
    out
}

/// What a caller gets for `after` if it has skipped `before`.
fn since(before: &str, after: &str) -> String {
    let mut reader = reader();
    let mut out = String::new();
    reader.feed(before.as_bytes(), &mut String::new());
    reader.skip();
    reader.feed(after.as_bytes(), &mut out);
    out + &reader.held()
}

#[test]
fn whole_lines_are_released_at_once_and_only_once() {
    let mut reader = reader();
    assert_eq!(stream(&mut reader, "first\r\nsec"), "first\n");
    assert_eq!(reader.held(), "sec");
    assert_eq!(stream(&mut reader, ""), "");
    assert_eq!(stream(&mut reader, "ond\r\n"), "second\n");
    assert_eq!(stream(&mut reader, &"more\r\n".repeat(100)), "more\n".repeat(100));
    assert_eq!(reader.held(), "");
}

#[test]
fn a_run_of_empty_lines_waits_for_what_follows_it() {
    let mut reader = reader();
    let padding = "\r\n".repeat(39);
    assert_eq!(stream(&mut reader, "one\r\n\r\n"), "one\n\n");
    assert_eq!(stream(&mut reader, &format!("two\r\n{padding}")), "two\n");
    assert_eq!(stream(&mut reader, "\x1b[1;1H\x1b[0Jthree\r\n\r\n\r\n\r\n"), "three\n");
    assert_eq!(stream(&mut reader, "four\r\n\r\n\r\n\r\n"), "\n\n\nfour\n");

    let mut when_quiet = String::new();
    reader.release_all(&mut when_quiet);
    assert_eq!(when_quiet, "\n\n\n");
    assert_eq!(stream(&mut reader, "five\r\n"), "five\n");
}

#[test]
fn a_live_region_gives_its_first_and_last_frame() {
    let mut reader = reader();
    assert_eq!(stream(&mut reader, "title\r\na: 0\r\nb: 0\r\nc: 0\r\n"), "title\na: 0\nb: 0\nc: 0\n");
    for n in 1..=9 {
        assert_eq!(stream(&mut reader, &format!("\x1b[3Aa: {n}\r\nb: 0\r\n\r\n")), "");
        assert_eq!(stream(&mut reader, &format!("\x1b[Ac: {n}\r\n")), "");
    }
    assert_eq!(reader.held(), "a: 9\nc: 9\n");
}

#[test]
fn lines_logged_above_a_live_region_are_released() {
    let mut reader = reader();
    stream(&mut reader, "bar 0\r\n");
    assert_eq!(stream(&mut reader, "\x1b[A\x1b[Jbuilt one\r\nbar 1\r\n"), "built one\n");
    assert_eq!(stream(&mut reader, "\x1b[A\x1b[Jbuilt two\r\nbar 2\r\n"), "built two\n");
}

#[test]
fn what_follows_a_live_region_can_be_released_when_all_is_quiet() {
    let mut reader = reader();
    let mut out = String::new();
    stream(&mut reader, "a\r\nb\r\n");
    assert_eq!(stream(&mut reader, "\x1b[2A\x1b[Jlistening\r\n"), "");
    reader.release_all(&mut out);
    assert_eq!(out, "listening\n");
    assert_eq!(reader.held(), "");
}

#[test]
fn after_a_skip_comes_exactly_what_is_new() {
    assert_eq!(since("a\r\n", "b\r\n"), "b\n");
    assert_eq!(since("a\r\nName? ", "demo\r\ngot demo\r\n"), "demo\ngot demo\n");
    assert_eq!(since("a\r\nName? ", ""), "");
    assert_eq!(since("a\r\n 50%", "\r100%\r\n"), "100%\n");
    assert_eq!(since("a: 0\r\nb: 0\r\n", "\x1b[2Aa: 9\r\nb: 0\r\n"), "a: 9\n");
    assert_eq!(since(&"x".repeat(200_000), "end\r\n"), "end\n");
}

#[test]
fn a_secret_that_straddles_a_skip_is_masked() {
    let token = github_token();
    assert_eq!(since(&format!("use {}", &token[..9]), &format!("{} now", &token[9..])), "[redacted:github] now");
    assert_eq!(since(&format!("use {token}"), " now"), " now");
}

#[test]
fn a_secret_learned_later_is_masked_without_repeating_lines() {
    let mut reader = reader();
    assert_eq!(stream(&mut reader, "old swordfish\r\nsword"), "old swordfish\n");
    let mut secrets = Secrets::default();
    secrets.insert("swordfish");
    reader.set_secrets(secrets);
    assert_eq!(stream(&mut reader, "fish\r\n"), "[redacted:secret]\n");
}

#[test]
fn without_secrets_nothing_is_redacted() {
    let mut reader = Reader::new(Size::default(), None);
    reader.set_secrets(Secrets::default());
    assert_eq!(stream(&mut reader, &format!("{}\r\n", github_token())), github_token() + "\n");
}

#[test]
fn printable_text_shows_what_a_terminal_would_obey() {
    assert_eq!(printable("echo '构建' \\n"), "echo '构建' \\n");
    assert_eq!(printable("a\r\n\tb\x1b[2J\x7f\u{9b}\u{202e}"), r"a\r\n\tb\x1b[2J\x7f\u{9b}\u{202e}");
}

fn appended_stream() -> impl Strategy<Value = String> {
    let pieces = vec!["a", "some words ", "中", "\t", "\r\n", "\r\n", "\x1b[1m", "://u:pw@h "];
    (select(vec!["", "\x1b[2J"]), prop::collection::vec(select(pieces), 0..100))
        .prop_map(|(start, pieces)| start.to_owned() + &pieces.concat())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn releasing_changes_nothing_without_redraws(size in sizes(), stream in appended_stream(), lengths in lengths()) {
        let mut reader = Reader::new(size, Some(Secrets::default()));
        let mut out = String::new();
        for piece in split(stream.as_bytes(), &lengths) {
            reader.feed(piece, &mut out);
            reader.release(&mut out);
        }
        prop_assert_eq!(out + &reader.held(), text_of(size, [stream.as_bytes()]).replace("pw", "[redacted:password]"));
    }

    #[test]
    fn a_skip_parts_the_text_in_two(
        size in sizes(), stream in appended_stream(), cut: prop::sample::Index, lengths in lengths(),
    ) {
        let cut = cut.index(stream.len() + 1);
        let mut reader = Reader::new(size, None);
        let mut out = String::new();
        reader.feed(&stream.as_bytes()[..cut], &mut String::new());
        reader.skip();
        for piece in split(&stream.as_bytes()[cut..], &lengths) {
            reader.feed(piece, &mut out);
        }
        let before = text_of(size, [&stream.as_bytes()[..stream.floor_char_boundary(cut)]]);
        prop_assert_eq!(before + &out + &reader.held(), text_of(size, [stream.as_bytes()]));
    }

    #[test]
    fn streaming_loses_no_final_line(rows in 10..14_u16, bytes in any_stream(), lengths in lengths()) {
        let size = Size::new(1000, rows);
        let mut reader = Reader::new(size, Some(Secrets::default()));
        let mut out = String::new();
        for piece in split(&bytes, &lengths) {
            reader.feed(piece, &mut out);
            reader.release(&mut out);
        }
        out += &reader.held();
        for line in text_of(size, [&bytes[..]]).lines() {
            prop_assert!(out.contains(line), "{:?} is not in {:?}", line, out);
        }
    }
}
