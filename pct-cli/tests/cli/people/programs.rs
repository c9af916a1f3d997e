//! Real full-screen programs, and tmux as a terminal whose emulator is not pct's.

use pct_pty::Size;
use serde_json::json;

use super::{attach, fixture};
use crate::keys::CTRL_O;
use crate::support::{Fixture, PCT, assert_fields, eventually};
use crate::terminal::TestTerminal;

#[test]
#[ignore = "needs vim"]
fn vim_survives_a_reattach_and_a_resize() {
    let fixture = fixture();
    fixture.write("main.rs", &"fn main() { println!(\"宽 text\"); }\n".repeat(200));
    let mut terminal = attach(&fixture);
    terminal.enter("vim -n -u DEFAULTS -c 'set number' main.rs");
    terminal.wait_for_text("23 fn main");
    terminal.press("100GOunsaved");
    terminal.wait_for_text("100 unsaved");
    terminal.wait_for_same_screen(&fixture);
    terminal.detach();
    let mut terminal = TestTerminal::open(&fixture, Size::new(50, 30), PCT, &["attach"]);
    terminal.wait_for_text("100 unsaved");
    terminal.wait_for_same_screen(&fixture);
    terminal.resize(Size::new(90, 15));
    terminal.press(" work");
    terminal.wait_for_text("100 unsaved work");
    terminal.wait_for_same_screen(&fixture);
    terminal.enter(&format!("{CTRL_O}:wq"));
    assert_fields(fixture.wait_for_command(1), json!({ "exitCode": 0 }));
    assert_eq!(fixture.sh("sed -n 100p main.rs"), "unsaved work\n");
    terminal.wait_for_prompt();
    terminal.wait_for_same_screen(&fixture);
    terminal.detach();
}

/// The fixture's own tmux server, which is ended when this is dropped.
struct TmuxServer<'a>(&'a Fixture);

impl Drop for TmuxServer<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.0.program("tmux").arg("kill-server").output() {
            eprintln!("cannot end tmux: {error}");
        }
    }
}

#[test]
#[ignore = "needs tmux and htop"]
fn tmux_shows_htop_as_the_session_has_it() {
    let fixture = fixture();
    let root = fixture.root.clone();
    let fixture = fixture.with("TMUX_TMPDIR", root);
    let _tmux = TmuxServer(&fixture);
    fixture.start_running("echo up; htop --readonly -d 100 -p $$");
    let mut terminal = TestTerminal::pct(&fixture, &["attach", "--tmux"]);
    for size in [Size::new(80, 24), Size::new(100, 30)] {
        terminal.resize(size);
        eventually("the pane is the session's screen", || {
            let screen = fixture.client().screen().unwrap();
            let pane = fixture.sh("tmux capture-pane -p || true");
            screen.size.columns() == size.columns() && pane.contains("F10Quit") && pane == screen.text()
        });
    }
    assert_eq!(fixture.sh("tmux list-sessions -F '#S'"), "demo-code-session\n");
    // tmux takes the prefix for itself, and the pane stays attached.
    terminal.press_detach();
    assert_eq!(terminal.exit_status(), 0);
    let terminal = TestTerminal::pct(&fixture, &["attach", "--tmux"]);
    terminal.wait_for_text("F10Quit");
    fixture.wait_for_viewers(1);
    terminal.press("q");
    assert_fields(fixture.wait_for_command(1), json!({ "exitCode": 0 }));
}
