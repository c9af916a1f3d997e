//! The tools. Each is a struct of its arguments that implements [`Tool`], and has a line in [`TOOLS`].

mod directory;
mod execute;
mod input;
mod permissions;
mod reading;
mod schema;
mod start;

use std::fmt::Display;
use std::str::FromStr;

use pct_pty::Error;
use rmcp::model::{CallToolResult, Tool as Definition, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::call::{ToolCall, ToolError};

/// In the order in which a model is shown them.
const TOOLS: [Registration; 11] = [
    Registration::of::<execute::ExecuteCommand>(),
    Registration::of::<directory::ChangeDirectory>(),
    Registration::of::<directory::GetCurrentDirectory>(),
    Registration::of::<permissions::GetPermissionStatus>(),
    Registration::of::<permissions::SetPermissionMode>(),
    Registration::of::<reading::WaitFor>(),
    Registration::of::<reading::ReadOutput>(),
    Registration::of::<reading::ViewScreen>(),
    Registration::of::<input::SendInput>(),
    Registration::of::<reading::ListSessions>(),
    Registration::of::<input::StopCommand>(),
];

type ToolResult = Result<CallToolResult, ToolError>;

/// Runs a tool with the arguments that a client sent. It blocks.
pub type Handler = fn(&ToolCall, &Value) -> ToolResult;

/// A tool, as the struct of its arguments. A model reads each field's doc comment, and pays for every word of it.
trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const TITLE: &str;
    const DESCRIPTION: &str;
    const SIDE_EFFECTS: SideEffects;

    fn run(self, call: &ToolCall) -> ToolResult;
}

/// What a tool does to the user's machine, from which a client decides whether to ask first.
enum SideEffects {
    ReadOnly,
    Changes { is_destructive: bool, is_idempotent: bool, is_open_world: bool },
}

struct Registration {
    name: &'static str,
    define: fn() -> Definition,
    handler: Handler,
}

impl Registration {
    const fn of<T: Tool>() -> Self {
        Self { name: T::NAME, define: define::<T>, handler: handle::<T> }
    }
}

/// What `tools/list` gives.
pub fn definitions() -> Vec<Definition> {
    TOOLS.iter().map(|tool| (tool.define)()).collect()
}

pub fn handler(name: &str) -> Option<Handler> {
    TOOLS.iter().find(|tool| tool.name == name).map(|tool| tool.handler)
}

fn define<T: Tool>() -> Definition {
    let annotations = match T::SIDE_EFFECTS {
        SideEffects::ReadOnly => ToolAnnotations::new().read_only(true).open_world(false),
        SideEffects::Changes { is_destructive, is_idempotent, is_open_world } => ToolAnnotations::new()
            .read_only(false)
            .destructive(is_destructive)
            .idempotent(is_idempotent)
            .open_world(is_open_world),
    };
    Definition::new(T::NAME, T::DESCRIPTION, schema::of::<T>()).with_title(T::TITLE).with_annotations(annotations)
}

fn handle<T: Tool>(call: &ToolCall, arguments: &Value) -> ToolResult {
    let tool = T::deserialize(arguments)
        .map_err(|cause| Error::usage(format!("bad arguments: {cause}"), "see the tool's schema"))?;
    tool.run(call)
}

/// Reads an optional argument from text. Models often write an empty string to mean none.
fn optional_text<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: Display>,
{
    match Option::<String>::deserialize(deserializer)? {
        Some(text) if !text.is_empty() => text.parse().map(Some).map_err(serde::de::Error::custom),
        _ => Ok(None),
    }
}
