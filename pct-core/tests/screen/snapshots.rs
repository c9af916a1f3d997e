//! Snapshots as text, JSON, ANSI and SVG; masking; scrollback.

use std::ops::Range;

use pct_core::Size;
use pct_core::screen::{Snapshot, scrollback};
use serde_json::json;

use crate::screen;

fn hide(secret: &'static str) -> impl Fn(&str) -> Vec<(Range<usize>, String)> {
    move |text| text.match_indices(secret).map(|(at, _)| (at..at + secret.len(), "[redacted:x]".into())).collect()
}

#[test]
fn the_json_form_is_fixed() {
    let snapshot = screen(4, 2, "a\x1b[1;31;48;2;1;2;3mbcde").snapshot();
    let style = json!({"foreground": 1, "background": [1, 2, 3], "bold": true});
    let mut wire = json!({
        "size": [4, 2], "cursor": {"row": 1, "column": 1, "visible": true}, "alternate": false, "historyRows": 0,
        "rows": [
            {"spans": [{"text": "a"}, {"text": "bcd", "style": style}], "wrapped": true},
            {"spans": [{"text": "e", "style": style}], "wrapped": false},
        ],
    });
    assert_eq!(serde_json::to_value(&snapshot).unwrap(), wire);
    wire["rows"][0]["spans"][1]["style"]["glow"] = json!(true);
    wire["title"] = json!("from a later version");
    assert_eq!(serde_json::from_value::<Snapshot>(wire).unwrap(), snapshot);
}

#[test]
fn control_characters_from_the_wire_are_never_printed() {
    let snapshot: Snapshot = serde_json::from_value(json!({"rows": [{"spans": [{"text": "a\u{1b}b"}]}]})).unwrap();
    assert_eq!(snapshot.text(), "ab\n");
    assert_eq!(snapshot.ansi(), "ab\r\n");
    assert!(!snapshot.svg().contains('\x1b'));
}

#[test]
fn ansi_keeps_colours_and_lets_the_terminal_wrap() {
    assert_eq!(screen(4, 3, "abcdef\r\n\x1b[31mg").snapshot().ansi(), "abcdef\r\n\x1b[0;31mg\x1b[0m\r\n");
}

#[test]
fn a_secret_is_masked_across_rows_and_styles() {
    let mut snapshot = screen(8, 4, "中=hun\x1b[1mter2\x1b[m!\r\nhunter2").snapshot();
    snapshot.mask(hide("hunter2"));
    assert_eq!(snapshot.text(), "中=[redacted:x]\n!\n[redacted:x]\n");
    assert_eq!(snapshot.cursor.row, 2);
    assert_eq!(snapshot.cursor.column, 12);
}

#[test]
fn a_secret_of_several_lines_is_masked_whole() {
    let mut snapshot = screen(8, 4, "a one\r\ntwo b").snapshot();
    snapshot.mask(hide("one\ntwo"));
    assert_eq!(snapshot.text(), "a [redacted:x]\n b\n");
}

#[test]
fn masks_may_overlap_be_unordered_and_overshoot() {
    let mut snapshot = screen(20, 2, "0123456é89").snapshot();
    snapshot.mask(|_| vec![(8..99, "C".into()), (2..5, "B".into()), (1..3, "A".into())]);
    assert_eq!(snapshot.text(), "0A56C\n");
}

#[test]
fn svg_holds_text_as_text() {
    let svg = screen(40, 2, "</text><script>&").snapshot().svg();
    assert!(svg.contains(">&lt;/text&gt;&lt;script&gt;&amp;</text>"), "{svg}");
}

#[test]
fn svg_puts_wide_characters_on_their_cells_and_shows_styles() {
    let svg = screen(20, 2, "中文x\x1b[1;4;38;2;1;2;3mb\x1b[0;7mi").snapshot().svg();
    for expected in [
        r##"<text x="26" y="22" fill="#d8d8d8">文</text>"##,
        r##"<text x="44" y="22" fill="#d8d8d8">x</text>"##,
        r##"<text x="53" y="22" fill="#010203" font-weight="bold">b</text>"##,
        r##"<rect x="53" y="24" width="9" height="1" fill="#010203"/>"##,
        r##"<rect x="62" y="8" width="9" height="18" fill="#d8d8d8""##,
        r##"<text x="62" y="22" fill="#181818">i</text>"##,
    ] {
        assert!(svg.contains(expected), "no {expected} in {svg}");
    }
}

#[test]
fn scrollback_has_history_and_screen_in_colour() {
    let output: String = (1..=50_000).map(|n| format!("{n}\r\n")).collect();
    let snapshot = scrollback(format!("\x1b[32m{output}\x1b[m$ ").as_bytes(), Size::new(10, 3), 5);
    assert_eq!(snapshot.text(), "49997\n49998\n49999\n50000\n$\n");
    assert_eq!(snapshot.cursor.row, 4);
    assert_eq!(snapshot.cursor.column, 2);
    assert_eq!(snapshot.above_screen().ansi(), "\x1b[0;32m49997\x1b[0m\r\n\x1b[0;32m49998\x1b[0m\r\n");
}

#[test]
fn scrollback_keeps_wrapped_lines_and_leaves_out_full_screen_programs() {
    let output = "a line that wraps\r\n\x1b[?1049hx\r\nx\r\nx\r\nx\x1b[?1049lb\r\nc\r\n";
    assert_eq!(scrollback(output.as_bytes(), Size::new(5, 2), 100).joined_text(), "a line that wraps\nb\nc\n");
}

#[test]
fn scrollback_of_a_tail_drops_a_torn_character() {
    assert_eq!(scrollback(&"中文".as_bytes()[1..], Size::default(), 1).text(), "文\n");
}
