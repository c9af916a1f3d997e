//! Terminals of several sizes and speeds.

use pct_pty::Size;
use serde_json::json;

use super::{attach, lab};
use crate::desk::Desk;
use crate::lab::{Lab, PCT, eventually, has};

fn has_size(lab: &Lab, columns: u16, rows: u16) {
    eventually("the size", || lab.run(&[], "stty size")["output"] == format!("{rows} {columns}\n"));
}

#[test]
fn the_size_fits_every_terminal_that_can_type() {
    let lab = lab();
    let mut wide = attach(&lab);
    has_size(&lab, 80, 24);
    wide.resize(Size::new(100, 20));
    has_size(&lab, 100, 20);
    wide.mirrors(&lab);
    let mut tall = Desk::open(&lab, Size::new(50, 60), PCT, &["attach"]);
    has_size(&lab, 50, 20);
    lab.asks(r"printf '\e[?1049h\e[H%060d\e[20Hbot%s' 1 tom; read -rs; printf '\e[?1049l'", "bottom");
    for desk in [&wide, &tall] {
        desk.shows("bottom");
        assert_eq!(desk.screen().text(), lab.client().screen().unwrap().text());
    }
    wide.press("\r");
    wide.is_at_prompt();
    wide.detach();
    has_size(&lab, 50, 60);
    tall.mirrors(&lab);
    tall.detach();
    has_size(&lab, 120, 40);
}

#[test]
fn a_read_only_terminal_sees_all_and_changes_nothing() {
    let lab = lab();
    let mut desk = Desk::open(&lab, Size::new(40, 10), PCT, &["attach", "--read-only"]);
    desk.is_at_prompt();
    desk.press("touch made\r");
    desk.resize(Size::new(44, 12));
    lab.gives("stty size", "40 120\n", 0);
    desk.shows("40 120");
    desk.detach();
    has(lab.gives("stty size; test -e made", "40 120\n", 1), json!({ "id": 2 }));
}

#[test]
fn a_frozen_terminal_holds_nothing_up_and_catches_up_with_a_repaint() {
    let lab = lab();
    let mut desk = attach(&lab);
    desk.freeze(true);
    has(lab.run(&[], "seq -f '%079g' 100000"), json!({ "exit": 0, "lines": 100_000 }));
    desk.freeze(false);
    desk.shows("0100000\n");
    desk.mirrors(&lab);
    assert!(desk.received().len() < 4 << 20);
    desk.detach();
}

#[test]
fn keys_work_on_a_terminal_that_takes_no_output() {
    let lab = lab();
    let desk = attach(&lab);
    desk.freeze(true);
    lab.begin("seq -f '%079g' 5000; sh -c 'echo up; exec sleep 600'");
    desk.press("\x03");
    has(lab.ended(1), json!({ "exitCode": 130 }));
    desk.press(crate::desk::DETACH);
    lab.has_viewers(0);
}

#[test]
fn output_that_a_person_has_paused_goes_on_when_they_leave() {
    let lab = lab();
    let mut desk = attach(&lab);
    lab.begin("echo up; read -rs; touch read; echo resumed");
    desk.press("\x13\r");
    eventually("the line is read", || lab.dir.join("read").exists());
    desk.detach();
    has(lab.ended(1), json!({ "output": "up\nresumed\n" }));
}
