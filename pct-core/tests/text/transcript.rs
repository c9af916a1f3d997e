//! A terminal's bytes become the text that a person would have read.

use pct_core::Size;
use pct_core::transcript::{BOUNDARY, Checkpoint, Transcript};

use crate::streams::text_of;

#[track_caller]
fn reads_at(size: Size, cases: &[(&str, &str)]) {
    for (bytes, text) in cases {
        assert_eq!(text_of(size, [bytes.as_bytes()]), *text, "{bytes:?}");
        assert_eq!(text_of(size, bytes.as_bytes().chunks(1)), *text, "{bytes:?} byte by byte");
    }
}

#[track_caller]
fn reads(cases: &[(&str, &str)]) {
    reads_at(Size::default(), cases);
}

#[test]
fn every_kind_of_line_end_is_a_line_feed() {
    reads(&[("a\r\nb\nc\r\r\nd", "a\nb\nc\nd"), ("\r\n\r\na  \r\n\r\n", "\n\na  \n\n"), ("a\r\x1b[m\nb\r", "a\nb")]);
}

#[test]
fn tabs_are_kept_unless_overwritten() {
    reads(&[
        ("all:\r\n\tcc\t\r\n", "all:\n\tcc\t\n"),
        ("a\tb\rxy\r\n", "xy\tb\n"),
        ("a\tb\x1b[4Gx", "a  x\tb"),
        ("0123456789\r\tx", "01234567x9"),
        ("\ra\t\tb", "a\t\tb"),
    ]);
    reads_at(Size::new(10, 4), &[("\t\t\t\tx", "\t\t\t\tx"), ("\r\x1b[A\t\t\t\tx", "\t\t\t\tx")]);
}

#[test]
fn sequences_and_controls_leave_nothing() {
    reads(&[
        ("\x1b[1;31merror\x1b[0m: \x1b]8;;file:///x\x1b\\link\x1b]8;;\x1b\\\r\n", "error: link\n"),
        ("\x1b]0;标题\x07a\x1bP+q544e\x1b\\b\x1b_Gi=1\x1b\\c", "abc"),
        ("\x1b[38:2::1:2:3ma\x1b[?25l\x1b[>4;2m\x1b[2 q\x1b[?u\x1b[>1u\x1b=\x1b(B\x1b[6nb", "ab"),
        ("a\0\x07\x0e\x0f\x7f\u{85}\u{9b}\u{a0}b", "a\u{a0}b"),
        ("\x1b[01;31m\x1b[Kmatch\x1b[m\x1b[K rest\r\n", "match rest\n"),
    ]);
}

#[test]
fn invalid_utf8_is_replaced() {
    for (bytes, text) in [(&b"a\xffb"[..], "a\u{fffd}b"), (b"\xe4\xb8x", "\u{fffd}x"), (b"a\xe4\xb8", "a\u{fffd}")] {
        assert_eq!(text_of(Size::default(), bytes.chunks(1)), text);
    }
}

#[test]
fn a_redrawn_line_is_its_last_frame() {
    reads(&[
        ("\r 10%\r 50%\r100%\r\n", "100%\n"),
        ("building a long name\r\x1b[Kdone\r\n", "done\n"),
        ("building\x1b[2K\x1b[1Gdone", "done"),
        ("abcdef\rxy", "xycdef"),
        ("working\r       \rok\r\nworking\r       \r", "ok\n"),
        ("\x1b[2Jworking\r       \rok\r\n  \r\n", "ok\n  \n"),
        ("wait |\x08/\x08-\x08ok", "wait ok"),
        ("b\x08bo\x08o_\x08l_\x08d", "bold"),
        ("lsx\x08 \x08\r\n", "ls\n"),
        ("abcdef\x1b[3D\x1b[1K", "    ef"),
        ("a\x1b[3Cb", "a   b"),
    ]);
}

#[test]
fn line_editing_inserts_and_deletes() {
    reads(&[
        (">>> pint\x08\x08\x08\x1b[1@r\r\n", ">>> print\n"),
        (">>> prrint\x1b[4D\x1b[1P\r\n", ">>> print\n"),
        ("ac\x08\x1b[4hb\x1b[4l\r\n", "abc\n"),
        ("abcdef\r\x1b[C\x1b[2X", "a  def"),
        (
            "\x1b[1G\x1b[0J> \x1b[3G6 * 7\r\n\x1b[90m42\x1b[39m\x1b[8G\x1b[1A\x1b[1B\x1b[2K\x1b[1A\r\r\n42\r\n",
            "> 6 * 7\n42\n",
        ),
    ]);
}

#[test]
fn wide_and_combining_characters_take_their_cells() {
    reads(&[
        ("中文字\rab", "ab文字"),
        ("中文\ra", "a 文"),
        ("中文\x08x", "中 x"),
        ("e\u{301}x\x08y", "e\u{301}y"),
        ("e\u{301}x\ra", "ax"),
        ("\r❤\u{fe0f} 👩\u{200d}💻", "❤\u{fe0f} 👩\u{200d}💻"),
    ]);
}

#[test]
fn wrapped_lines_are_whole_but_edited_by_rows() {
    reads_at(
        Size::new(5, 4),
        &[
            ("0123456789ab\r\n", "0123456789ab\n"),
            ("01234\r\nnext", "01234\nnext"),
            ("01234\x1b[K56", "0123456"),
            ("01234\rx", "x1234"),
            ("0123456\rx", "01234x6"),
            ("\r0123456789ab\rx", "0123456789xb"),
            ("0123456\r\n\x1b[Ax", "01234x6\n"),
            ("0123456\r\n\x1b[2A\x1b[Jx\r\n", "x\n"),
            ("0123456\r\n\x1b[2Aabcde\r\nfg\r\n", "abcde\nfg\n"),
            ("中文字\rx", "中文x"),
            ("01234 \r56", "0123456"),
            ("0123456\r\x1b[K\r\nx", "01234\n\nx"),
            ("0123456\r\x1b[K\x1b[A\r\nx", "01234\nx"),
            ("\x1b[?7l0123456\x1b[?7h\r\n", "01236\n"),
        ],
    );
}

#[test]
fn redrawn_lines_are_their_last_frame() {
    reads(&[
        ("a: 0\r\nb: 0\r\n\x1b[2Aa: 9\r\nb: 9\r\n", "a: 9\nb: 9\n"),
        ("a: 0\r\nb: 0\r\n\x1b[2Fa: 9\x1b[2E", "a: 9\nb: 0\n"),
        ("a\r\nb\r\nc\r\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Gdone\r\n", "a\ndone\n"),
        ("a\r\nb\r\n\x1b[2A\x1b[J", ""),
        ("a\r\nb\r\n\x1b[2Ax", "x\nb\n"),
        ("a\r\n\x1b7one\r\ntwo\x1b8ONE\r\n\r\n", "a\nONE\ntwo\n"),
        ("a\r\nc\r\n\x1b[A\x1b[Lb\r\n\r\n", "a\nb\nc\n"),
        ("a\r\nb\r\nc\r\n\x1bM\x1bM\x1b[M\r\n", "a\nc\n"),
        ("size\x1b7\x1b[999;999H\x1b[6n\x1b8?", "size?"),
    ]);
}

#[test]
fn the_cursor_cannot_reach_what_has_scrolled_off() {
    reads_at(
        Size::new(10, 3),
        &[("1\r\n2\r\n3\r\n4\r\n\x1b[9Ax", "1\n2\nx\n4\n"), ("1\r\n2\r\n3\r\n4\x1b[Hx", "1\nx\n3\n4")],
    );
}

#[test]
fn empty_lines_that_only_push_the_text_off_the_screen_are_left_out() {
    let empty = |count: usize| "\r\n".repeat(count);
    let clear = "\x1b[1;1H\x1b[0J";
    reads(&[
        (&format!("before\r\n{}{clear}after\r\n", empty(39)), "before\nafter\n"),
        (&format!("before{}{clear}after", empty(39)), "before\nafter"),
        (&format!("a\r\n{0}{clear}b\r\n{0}{clear}c", empty(39)), "a\nb\nc"),
        (&format!("before\r\n{}{clear}after", empty(5)), "before\n\n\n\n\n\nafter"),
        (&format!("before\r\n{}after", empty(39)), &format!("before\n{}after", "\n".repeat(39))),
    ]);
}

#[test]
fn clearing_the_screen_keeps_its_text() {
    reads(&[
        ("before\r\n\x1b[H\x1b[2J\x1b[3Jafter\r\n", "before\nafter\n"),
        ("before\r\n\r\n\x1b[2J\x1b[Hafter\r\n", "before\n\nafter\n"),
        ("before\x1b[H\x1b[Jafter", "before\nafter"),
        ("before\r\n\x1b[2Jafter", "before\nafter"),
        ("before\r\n\x1bcafter", "before\nafter"),
        ("before\r\n\x1b[1J\x1b[Hafter", "before\nafter"),
    ]);
}

#[test]
fn the_alternate_screen_is_left_out() {
    reads(&[
        ("a\r\n\x1b[?1049h\x1b[2Jhidden\r\n\x1b[5;9r\x1b[?1049lb\r\n", "a\nb\n"),
        ("a\x1b[?1;47hhidden\x1b[?47lb", "ab"),
        ("a\r\n\x1b[?1047hhidden", "a\n"),
    ]);
}

#[test]
fn a_status_bar_outside_the_scroll_region_is_left_out() {
    let bar = "\x1b7\x1b[4;0fProgress: 50%\x1b8";
    let lines = (1..=6).map(|n| format!("step {n}\r\n{bar}")).collect::<String>();
    let bytes = format!("\r\n\x1b7\x1b[0;3r\x1b8\x1b[1A{lines}\x1b7\x1b[0;4r\x1b8\x1b[Jdone\r\n");
    reads_at(Size::new(20, 4), &[(&bytes, "step 1\nstep 2\nstep 3\nstep 4\nstep 5\nstep 6\ndone\n")]);
}

#[test]
fn lines_that_scroll_under_a_header_follow_it() {
    reads_at(Size::new(20, 3), &[("header\r\n\x1b[2;3r\x1b[2H1\r\n2\r\n3\r\n4", "header\n1\n2\n3\n4")]);
}

#[test]
fn absolute_positions_draw_lines() {
    reads(&[
        ("\x1b[?25l\x1b[2J\x1b[m\x1b[Hone\x1b[3;1Hthree\x1b[K\r\n\x1b[1;1HONE\x1b[4;1H\x1b[?25h", "ONE\n\nthree\n"),
        ("\x1b[12;1H10%\x1b[12;1H99%\r\ndone", "99%\ndone"),
        ("\x1b[3;1Hlow\x1b[1;1Hhigh", "high\n\nlow"),
    ]);
}

#[test]
fn line_drawing_and_repeats_are_spelled_out() {
    reads(&[("\x1b(0lqk\x1b(B q", "┌─┐ q"), ("-\x1b[4b", "-----")]);
}

#[test]
fn huge_counts_act_on_one_row_or_screen() {
    reads_at(
        Size::new(4, 3),
        &[
            ("x\x1b[65535b", "xxxxx"),
            ("\x1b[99999999999Cx", "   x"),
            ("ab\r\x1b[65535@", ""),
            ("a\x1b[65535S", "a\n\n\n"),
        ],
    );
}

#[test]
fn an_unterminated_string_does_not_swallow_everything() {
    reads(&[
        ("\x1b]0;title\r\nnext\r\n", "\nnext\n"),
        ("\x1bPx\r\nnext", "\nnext"),
        ("\x1b]52;c;YQ\r\nYQ\x07next", "next"),
    ]);
    let text = text_of(Size::default(), [b"\x1b]0;", &vec![b'a'; (4 << 20) + 8][..], b"end"]);
    assert_eq!(text, "aaaaaaaaaaend");
}

#[test]
fn a_malformed_or_overlong_sequence_is_ignored_as_on_the_screen() {
    let overlong = format!("ab\x1b[{}1Dc", "0".repeat(300));
    reads(&[("ab\r\x1b[0?K", "ab"), (&overlong, "abc"), ("a\x1b]6973;cut\x1b[1mb", "ab")]);
}

#[test]
fn an_endless_line_is_handed_out_as_it_comes() {
    for (start, unit) in [("", "a"), ("", "中"), ("", "\t"), ("", "\u{301}"), ("\r", "a"), ("\x1b[A", "a")] {
        let line = unit.repeat(300_000 / unit.len());
        let mut transcript = Transcript::new(Size::default());
        let mut text = String::new();
        transcript.feed(start.as_bytes(), &mut text);
        for piece in line.as_bytes().chunks(4000) {
            transcript.feed(piece, &mut text);
        }
        assert!(transcript.held().len() < 50_000, "{unit:?}");
        assert!(text + &transcript.held() == line, "{unit:?}");
    }
}

#[test]
fn a_huge_line_is_edited_at_the_right_column() {
    let bytes = format!("{}\rx", "中".repeat(60 * 1000 + 2));
    for len in [777, 100_000] {
        assert!(text_of(Size::default(), bytes.as_bytes().chunks(len)) == format!("{}x 中", "中".repeat(60 * 1000)));
    }
}

#[test]
fn a_boundary_ends_the_line_and_hands_out_everything() {
    let mut transcript = Transcript::new(Size::default());
    let mut text = String::new();
    let bytes = [b"a\r\nb\x1b[?1049h\x1b]0;open", BOUNDARY, BOUNDARY].concat();
    transcript.feed(&bytes, &mut text);
    assert_eq!(text, "a\nb\n");
    assert_eq!(transcript.held(), "");
    assert_eq!(transcript.checkpoint(), Some(Checkpoint { offset: bytes.len() as u64, line: 2 }));
}

#[test]
fn checkpoints_keep_up_with_a_flood() {
    for line in ["plain\r\n", "\x1b[32mok\x1b(B\x1b[m\r\n", "[=> ] 1/9\r\x1b[KCompiling\r\n", "1%\r2%\r\n"] {
        let mut transcript = Transcript::new(Size::default());
        let bytes = format!("\x1b[H\x1b[2J\x1b7x\r\n\x1b[A{}", line.repeat(1000));
        transcript.feed(bytes.as_bytes(), &mut String::new());
        assert!(transcript.checkpoint().unwrap().line > 900, "{line:?}");
    }
}

#[test]
fn half_a_character_counts_as_it_is_shown() {
    let mut transcript = Transcript::new(Size::new(2, 4));
    transcript.feed(b"abc\x1b[A\xe4", &mut String::new());
    assert_eq!(transcript.held(), "a\u{fffd}\nc");
    assert_eq!(transcript.line_feeds(), 1);
}

#[test]
fn a_resize_changes_where_rows_break() {
    let mut transcript = Transcript::new(Size::new(20, 5));
    let mut text = String::new();
    transcript.feed(b"a\r\nb\r\nc\r\nx\r\n\x1b[Ad\r\n", &mut text);
    transcript.resize(Size::new(4, 2));
    transcript.feed(b"012345\rx", &mut text);
    assert_eq!(text + &transcript.held(), "a\nb\nc\nd\n0123x5");
}
