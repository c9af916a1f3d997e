//! Seeded properties of the transcript over generated streams.

use pct_core::Size;
use pct_core::transcript::{BOUNDARY, Transcript};
use proptest::prelude::*;
use proptest::sample::select;

use crate::seeded::seeded;
use crate::streams::{any_stream, lengths, sizes, split, text_of};

fn is_plain(text: &str) -> bool {
    !text.contains(|character: char| character.is_control() && !matches!(character, '\n' | '\t'))
}

fn on_terminal(size: Size, stream: &str) -> String {
    let mut terminal = vt100::Parser::new(size.rows().try_into().unwrap(), size.columns().try_into().unwrap(), 0);
    terminal.process(stream.as_bytes());
    terminal.screen().contents()
}

/// Output on which the transcript and a terminal are meant to agree cell for cell.
fn simple_stream() -> impl Strategy<Value = String> {
    let pieces = vec![
        "a",
        "bcd",
        "word",
        "é",
        "\r\n",
        "\r\n",
        "\r",
        "\x1b[31m",
        "\r\x1b[K",
        "\x1b[2K\r",
        "\r\x1b[A",
        "\r\x1b[2A",
        "\r\x1b[B",
        "\x1b[3G",
        "\x1b[2G\x1b[P",
        "\x1b[2G\x1b[2@",
        "\x1b[4G\x1b[2X",
        "\x1b[3G\x1b[1K",
        "\x1b[2G\x1b[J",
        "\x1b[4G\x08",
        "\r\x1b[L",
        "\r\x1b[M",
        "\x1b[2;2H",
        "\r\x1b[2C",
    ];
    prop::collection::vec(select(pieces), 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_split_gives_the_same_text(size in sizes(), bytes in any_stream(), lengths in lengths()) {
        prop_assert_eq!(text_of(size, split(&bytes, &lengths)), text_of(size, [&bytes[..]]));
    }

    #[test]
    fn a_restart_at_any_checkpoint_gives_the_same_rest(size in sizes(), bytes in any_stream(), lengths in lengths()) {
        let mut transcript = Transcript::new(size);
        let mut text = String::new();
        let mut checkpoints = Vec::new();
        for piece in split(&bytes, &lengths) {
            transcript.feed(piece, &mut text);
            checkpoints.extend(transcript.checkpoint());
        }
        text += &transcript.held();
        checkpoints.dedup();
        for checkpoint in checkpoints {
            let rest: String = text.split_inclusive('\n').skip(checkpoint.line as usize).collect();
            prop_assert_eq!(text_of(size, [&bytes[checkpoint.offset as usize..]]), rest, "{:?}", checkpoint);
        }
    }

    #[test]
    fn after_a_boundary_nothing_earlier_matters(size in sizes(), before in any_stream(), after in any_stream()) {
        let mut transcript = Transcript::new(size);
        let mut text = String::new();
        transcript.feed(&[&before, BOUNDARY].concat(), &mut text);
        prop_assert_eq!(transcript.held(), "");
        let alone = text_of(size, [&before[..]]);
        let line_end = if alone.is_empty() || alone.ends_with('\n') { "" } else { "\n" };
        prop_assert_eq!(&text, &(alone + line_end));
        prop_assert_eq!(text_of(size, [&before, BOUNDARY, &after]), text + &text_of(size, [&after[..]]));
    }

    #[test]
    fn line_feeds_are_counted_through_resizes(steps in prop::collection::vec((sizes(), any_stream()), 1..4)) {
        let mut transcript = Transcript::new(Size::default());
        let mut text = String::new();
        for (size, bytes) in steps {
            transcript.resize(size);
            transcript.feed(&bytes, &mut text);
            let all = text.clone() + &transcript.held();
            prop_assert_eq!(transcript.line_feeds(), all.matches('\n').count() as u64);
            prop_assert!(is_plain(&all));
        }
    }

    #[test]
    fn random_bytes_give_plain_text(size in sizes(), bytes in prop::collection::vec(any::<u8>(), 0..1000)) {
        prop_assert!(is_plain(&text_of(size, [&bytes[..]])));
    }

    #[test]
    fn the_text_ends_with_what_a_terminal_shows(rows in 3..8_u16, stream in simple_stream()) {
        let shown = on_terminal(Size::new(8, rows), &stream);
        let visible = |text: &str| text.replace(char::is_whitespace, "");
        let text = text_of(Size::new(8, rows), [stream.as_bytes()]);
        prop_assert!(visible(&text).ends_with(&visible(&shown)), "{:?} against {:?}", text, shown);
    }

    #[test]
    fn on_a_large_screen_the_lines_are_the_terminals(stream in simple_stream()) {
        let shown = on_terminal(Size::new(250, 70), &stream);
        let lines = |text: &str| text.trim_matches('\n').lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
        let text = text_of(Size::new(250, 70), [stream.as_bytes()]);
        prop_assert_eq!(lines(&lines(&text)), lines(&lines(&shown)));
    }
}
