//! What is known about a command. These types are stored on disk and sent on the wire, so they only ever grow.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use crate::command_id::CommandId;
use crate::{Error, Size};

/// A place in a session's journal: the number of bytes before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Offset(pub u64);

impl Add<u64> for Offset {
    type Output = Self;

    fn add(self, bytes: u64) -> Self {
        Self(self.0.saturating_add(bytes))
    }
}

/// Moves back, at most to the start of the journal.
impl Sub<u64> for Offset {
    type Output = Self;

    fn sub(self, bytes: u64) -> Self {
        Self(self.0.saturating_sub(bytes))
    }
}

/// The bytes between two places, or 0 if they are the wrong way round.
impl Sub for Offset {
    type Output = u64;

    fn sub(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

/// A place in a journal, with the number of lines of text before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// Bytes before it.
    pub offset: Offset,
    /// Lines before it, in the whole session.
    pub line: u64,
}

/// How far a caller has read. Its text form is opaque.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Cursor {
    id: CommandId,
    offset: Offset,
}

impl Cursor {
    /// The place `offset`, reached while reading the command `id`.
    pub fn new(id: CommandId, offset: Offset) -> Self {
        Self { id, offset }
    }

    /// The command that was being read.
    pub fn id(self) -> CommandId {
        self.id
    }

    /// The place in the journal.
    pub fn offset(self) -> Offset {
        self.offset
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "c{}-{:x}", self.id, self.offset.0)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (id, offset) = text.strip_prefix('c')?.split_once('-')?;
            Some(Self::new(id.parse().ok()?, Offset(u64::from_str_radix(offset, 16).ok()?)))
        };
        parse().ok_or_else(|| Error::usage("that is not a cursor", "pass the `cursor` of an earlier JSON result"))
    }
}

impl TryFrom<String> for Cursor {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Cursor> for String {
    fn from(cursor: Cursor) -> Self {
        cursor.to_string()
    }
}

/// Milliseconds since 1970 began, in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(pub u64);

impl Timestamp {
    /// The milliseconds since `earlier`, or 0 if the clock was set back.
    pub fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

/// Where a command is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum State {
    /// It has not ended.
    Running,
    /// It will not go on until something is typed.
    WaitingInput,
    /// It ended, with an exit code.
    Done,
    /// Its server or machine died under it, or its shell never started.
    Lost,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Running => "running",
            Self::WaitingInput => "waiting_input",
            Self::Done => "done",
            Self::Lost => "lost",
        })
    }
}

/// Who gave a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// An attached person typed it.
    Person,
    /// A caller sent it.
    #[serde(other)]
    Program,
}

/// What is known about a command before it starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Submission {
    /// Its text, not redacted.
    pub command: String,
    /// Who gave it.
    pub origin: Origin,
    /// The caller's label for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
    /// The directory that it was to start in.
    pub cwd: String,
    /// The terminal's size, which decides how its output is read.
    pub size: Size,
    /// When it was accepted.
    pub at: Timestamp,
}

/// How a command ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ending {
    /// Where its output ends. The line count includes an unfinished last line.
    pub end: Position,
    /// Its exit code, or none if it was lost.
    pub code: Option<i32>,
    /// The shell's directory afterwards.
    pub cwd: String,
    /// When it ended.
    pub at: Timestamp,
    /// Whether the shell was replaced during it, or since the command before.
    pub shell_restarted: bool,
    /// Whether some of its output could not be stored.
    pub output_missing: bool,
    /// Lines about what happened beside it. If it was lost, the first one says why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// Everything known about a command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Its number.
    pub id: CommandId,
    /// What was asked.
    pub submission: Submission,
    /// Where its output starts, once it has started.
    pub start: Option<Position>,
    /// How it ended, once it has.
    pub ending: Option<Ending>,
}
