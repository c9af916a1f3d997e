//! The cursor's line, modes, tidying, repainting and resizing.

use pct_core::Size;
use pct_core::screen::Modes;

use crate::{BOUNDARY, feed, screen};

#[test]
fn the_cursor_line_joins_wrapped_rows_and_keeps_trailing_spaces() {
    assert_eq!(screen(10, 4, "before\r\nYour project name ").cursor_line(), "Your project name ");
    assert_eq!(screen(10, 4, "中文 [y/n]\x1b[5D").cursor_line(), "中文");
    assert_eq!(screen(10, 4, "Password: ").cursor_line(), "Password: ");
    assert_eq!(screen(10, 4, "done\r\n").cursor_line(), "");
}

#[test]
fn modes_are_current_without_drawing() {
    let mut screen = screen(10, 4, "text\x1b[?1;2004h\x1b=");
    let modes = screen.modes();
    assert!(modes.application_cursor);
    assert!(modes.application_keypad);
    assert!(modes.bracketed_paste);
    feed(&mut screen, "\x1b[?1l\x1b>\x1b[?2004l");
    assert_eq!(screen.modes(), Modes::default());
}

#[test]
fn a_prompt_needs_no_tidying() {
    let round = format!("\x1b[?2004l\r{BOUNDARY}\x1b[32mok\x1b[m\r\n{BOUNDARY}\x1b[?2004h\x1b[?1h\x1b=\x1b]0;~\x07$ ");
    assert_eq!(screen(10, 4, round).tidy(), b"");
}

#[test]
fn tidying_after_a_dead_editor_returns_to_the_shell() {
    let editor = "\x1b[?1049h\x1b[?1;2004;1002;1006h\x1b=\x1b[?25l\x1b[2;3r\x1b[44m\x1b(0\x1b[6 qtext";
    let mut dead = screen(10, 4, format!("$ vi\r\n{editor}"));
    let undo = dead.tidy();
    feed(&mut dead, undo);
    assert_eq!(dead.snapshot(), screen(10, 4, "$ vi\r\n").snapshot());
    assert_eq!(dead.modes(), Modes::default());
    assert_eq!(feed(&mut dead, "\x1b[?1002$p\x1bP$qr\x1b\\"), "\x1b[?1002;2$y\x1bP1$r1;4r\x1b\\");
}

#[test]
fn tidying_a_scroll_region_keeps_the_cursor() {
    let mut dead = screen(10, 4, "\x1b[1;3r\x1b[2Hhalf\x1b[8m");
    let undo = dead.tidy();
    assert!(undo.ends_with(b"\x1b[0m"));
    feed(&mut dead, undo);
    assert_eq!(dead.cursor_line(), "half");
}

#[test]
fn a_repaint_has_the_main_screen_under_the_alternate_one() {
    let repaint = screen(10, 4, "$ vi\r\n\x1b[?1049h\x1b[?1000h\x1b[Htext").repaint();
    let text = String::from_utf8(repaint.clone()).unwrap();
    assert!(text.contains("\x1b[?1000h"));
    assert!(["\x1b[3J", "\x1b[2J", "\x1bc", "\n"].iter().all(|harmful| !text.contains(harmful)));
    let mut viewer = screen(10, 4, repaint);
    assert_eq!(viewer.snapshot().text(), "text\n");
    feed(&mut viewer, "\x1b[?1049l$");
    assert_eq!(viewer.snapshot().text(), "$ vi\n$\n");
}

#[test]
fn a_repaint_looks_the_same_on_a_larger_terminal() {
    let mut session = screen(5, 4, "wrapped\r\n中文字");
    let mut viewer = screen(20, 9, "junk\r\n".repeat(8));
    feed(&mut viewer, session.repaint());
    assert_eq!(viewer.snapshot().text().replace('\u{3000}', ""), session.snapshot().text());
}

#[test]
fn a_repaint_in_the_middle_of_a_sequence_lets_it_finish() {
    let mut viewer = screen(10, 4, screen(10, 4, "a\x1b[3").repaint());
    feed(&mut viewer, "Cb");
    assert_eq!(viewer.snapshot().text(), "a   b\n");
}

#[test]
fn resizing_wraps_lines_afresh() {
    let mut screen = screen(12, 5, "a long line\r\n$ 中文 ");
    screen.resize(Size::new(5, 5));
    assert_eq!(screen.snapshot().text(), "a lon\ng lin\ne\n$ 中\n文\n");
    assert_eq!(screen.cursor_line(), "$ 中文 ");
    screen.resize(Size::new(12, 5));
    assert_eq!(screen.snapshot(), crate::screen(12, 5, "a long line\r\n$ 中文 ").snapshot());
}

#[test]
fn text_goes_on_after_a_resize_that_fills_the_cursors_row() {
    let mut screen = screen(10, 4, "abcd");
    screen.resize(Size::new(4, 4));
    feed(&mut screen, "e");
    assert_eq!(screen.cursor_line(), "abcde");
}

#[test]
fn a_shorter_screen_keeps_the_cursors_row() {
    let mut screen = screen(10, 6, "1\r\n2\r\n3\r\n$ ");
    screen.resize(Size::new(10, 2));
    assert_eq!(screen.snapshot().text(), "3\n$\n");
}

#[test]
fn the_prompt_returns_to_the_right_row_after_a_resize_under_an_editor() {
    let mut screen = screen(10, 4, "$ vi notes\r\n\x1b[?1049h\x1b[H0123456789");
    screen.resize(Size::new(5, 4));
    assert_eq!(screen.snapshot().text(), "01234\n");
    feed(&mut screen, "\x1b[?1049l$");
    assert_eq!(screen.snapshot().text(), "$ vi\nnotes\n$\n");
}
