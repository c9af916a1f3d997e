//! The screen, its snapshots and the relay.

mod drawing;
mod properties;
mod queries;
mod recordings;
mod relay;
mod snapshots;
mod state;

use pct_core::Size;
use pct_core::screen::Screen;

/// What a session writes between commands.
const CUT: &str = "\x18\x1b]6973;cut\x1b\\";

fn screen(columns: u16, rows: u16, output: impl AsRef<[u8]>) -> Screen {
    let mut screen = Screen::new(Size::new(columns, rows));
    feed(&mut screen, output);
    screen
}

/// Returns the replies.
fn feed(screen: &mut Screen, output: impl AsRef<[u8]>) -> String {
    let mut replies = Vec::new();
    screen.feed(output.as_ref(), &mut replies);
    String::from_utf8(replies).unwrap()
}

/// What a screen of ten columns and four rows shows.
fn shown(output: impl AsRef<[u8]>) -> String {
    screen(10, 4, output).snapshot().text()
}
