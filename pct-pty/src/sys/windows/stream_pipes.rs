//! No shell here can be given pipes for one command, so these cannot be made.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) fn is_stdin_null() -> bool {
    false
}

pub(crate) fn link_to_null(_path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) enum PipeName {}

impl PipeName {
    pub(crate) fn create(_path: PathBuf) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn open_reader(&self) -> io::Result<PipeEnd> {
        match *self {}
    }

    pub(crate) fn open_writer(&self) -> io::Result<PipeEnd> {
        match *self {}
    }
}

pub(crate) enum PipeEnd {}

impl PipeEnd {
    pub(crate) fn read(&self, _buffer: &mut Vec<u8>) -> bool {
        match *self {}
    }

    pub(crate) fn unread(&self) -> usize {
        match *self {}
    }

    pub(crate) fn write(&self, _bytes: &[u8]) -> Option<usize> {
        match *self {}
    }

    pub(crate) fn enlarge(&self, _bytes: usize) {
        match *self {}
    }
}
