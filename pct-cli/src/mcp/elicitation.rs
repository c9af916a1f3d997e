//! Asking a person through the client, in both of the protocol's ways.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pct_pty::gate::{Answer, Question};
use pct_pty::{Error, ErrorCode};
use rmcp::model::{
    BooleanSchema, CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult,
};
use serde::Deserialize;
use serde_json::Value;

use super::McpRequest;
use super::service::MAX_CALLS;
use crate::random;

/// How long a person has to answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(600);
const FORM_KEY: &str = "approval";
const APPROVE_FIELD: &str = "approve";
const ALWAYS_FIELD: &str = "add_permanently";

pub fn is_offered(request: &McpRequest) -> bool {
    request.client_capabilities().and_then(|client| client.elicitation).is_some_and(|offer| offer.supports_form())
}

/// Asks with a request from the server, as revisions up to 2025-11-25 do. There is no answer if no person decided,
/// because the form was dismissed or failed.
pub async fn ask(question: &Question, request: &McpRequest) -> Result<Option<Answer>, Error> {
    let reply = request.peer.create_elicitation_with_timeout(form(question)?, Some(ANSWER_TIMEOUT));
    match request.ct.run_until_cancelled(reply).await {
        Some(Ok(reply)) => Ok(answer_in(&reply)),
        Some(Err(_)) => Ok(None),
        None => Err(Error::new(ErrorCode::Cancelled, "the call was cancelled", "nothing was run")),
    }
}

/// The forms that were handed out as `input_required`, and have not come back.
///
/// The client gets only a random handle, so it can neither change what was asked nor answer twice.
#[derive(Default)]
pub struct OpenForms(Mutex<VecDeque<OpenForm>>);

struct OpenForm {
    handle: String,
    question: Question,
    handed_out_at: Instant,
}

impl OpenForms {
    pub fn hand_out(&self, question: Question) -> Result<InputRequiredResult, Error> {
        let request = InputRequest::Elicitation(ElicitRequest::new(form(&question)?));
        let handle = random::token()?;
        let mut forms = self.0.lock();
        forms.truncate(MAX_CALLS - 1);
        forms.push_front(OpenForm { handle: handle.clone(), question, handed_out_at: Instant::now() });
        Ok(InputRequiredResult::new(Some([(FORM_KEY.into(), request)].into()), Some(handle)))
    }

    /// The question and the answer of the form that comes back with a call. One that is unknown, used or too old counts
    /// for nothing.
    pub fn take_returned(&self, params: &CallToolRequestParams) -> Option<(Question, Option<Answer>)> {
        let handle = params.request_state.as_ref()?;
        let mut forms = self.0.lock();
        forms.retain(|form| form.handed_out_at.elapsed() < ANSWER_TIMEOUT);
        let index = forms.iter().position(|form| form.handle == *handle)?;
        let form = forms.remove(index)?;
        let response = params.input_responses.as_ref()?.get(FORM_KEY)?;
        let answer = match ElicitResult::deserialize(response) {
            Ok(reply) => answer_in(&reply),
            Err(_) => None,
        };
        Some((form.question, answer))
    }
}

fn form(question: &Question) -> Result<ElicitRequestParams, Error> {
    let checkbox = |title: &'static str, description: &'static str| {
        move |field: BooleanSchema| field.title(title).description(description).with_default(false)
    };
    let fields = if question.offers_always() {
        let approve = checkbox("Approve", "Run it, and allow this exact text until the client disconnects");
        let always = checkbox("Always", "Also add this exact text to approved_commands in the config");
        ElicitationSchema::builder().optional_bool_with(ALWAYS_FIELD, always).required_bool_with(APPROVE_FIELD, approve)
    } else {
        ElicitationSchema::builder().required_bool_with(APPROVE_FIELD, checkbox("Approve", "Change the mode"))
    };
    let requested_schema = fields
        .build()
        .map_err(|cause| Error::new(ErrorCode::Other, format!("cannot make the form: {cause}"), "use another mode"))?;
    Ok(ElicitRequestParams::FormElicitationParams { meta: None, message: question.to_string(), requested_schema })
}

/// Only a literal `true` approves: some clients accept an empty form with nobody present.
fn answer_in(reply: &ElicitResult) -> Option<Answer> {
    let field = |name| reply.content.as_ref().and_then(|content| content.get(name)).and_then(Value::as_bool);
    match (&reply.action, field(APPROVE_FIELD)) {
        (ElicitationAction::Accept, Some(true)) if field(ALWAYS_FIELD) == Some(true) => Some(Answer::Always),
        (ElicitationAction::Accept, Some(true)) => Some(Answer::Yes),
        (ElicitationAction::Accept, Some(false)) | (ElicitationAction::Decline, _) => Some(Answer::No),
        _ => None,
    }
}
