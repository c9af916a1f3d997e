//! The speed of the terminal itself.

use std::io::Read;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pct_core::Size;
use portable_pty::{CommandBuilder, PtySize};

use crate::fixture::Fixture;

/// Runs a command on a new terminal, and only counts what it prints. The clock starts at the first byte, so that no
/// start-up counts against the limit.
pub fn read_and_discard(fixture: &Fixture, command: &str, expected: usize) -> Result<Duration> {
    let size = PtySize { rows: Size::default().rows(), cols: Size::default().columns(), ..PtySize::default() };
    let terminal = portable_pty::native_pty_system().openpty(size)?;
    let mut program = CommandBuilder::from_argv(command.split(' ').map(Into::into).collect());
    program.cwd(fixture.home());
    let mut child = terminal.slave.spawn_command(program)?;
    drop(terminal.slave);
    let mut reader = terminal.master.try_clone_reader()?;
    let mut buffer = vec![0; 64 << 10];
    let mut total = reader.read(&mut buffer[..1])?;
    let began = Instant::now();
    while let Ok(length @ 1..) = reader.read(&mut buffer) {
        total += length;
    }
    let time = began.elapsed();
    ensure!(child.wait()?.success() && total == expected, "`{command}` gave {total} of {expected} bytes");
    Ok(time)
}
