//! Real full-screen programs, and tmux as a terminal whose emulator is not pct's.

use pct_pty::Size;
use serde_json::json;

use super::{attach, lab};
use crate::desk::{DETACH, Desk};
use crate::lab::{Lab, PCT, eventually, has};

#[test]
#[ignore = "needs vim"]
fn vim_survives_a_reattach_and_a_resize() {
    let lab = lab();
    lab.write("main.rs", &"fn main() { println!(\"宽 text\"); }\n".repeat(200));
    let mut desk = attach(&lab);
    desk.press("vim -n -u DEFAULTS -c 'set number' main.rs\r");
    desk.shows("23 fn main");
    desk.press("100GOunsaved");
    desk.shows("100 unsaved");
    desk.mirrors(&lab);
    desk.detach();
    let mut desk = Desk::open(&lab, Size::new(50, 30), PCT, &["attach"]);
    desk.shows("100 unsaved");
    desk.mirrors(&lab);
    desk.resize(Size::new(90, 15));
    desk.press(" work");
    desk.shows("100 unsaved work");
    desk.mirrors(&lab);
    desk.press("\x0f:wq\r");
    has(lab.ended(1), json!({ "exitCode": 0 }));
    assert_eq!(lab.sh("sed -n 100p main.rs"), "unsaved work\n");
    desk.is_at_prompt();
    desk.mirrors(&lab);
    desk.detach();
}

/// The lab's own tmux server, which is ended when this is dropped.
struct Tmux<'a>(&'a Lab);

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        let _ = self.0.program("tmux").arg("kill-server").output();
    }
}

#[test]
#[ignore = "needs tmux and htop"]
fn tmux_shows_htop_as_the_session_has_it() {
    let lab = lab();
    let root = lab.root.clone();
    let lab = lab.with("TMUX_TMPDIR", root);
    let _tmux = Tmux(&lab);
    lab.begin("echo up; htop --readonly -d 100 -p $$");
    let mut desk = Desk::pct(&lab, &["attach", "--tmux"]);
    for size in [Size::new(80, 24), Size::new(100, 30)] {
        desk.resize(size);
        eventually("the pane is the session's screen", || {
            let (screen, pane) = (lab.client().screen().unwrap(), lab.sh("tmux capture-pane -p || true"));
            screen.size.columns() == size.columns() && pane.contains("F10Quit") && pane == screen.text()
        });
    }
    assert_eq!(lab.sh("tmux list-sessions -F '#S'"), "demo-code-session\n");
    // tmux takes the prefix for itself, and the pane stays attached.
    desk.press(DETACH);
    assert_eq!(desk.exit_status(), 0);
    let desk = Desk::pct(&lab, &["attach", "--tmux"]);
    desk.shows("F10Quit");
    lab.has_viewers(1);
    desk.press("q");
    has(lab.ended(1), json!({ "exitCode": 0 }));
}
