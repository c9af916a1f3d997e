//! Text and sequences land where they do on an xterm.

use pct_core::screen::Color;

use crate::{BOUNDARY, feed, screen, shown};

#[test]
fn a_character_split_between_reads_is_drawn_whole() {
    let mut screen = screen(10, 4, "");
    for byte in "éaé中😀".bytes() {
        feed(&mut screen, [byte]);
        screen.snapshot();
    }
    assert_eq!(screen.snapshot().text(), "éaé中😀\n");
}

#[test]
fn invalid_utf8_shows_as_replacement_characters() {
    assert_eq!(shown(b"a\xffb\xe4\xb8c"), "a\u{fffd}b\u{fffd}c\n");
}

#[test]
fn an_emoji_selector_at_the_right_edge_loses_nothing() {
    let text = screen(120, 40, "kept\x1b[40H\x1b[120G❤\u{fe0f}\x1b[A\x1b[120Gx").snapshot().text();
    assert!(text.starts_with("kept\n"), "{text}");
    assert!(text.ends_with(&format!("x\n{}❤\u{fe0f}\n", " ".repeat(119))), "{text}");
}

#[test]
fn a_wide_character_that_does_not_fit_wraps_its_line() {
    let snapshot = screen(5, 4, "中文字符").snapshot();
    assert_eq!(snapshot.text(), "中文\n字符\n");
    assert_eq!(snapshot.joined_text(), "中文字符\n");
}

#[test]
fn without_autowrap_the_last_column_is_overwritten() {
    assert_eq!(shown("\x1b[?7l0123456789abc\x1b[?7h\r\nnext"), "012345678c\nnext\n");
    assert_eq!(shown("\x1b[?7l012345678中"), "01234567中\n");
}

#[test]
fn insert_mode_pushes_the_row_to_the_right() {
    assert_eq!(shown("0123456789\r\x1b[4hab\x1b[4lc"), "abc1234567\n");
}

#[test]
fn the_line_drawing_set_draws_boxes() {
    assert_eq!(shown("\x1b(0lqk\x1b(Bq\r\n\x1b)0\x0emvj\x0fq"), "┌─┐q\n└┴┘q\n");
}

#[test]
fn index_next_line_and_reverse_index_move_and_scroll() {
    assert_eq!(shown("a\x1bDb\x1bEc"), "a\n b\nc\n");
    assert_eq!(shown("a\x1bMb"), " b\na\n");
    assert_eq!(shown("\x1b[2;3r\x1b[2Ha\x1b[H\x1bMb"), "b\na\n");
}

#[test]
fn every_way_to_save_the_cursor_restores_it() {
    for (save, restore) in [("\x1b7", "\x1b8"), ("\x1b[s", "\x1b[u"), ("\x1b[?1048h", "\x1b[?1048l")] {
        assert_eq!(shown(format!("a{save}\x1b[3;3Hb\x1b(0{restore}q")), "aq\n\n  b\n");
    }
}

#[test]
fn every_alternate_screen_keeps_the_main_one() {
    for mode in [47, 1047, 1049] {
        let mut screen = screen(10, 4, format!("main\x1b[?{mode}h\x1b[2Hover"));
        assert!(screen.modes().alternate_screen);
        assert_eq!(screen.snapshot().text(), "\nover\n");
        feed(&mut screen, format!("\x1b[?{mode}l"));
        assert_eq!(screen.snapshot().text(), "main\n");
    }
}

#[test]
fn the_alternate_screen_has_a_saved_cursor_of_its_own() {
    assert_eq!(shown("a\x1b[?1049h\x1b[3;3H\x1b[31m\x1b7\x1b[?1049lb"), "ab\n");
}

#[test]
fn tab_stops_can_be_set_cleared_and_walked_backwards() {
    assert_eq!(shown("a\tb\tc"), "a       bc\n");
    assert_eq!(shown("\x1b[3g\x1b[4G\x1bH\x1b[7G\x1bH\r\ta\tb\x1b[2Zc"), "   c  b\n");
}

#[test]
fn a_scroll_region_keeps_the_rows_outside_it() {
    let lines = "x\r\n".repeat(1000);
    assert_eq!(shown(format!("top\x1b[4Hbottom\x1b[2;3r\x1b[2H{lines}last")), "top\nx\nlast\nbottom\n");
}

#[test]
fn origin_mode_counts_from_the_region() {
    assert_eq!(shown("\x1b[2;3r\x1b[?6ha\x1b[9;2Hb\x1b[1dc"), "\na c\n b\n");
}

#[test]
fn repeating_is_limited_to_a_row() {
    assert_eq!(shown("-\x1b[4b"), "-----\n");
    assert_eq!(shown("-\x1b[65535b"), "----------\n-\n");
}

#[test]
fn new_cells_take_the_background_and_no_other_attribute() {
    for (edit, row) in [("2K", 0), ("10X", 0), ("10@", 0), ("10P", 0), ("L", 0), ("T", 0), ("M", 3), ("S", 3)] {
        let snapshot = screen(10, 4, format!("\x1b[4;7;31;44m\x1b[{edit}")).snapshot();
        let [span] = &snapshot.rows[row].spans[..] else { panic!("{edit}: {snapshot:?}") };
        assert_eq!(span.text.len(), 10, "{edit}");
        assert_eq!(span.style.background, Some(Color::Indexed(4)), "{edit}");
        assert!(!span.style.inverse, "{edit}");
        assert!(!span.style.underline, "{edit}");
    }
}

#[test]
fn colours_are_read_in_every_notation() {
    let style = |sgr: &str| screen(10, 4, format!("\x1b[{sgr}mx")).snapshot().rows[0].spans[0].style;
    for sgr in ["38;2;1;2;3", "38:2:1:2:3", "38:2::1:2:3"] {
        assert_eq!(style(sgr).foreground, Some(Color::Rgb([1, 2, 3])), "{sgr}");
    }
    assert_eq!(style("48:5:200").background, Some(Color::Indexed(200)));
    assert_eq!(style("58;5;1;4:3;92"), style("4;38;5;10"));
}

#[test]
fn a_boundary_ends_any_unfinished_sequence() {
    let endless = "x".repeat(100_000);
    for start in ["\x1b", "\x1b(", "\x1b[1;", "\x1b]0;", "\x1b]0;\x1b", "\x1bP", "\x1b_", &format!("\x1b]{endless}")] {
        assert_eq!(shown(format!("a{start}{BOUNDARY}b")), "ab\n");
    }
}

#[test]
fn an_overlong_sequence_is_ignored() {
    assert_eq!(shown(format!("a\x1b[{}Hb", "1;".repeat(1000))), "ab\n");
}

#[test]
fn floods_of_every_shape_end_on_the_right_screen() {
    let flood = |each: fn(usize) -> String| screen(10, 4, (0..60_000).map(each).collect::<String>()).snapshot().text();
    assert_eq!(flood(|n| format!("{n}\r\n")), "59997\n59998\n59999\n");
    assert_eq!(flood(|n| format!("{n:05}")), "5999259993\n5999459995\n5999659997\n5999859999\n");
    assert_eq!(flood(|n| format!("\r{}", 60_000 - n)), "10000\n");
}
