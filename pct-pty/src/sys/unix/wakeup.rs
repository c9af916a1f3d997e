//! A channel that cuts a wait for descriptors short.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

/// Neither end ever blocks.
pub(super) struct Wakeup {
    reader: UnixStream,
    writer: UnixStream,
}

impl Wakeup {
    pub(super) fn new() -> io::Result<Self> {
        let (reader, writer) = UnixStream::pair()?;
        reader.set_nonblocking(true)?;
        writer.set_nonblocking(true)?;
        Ok(Self { reader, writer })
    }

    /// Makes the channel readable. A signal handler may call this, so it cannot log. Nor is there a need: the write only
    /// fails when the channel is full, and then it is readable already.
    pub(super) fn send(&self, byte: u8) {
        _ = rustix::io::write(&self.writer, &[byte]);
    }

    /// The oldest byte that was sent, if there is one.
    pub(super) fn receive(&self) -> Option<u8> {
        let mut byte = [0];
        match rustix::io::read(&self.reader, &mut byte) {
            Ok(1) => Some(byte[0]),
            _ => None,
        }
    }

    /// Forgets all that was sent.
    pub(super) fn clear(&self) {
        let mut buffer = [0; 64];
        while rustix::io::read(&self.reader, &mut buffer) == Ok(buffer.len()) {}
    }
}

impl AsFd for Wakeup {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}
