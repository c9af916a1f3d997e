//! Real programs' output, recorded by `recordings/record.sh`, gives the screen that tmux shows for it.

use pct_core::screen::{Row, Snapshot, Style};

use crate::{feed, screen};

/// Every character that can be seen, with its cell and its style.
fn visible_cells(snapshot: &Snapshot) -> Vec<(usize, usize, String, Style)> {
    let of_row = |(index, row): (usize, &Row)| {
        let visible = row.glyphs().filter(|glyph| glyph.text != " ");
        visible.map(|glyph| (index, glyph.column, glyph.text.to_owned(), glyph.style)).collect::<Vec<_>>()
    };
    snapshot.rows.iter().enumerate().flat_map(of_row).collect()
}

fn replay(name: &str) {
    let path = |kind| format!("{}/tests/screen/recordings/{name}.{kind}", env!("CARGO_MANIFEST_DIR"));
    let raw = std::fs::read(path("raw")).unwrap();
    let [text, ansi] = ["txt", "ansi"].map(|kind| std::fs::read_to_string(path(kind)).unwrap());
    let snapshot = screen(80, 24, &raw).snapshot();
    // tmux gives the line-drawing set as letters, between SO and SI in its coloured form.
    let expected = screen(80, 24, format!("\x1b)0{}", ansi.trim_end_matches('\n').replace('\n', "\r\n"))).snapshot();
    assert_eq!(snapshot.text(), expected.text());
    assert_eq!(visible_cells(&snapshot), visible_cells(&expected));
    if !ansi.contains('\x0e') {
        assert_eq!(snapshot.text().trim_end(), text.trim_end());
    }

    for attach_at in (0..raw.len()).step_by(211) {
        let mut viewer = screen(80, 24, screen(80, 24, &raw[..attach_at]).repaint());
        feed(&mut viewer, &raw[attach_at..]);
        assert_eq!(viewer.snapshot(), snapshot, "for a viewer who came at byte {attach_at}");
    }
}

#[test]
fn vim_draws_as_in_tmux() {
    replay("vim");
}

#[test]
fn less_draws_as_in_tmux() {
    replay("less");
}

#[test]
fn htop_draws_as_in_tmux() {
    replay("htop");
}

#[test]
fn the_python_prompt_draws_as_in_tmux() {
    replay("python");
}

#[test]
fn curses_draws_as_in_tmux() {
    replay("curses");
}
