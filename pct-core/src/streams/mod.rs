//! The output of a command whose streams are pipes, which may be any bytes at all.

mod excerpt;
mod terminal_form;

pub use excerpt::StreamExcerpt;
pub use terminal_form::TerminalForm;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// One of a command's two output streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

impl Stream {
    /// Both, in the order of their [`index`](Self::index).
    pub const BOTH: [Self; 2] = [Self::Stdout, Self::Stderr];

    /// Its place in an array that has something for each stream.
    pub fn index(self) -> usize {
        self as usize
    }
}

impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
        })
    }
}

impl FromStr for Stream {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "stdout" => Ok(Self::Stdout),
            "stderr" => Ok(Self::Stderr),
            _ => Err(Error::usage(format!("there is no stream {name}"), "choose stdout or stderr")),
        }
    }
}
