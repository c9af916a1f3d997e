//! What a client and a session's server say to each other: one line of JSON each way, in turn.
//!
//! Servers outlive upgrades, so nothing here is ever renamed or removed. A server refuses a request that it does not
//! understand in full; a client therefore leaves out each option that it does not use. Answers may gain keys.

use std::ffi::OsString;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::command::{CommandId, Ending, Offset, Position, Record, Timestamp};
use crate::keys::Key;
use crate::screen::Snapshot;
use crate::{Error, ErrorCode, Remedy, Size};

/// What a client asks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Request {
    /// Accept a command. Answered by [`Response::Found`].
    Submit(Submit),
    /// Look a command up. Answered by [`Response::Found`].
    Find {
        /// Which, or the current or else the latest one.
        id: Option<CommandId>,
    },
    /// Wait for news of a command. Answered by [`Response::Progress`].
    Watch(Watch),
    /// Type into the running command. Answered by [`Response::Found`], as things stood just before the input.
    Input {
        /// Only if this is the running command.
        id: Option<CommandId>,
        /// What to type, in order.
        strokes: Vec<Stroke>,
    },
    /// End the running command. Answered by [`Response::Found`].
    Stop {
        /// Only if this is the running command.
        id: Option<CommandId>,
    },
    /// Answered by [`Response::Status`].
    Status {
        /// Whether to look for jobs, which reads the whole process table.
        jobs: bool,
    },
    /// Answered by [`Response::Screen`].
    Screen {
        /// Whether secrets are masked.
        redact: bool,
    },
    /// Set the size that the terminal has while nobody is attached. Answered by [`Response::Done`].
    Resize {
        /// The new size.
        size: Size,
    },
    /// Ask for what a fork needs. Answered by [`Response::Heritage`].
    Heritage {},
    /// End the session and its processes. Answered by [`Response::Done`].
    Kill {},
    /// The same, if it has had no command, job or viewer for so long. Otherwise it is refused as busy.
    Retire {
        /// For how long.
        #[serde(rename = "idleMs")]
        idle_ms: u64,
    },
    /// Something that an attached terminal asks.
    Viewing(Viewing),
}

/// Names an attached terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ViewerId(pub u64);

/// What an attached terminal asks. Unless stated, the answer is [`Response::Done`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Viewing {
    /// Join, for as long as this connection lasts. Answered by [`Response::Attached`].
    Attach {
        /// The terminal's size, or none if it is read-only.
        size: Option<Size>,
        /// The keys that detach it, in words.
        exit_keys: Option<String>,
    },
    /// Wait for something to show. Answered by [`Response::Frame`].
    Next {
        /// Who asks.
        viewer: ViewerId,
        /// How far it has read, or none if it needs a repaint.
        seen: Option<Offset>,
    },
    /// Press keys.
    Press {
        /// Who asks.
        viewer: ViewerId,
        /// The keyboard's bytes.
        keys: Vec<u8>,
    },
    /// Take a new size, and a repaint.
    Resize {
        /// Who asks.
        viewer: ViewerId,
        /// Its terminal's size.
        size: Size,
    },
    /// Leave.
    Detach {
        /// Who asks.
        viewer: ViewerId,
    },
}

/// What a viewer has to show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// How far the journal can be read.
    pub available: Offset,
    /// The session's size.
    pub size: Size,
    /// The screen as of `available`, to show in place of all that is unread.
    pub repaint: Option<Vec<u8>>,
}

/// A command to run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Submit {
    /// Shell text.
    pub command: String,
    /// A directory for this command only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The caller's label for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
    /// How long to wait for a turn in a busy session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue_ms: Option<u64>,
    /// Only if the session's latest command still has this number, or 0 if it is to be the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_after: Option<u64>,
    /// Whether it runs at the prompt of a shell that the current command has opened.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub inside: bool,
    /// Whether the session keeps a state file in its project from now on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_file: Option<bool>,
}

/// A wait that ends when the command has more output, ends or asks for input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Watch {
    /// The command, or none for all that the session shows.
    pub id: Option<CommandId>,
    /// How far the caller has read.
    pub seen: Offset,
    /// How many secrets the caller knows.
    pub secrets_known: usize,
    /// Whether a question ends the wait.
    pub questions: bool,
    /// The longest wait.
    pub patience_ms: Option<u64>,
}

/// A piece of input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stroke {
    /// Text, without Enter.
    Text(String),
    /// A named key.
    Key(Key),
    /// Bytes from a keyboard, as they are.
    Bytes(Vec<u8>),
}

/// What a server answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Response {
    /// It was done.
    Done {},
    /// It was refused.
    Refused(Error),
    /// A command.
    Found(Box<Found>),
    /// News of a command.
    Progress(Progress),
    /// The session.
    Status(Box<Status>),
    /// The screen.
    Screen(Snapshot),
    /// What a fork needs.
    Heritage(ForkState),
    /// A new viewer.
    Attached(ViewerId),
    /// What a viewer has to show.
    Frame(Frame),
}

/// A command, with what is needed to read its output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    /// The command.
    pub record: Record,
    /// The end of the journal.
    pub journal: Position,
    /// The cursor's line, if the command waits for input. It is not redacted.
    pub prompt: Option<String>,
    /// The values to mask.
    pub secrets: Vec<String>,
}

/// News of a command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    /// Where its output starts, once it has started.
    pub start: Option<Position>,
    /// How it ended, once it has.
    pub ending: Option<Ending>,
    /// How far the journal can be read.
    pub available: Offset,
    /// The cursor's line, if the command waits for input. It is not redacted.
    pub prompt: Option<String>,
    /// Whether some of its output so far could not be stored.
    pub output_missing: bool,
    /// The values to mask, if the caller does not know them all.
    pub secrets: Option<Vec<String>>,
}

/// A session as it is now.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    /// The process that holds the session, or none if the session has ended.
    pub server_pid: Option<u32>,
    /// The shell's process.
    pub shell_pid: Option<u32>,
    /// The shell's program.
    pub shell: String,
    /// The shell's directory after its last command.
    pub cwd: String,
    /// The terminal's size.
    pub size: Size,
    /// The current or else the latest command.
    pub latest: Option<Record>,
    /// Whether a check just now found the current command waiting for input.
    pub asking: bool,
    /// Whether the session has processes besides its shell, if that was asked.
    pub has_jobs: bool,
    /// The number of attached terminals.
    pub viewers: usize,
    /// When a command last started or ended, or a person last came or went.
    pub active_at: Timestamp,
    /// The end of the journal.
    pub journal: Position,
    /// The values to mask.
    pub secrets: Vec<String>,
}

/// What a new shell needs to carry on from this one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ForkState {
    /// The shell's program.
    pub shell: OsString,
    /// Whether it reads the user's start-up files.
    pub startup_files: bool,
    /// The terminal's size.
    pub size: Size,
    /// The directory after the last finished command.
    pub cwd: OsString,
    /// The exported variables after the last finished command.
    pub variables: Vec<(OsString, OsString)>,
}

/// The former name of [`ForkState`].
#[deprecated(note = "renamed to `ForkState`")]
pub type Heritage = ForkState;

/// A message as a line.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    // Only a map with keys that are not text could fail, and no message has one.
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}

/// The message in a line.
pub fn decode<T: DeserializeOwned>(line: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(line).map_err(|cause| {
        let cause: String = cause.to_string().chars().take(120).collect();
        Error::with_remedy(
            ErrorCode::Unsupported,
            format!("the session's server is another version of pct, and a message was not understood ({cause})"),
            Remedy::ReplaceServer,
        )
    })
}
