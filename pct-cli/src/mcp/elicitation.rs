//! Asking a person through the client, in both of the protocol's ways.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pct_pty::{Error, ErrorCode};
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Request;
use crate::guard::question::{Answer, Question};
use crate::guard::{MAX_CALLS, random_token};

/// How long a person has to answer.
const PATIENCE: Duration = Duration::from_secs(600);
const FORM_KEY: &str = "approval";

/// A question that was put to the client.
pub struct Asked {
    pub question: Question,
    /// None if no person decided: the form was dismissed, or failed.
    pub answer: Option<Answer>,
}

pub fn is_offered(request: &Request) -> bool {
    request.client_capabilities().and_then(|client| client.elicitation).is_some_and(|offer| offer.supports_form())
}

/// Asks with a request from the server, as revisions up to 2025-11-25 do.
pub async fn ask(question: &Question, request: &Request) -> Result<Option<Answer>, Error> {
    let reply = request.peer.create_elicitation_with_timeout(form(question)?, Some(PATIENCE));
    let cancelled = || Error::new(ErrorCode::Cancelled, "the call was cancelled", "nothing was run");
    Ok(request.ct.run_until_cancelled(reply).await.ok_or_else(cancelled)?.ok().and_then(|reply| answer_in(&reply)))
}

/// The forms that were handed out as `input_required`, and have not come back.
///
/// The client gets only a random handle, so it can neither change what was asked nor answer twice.
#[derive(Default)]
pub struct Forms(Mutex<VecDeque<(String, Question, Instant)>>);

impl Forms {
    pub fn hand_out(&self, question: Question) -> Result<InputRequiredResult, Error> {
        let request = InputRequest::Elicitation(ElicitRequest::new(form(&question)?));
        let (handle, mut open) = (random_token()?, self.0.lock());
        open.truncate(MAX_CALLS - 1);
        open.push_front((handle.clone(), question, Instant::now()));
        Ok(InputRequiredResult::new(Some([(FORM_KEY.into(), request)].into()), Some(handle)))
    }

    /// The form that comes back with a call. One that is unknown, used or too old counts for nothing.
    pub fn returned(&self, params: &CallToolRequestParams) -> Option<Asked> {
        let (state, mut open) = (params.request_state.as_ref()?, self.0.lock());
        open.retain(|(_, _, since)| since.elapsed() < PATIENCE);
        let index = open.iter().position(|(handle, ..)| handle == state)?;
        let (_, question, _) = open.remove(index)?;
        let reply = ElicitResult::deserialize(params.input_responses.as_ref()?.get(FORM_KEY)?);
        Some(Asked { question, answer: reply.ok().and_then(|reply| answer_in(&reply)) })
    }
}

fn form(question: &Question) -> Result<ElicitRequestParams, Error> {
    let field = |title, about| json!({ "type": "boolean", "title": title, "description": about, "default": false });
    let fields = match question {
        Question::Run { .. } => json!({
            "approve": field("Approve", "Run it, and allow this exact text until the client disconnects"),
            "add_permanently": field("Always", "Also add this exact text to approved_commands in the config"),
        }),
        Question::Loosen { .. } => json!({ "approve": field("Approve", "Change the mode") }),
    };
    let schema = json!({ "type": "object", "properties": fields, "required": ["approve"] });
    serde_json::from_value(json!({ "mode": "form", "message": question.shown(), "requestedSchema": schema }))
        .map_err(|cause| Error::new(ErrorCode::Other, format!("cannot make the form: {cause}"), "use another mode"))
}

/// Only a literal `true` approves: some clients accept an empty form with nobody present.
fn answer_in(reply: &ElicitResult) -> Option<Answer> {
    let field = |name| reply.content.as_ref().and_then(|content| content.get(name)).and_then(Value::as_bool);
    match (&reply.action, field("approve"), field("add_permanently")) {
        (ElicitationAction::Accept, Some(true), Some(true)) => Some(Answer::ForGood),
        (ElicitationAction::Accept, Some(true), _) => Some(Answer::Yes),
        (ElicitationAction::Accept, Some(false), _) | (ElicitationAction::Decline, ..) => Some(Answer::No),
        _ => None,
    }
}
