//! The tools. Each is a blocking function; `catalog.json` has what a model is told about them.

mod execute;
mod input;
mod permissions;
mod reading;

use std::sync::Arc;
use std::time::Duration;

use pct_pty::config::Config;
use pct_pty::{Error, ErrorCode, Follow, Outcome, Wait};
use rmcp::model::CallToolResult;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::connection::Connection;
use super::elicitation::Asked;
use super::progress::Progress;
use crate::guard::audit::Approver;
use crate::guard::question::{Answer, Question};
use crate::guard::{Guard, Rules};

pub const CATALOG: &str = include_str!("catalog.json");
/// Most clients give up on a call after a minute.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(50);

pub type Tool = fn(&Call, &Value) -> Reply;
type Reply = Result<CallToolResult, Halt>;

/// Why a tool gave no result.
pub enum Halt {
    Refused(Error),
    /// It did nothing, and is to be called again with a person's answer.
    Ask(Question),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

pub fn named(name: &str) -> Option<Tool> {
    Some(match name {
        "execute_command" => execute::execute_command,
        "change_directory" => execute::change_directory,
        "get_current_directory" => execute::get_current_directory,
        "get_permission_status" => permissions::get_permission_status,
        "set_permission_mode" => permissions::set_permission_mode,
        "wait_for" => reading::wait_for,
        "read_output" => reading::read_output,
        "view_screen" => reading::view_screen,
        "list_sessions" => reading::list_sessions,
        "send_input" => input::send_input,
        "stop_command" => input::stop_command,
        _ => return None,
    })
}

/// One call of a tool.
pub struct Call {
    pub guard: Arc<Guard>,
    pub connection: Arc<Connection>,
    /// The keys that tell the audit log who calls.
    pub caller: Value,
    /// Whether the client can show a person a form.
    pub can_ask: bool,
    pub asked: Option<Asked>,
    pub progress: Progress,
}

impl Call {
    fn rules(&self) -> Result<Rules, Error> {
        self.guard.rules(&self.connection.grants.lock())
    }

    /// Output stays readable, and commands can be stopped, while the config has a mistake in it.
    fn max_output(&self) -> usize {
        self.guard.config().map_or_else(|_| Config::default().max_output_size, |config| config.max_output_size)
    }

    fn wait(&self, timeout: Option<f64>, until: Option<&str>) -> Result<Wait, Error> {
        let timeout = timeout.map_or(Ok(DEFAULT_TIMEOUT), Duration::try_from_secs_f64);
        let timeout = timeout.map_err(|_| Error::usage("timeout is not a number of seconds", "give 0 or more"))?;
        let wait = Wait::new().timeout(timeout).max_output(self.max_output()).cancel(&self.progress.cancel);
        let wait = until.into_iter().fold(wait, Wait::until);
        wait.check().map(|()| wait)
    }

    fn finish(&self, client: &pct_pty::Client, follow: Follow) -> Result<Outcome, Error> {
        self.progress.watch(client, follow.summary().id);
        follow.outcome()
    }

    fn audit(&self, event: &str, parts: impl IntoIterator<Item = Value>) {
        self.guard.audit.record(event, parts.into_iter().chain([self.caller.clone()]));
    }

    /// A person's approval of exactly this question. `subject` describes it to the audit log if there is none.
    fn approval(&self, question: &Question, subject: &Value) -> Result<(Approver, Answer), Halt> {
        let (pending, config) = (&self.guard.pending, self.guard.file.path());
        let asked = self.asked.as_ref().filter(|asked| asked.question == *question);
        let (event, message, hint) = match asked.and_then(|asked| asked.answer) {
            Some(Answer::No) => ("declined", "the user did not approve it", "do not retry; ask them what they want"),
            Some(answer) => return Ok((Approver::Elicitation, answer)),
            None if pending.take_permit(question, config)? => return Ok((Approver::Terminal, Answer::Yes)),
            None if self.can_ask && asked.is_none() => return Err(Halt::Ask(question.clone())),
            None => {
                pending.add(question, config)?;
                let hint = "ask the user to run `pct approve` in a terminal of their own, then repeat this exact call";
                ("pending", "it needs the user's approval, and none could be had through this client", hint)
            }
        };
        self.audit(event, [subject.clone(), json!({ "approvedBy": null })]);
        Err(Error::new(ErrorCode::Denied, message, hint).into())
    }
}

fn parse<'a, T: Deserialize<'a>>(arguments: &'a Value) -> Result<T, Error> {
    T::deserialize(arguments).map_err(|cause| Error::usage(format!("bad arguments: {cause}"), "see the tool's schema"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoArguments {}

/// For optional text, where models often write an empty string to mean none.
fn optional<'de, D: Deserializer<'de>, T: std::str::FromStr<Err: std::fmt::Display>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    let text = Option::<String>::deserialize(from)?.filter(|text| !text.is_empty());
    text.map(|text| text.parse().map_err(serde::de::Error::custom)).transpose()
}
