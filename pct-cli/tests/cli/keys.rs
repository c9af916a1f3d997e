//! The bytes that a terminal sends for each key. They are not taken from pct, so that they check its own.

pub const CTRL_A: &str = "\x01";
pub const CTRL_B: &str = "\x02";
pub const CTRL_C: &str = "\x03";
pub const CTRL_D: &str = "\x04";
pub const CTRL_O: &str = "\x0f";
pub const CTRL_S: &str = "\x13";
pub const CTRL_U: &str = "\x15";
pub const BACKSPACE: &str = "\x7f";
pub const ENTER: &str = "\r";
pub const ESCAPE: &str = "\x1b";
pub const TAB: &str = "\t";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
/// Up, once a program has asked for application cursor keys.
pub const APPLICATION_UP: &str = "\x1bOA";
