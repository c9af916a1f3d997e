//! Terminals of several sizes and speeds.

use pct_pty::Size;
use serde_json::json;

use super::{attach, fixture};
use crate::keys::{CTRL_C, CTRL_S, ENTER};
use crate::support::{Fixture, PCT, assert_fields, eventually};
use crate::terminal::TestTerminal;

fn wait_for_size(fixture: &Fixture, columns: u16, rows: u16) {
    eventually("the size", || fixture.run(&[], "stty size")["output"] == format!("{rows} {columns}\n"));
}

#[test]
fn the_size_fits_every_terminal_that_can_type() {
    let fixture = fixture();
    let mut wide = attach(&fixture);
    wait_for_size(&fixture, 80, 24);
    wide.resize(Size::new(100, 20));
    wait_for_size(&fixture, 100, 20);
    wide.wait_for_same_screen(&fixture);
    let mut tall = TestTerminal::open(&fixture, Size::new(50, 60), PCT, &["attach"]);
    wait_for_size(&fixture, 50, 20);
    fixture.assert_asks(r"printf '\e[?1049h\e[H%060d\e[20Hbot%s' 1 tom; read -rs; printf '\e[?1049l'", "bottom");
    for terminal in [&wide, &tall] {
        terminal.wait_for_text("bottom");
        assert_eq!(terminal.screen().text(), fixture.client().screen().unwrap().text());
    }
    wide.press(ENTER);
    wide.wait_for_prompt();
    wide.detach();
    wait_for_size(&fixture, 50, 60);
    tall.wait_for_same_screen(&fixture);
    tall.detach();
    wait_for_size(&fixture, 120, 40);
}

#[test]
fn a_read_only_terminal_sees_all_and_changes_nothing() {
    let fixture = fixture();
    let mut terminal = TestTerminal::open(&fixture, Size::new(40, 10), PCT, &["attach", "--read-only"]);
    terminal.wait_for_prompt();
    terminal.enter("touch made");
    terminal.resize(Size::new(44, 12));
    fixture.assert_output("stty size", "40 120\n", 0);
    terminal.wait_for_text("40 120");
    terminal.detach();
    assert_fields(fixture.assert_output("stty size; test -e made", "40 120\n", 1), json!({ "id": 2 }));
}

#[test]
fn a_frozen_terminal_holds_nothing_up_and_catches_up_with_a_repaint() {
    let fixture = fixture();
    let mut terminal = attach(&fixture);
    terminal.freeze(true);
    assert_fields(fixture.run(&[], "seq -f '%079g' 100000"), json!({ "exit": 0, "lines": 100_000 }));
    terminal.freeze(false);
    terminal.wait_for_text("0100000\n");
    terminal.wait_for_same_screen(&fixture);
    assert!(terminal.received().len() < 4 << 20);
    terminal.detach();
}

#[test]
fn keys_work_on_a_terminal_that_takes_no_output() {
    let fixture = fixture();
    let terminal = attach(&fixture);
    terminal.freeze(true);
    fixture.start_running("seq -f '%079g' 5000; sh -c 'echo up; exec sleep 600'");
    terminal.press(CTRL_C);
    assert_fields(fixture.wait_for_command(1), json!({ "exitCode": 130 }));
    terminal.press_detach();
    fixture.wait_for_viewers(0);
}

#[test]
fn output_that_a_person_has_paused_goes_on_when_they_leave() {
    let fixture = fixture();
    let mut terminal = attach(&fixture);
    fixture.start_running("echo up; read -rs; touch read; echo resumed");
    terminal.press(&[CTRL_S, ENTER].concat());
    eventually("the line is read", || fixture.dir.join("read").exists());
    terminal.detach();
    assert_fields(fixture.wait_for_command(1), json!({ "output": "up\nresumed\n" }));
}
