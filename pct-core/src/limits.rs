//! How much pct accepts at once. `docs/reliability.md` lists these for users.

use crate::{Error, ErrorCode};

/// The text of a command, in bytes.
pub const COMMAND: usize = 4 << 20;
/// The text of a command that is typed into a nested shell, in bytes.
pub const INSIDE: usize = 256 << 10;
/// Typed input that a command has not read yet, in bytes.
pub const INPUT: usize = 1 << 20;
/// A message between a client and a server, in bytes. JSON can take six bytes for each byte of a command.
pub const FRAME: usize = 6 * COMMAND + (1 << 20);
/// The text of a regular expression, in bytes.
pub const PATTERN: usize = 16 << 10;
/// A compiled regular expression, in bytes.
pub const COMPILED_PATTERN: usize = 4 << 20;
/// The label of a phase, in bytes.
pub const PHASE: usize = 256;
/// Callers that wait for their turn in one session.
pub const QUEUE: usize = 128;
/// The jobs of one session.
pub const JOBS: usize = 16;
/// The copies of one session's shell in which commands run in parallel.
pub const COPIES: usize = 32;
/// Connections to one session.
pub const CONNECTIONS: usize = 256;
/// Pipes of ended commands that their background processes still hold, in one session.
pub const HELD_PIPES: usize = 128;
/// What a shell reports about itself after a command, in bytes.
pub const REPORT: usize = 8 << 20;

/// Refuses `what` if it is longer than `limit` bytes.
pub fn check(what: &str, length: usize, limit: usize, hint: &str) -> Result<(), Error> {
    if length <= limit {
        return Ok(());
    }
    Err(Error::new(ErrorCode::TooLarge, format!("{what} is over the limit of {limit} bytes"), hint))
}

/// Refuses text that no shell can be given.
pub fn check_command(text: &str) -> Result<(), Error> {
    check("the command", text.len(), COMMAND, "save it in a file and run that")?;
    if text.contains('\0') {
        return Err(Error::usage("the command holds a NUL byte", "write it as an escape, such as printf '\\0'"));
    }
    Ok(())
}
