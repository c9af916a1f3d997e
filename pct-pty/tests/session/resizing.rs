//! A command's text is read at the size that the terminal had when each part of it was written.

use pct_pty::{Log, Size, Wait};

use crate::{PAUSE, ScratchSession};

#[test]
fn text_follows_a_resize_from_wherever_it_is_read() {
    let session = ScratchSession::new();
    // A carriage return goes back to the start of the row, so the result shows where the line had wrapped.
    let redraw = format!(r"printf '{}\r{}\n'", "a".repeat(150), "b".repeat(150));
    let narrow = format!("{}{}\n", "a".repeat(120), "b".repeat(150));
    let wide = format!("{}\n", "b".repeat(150));
    let script = format!("{redraw}; echo up; {PAUSE}; {redraw}; seq 100000; {redraw}");
    let before = session.run_with(script, &Wait::new().until("up")).unwrap();

    session.resize(Size::new(200, 30)).unwrap();
    session.resume();

    let whole = session.wait(None, &Wait::new().max_output(0)).unwrap().output;
    assert!(whole.starts_with(&format!("{narrow}up\n{wide}1\n")));
    assert!(whole.ends_with(&format!("100000\n{wide}")));
    let after = session.wait(None, &Wait::new().since(before.cursor).max_output(0)).unwrap().output;
    assert_eq!(format!("{}{after}", before.output), whole);
    assert_eq!(session.log(&Log::new().tail(1)).unwrap().output, wide);
    let everything = session.log(&Log::new().whole_session(true).max_output(0)).unwrap().output;
    assert!(everything.contains(&whole));
}
