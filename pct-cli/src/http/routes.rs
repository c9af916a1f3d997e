//! host-terminal-mcp's five routes, with its shapes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;
use pct_pty::Error;
use pct_pty::permissions::Decision;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::fresh::{self, Ran, Shells};
use super::refuse;
use crate::guard::audit::{self, Approver};
use crate::guard::question::Question;
use crate::guard::{Grants, Guard, Rules};

struct Rest {
    guard: Arc<Guard>,
    shells: Arc<Shells>,
    /// All callers share it.
    dir: Mutex<PathBuf>,
}

type Shared = State<Arc<Rest>>;

pub fn router(guard: Arc<Guard>, shells: Arc<Shells>, start_dir: PathBuf) -> Router {
    Router::new()
        .route("/health", get(async |State(rest): Shared| rest.answer(rest.health())))
        .route("/permissions", get(async |State(rest): Shared| rest.answer(rest.permissions())))
        .route("/cwd", get(async |State(rest): Shared| rest.answer(Ok(rest.cwd()))))
        .route("/cd", post(async |State(rest): Shared, request: Request| work(rest, request, Rest::cd).await))
        .route("/execute", post(async |State(rest): Shared, request: Request| work(rest, request, Rest::execute).await))
        .with_state(Arc::new(Rest { guard, shells, dir: Mutex::new(start_dir) }))
}

/// Reads the body, and runs a route that may block.
async fn work<T: DeserializeOwned + Send + 'static>(
    rest: Arc<Rest>,
    request: Request,
    route: fn(&Rest, T) -> Result<Value, Error>,
) -> Response {
    let place = match rest.guard.admit() {
        Ok(place) => place,
        Err(error) => return refuse(StatusCode::SERVICE_UNAVAILABLE, error),
    };
    let body = match Bytes::from_request(request, &()).await {
        Ok(body) => body,
        Err(cause) => return refuse(cause.status(), cause.body_text()),
    };
    let request = match serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body)) {
        Ok(request) => request,
        Err(cause) => return refuse(StatusCode::UNPROCESSABLE_ENTITY, format!("bad JSON in the body: {cause}")),
    };
    // The place is taken until the work ends, even if the caller leaves.
    let done = tokio::task::spawn_blocking(move || (rest.answer(route(&rest, request)), place).0).await;
    done.unwrap_or_else(|cause| refuse(StatusCode::INTERNAL_SERVER_ERROR, cause))
}

#[derive(Deserialize)]
struct Cd {
    path: String,
}

#[derive(Deserialize)]
struct Execute {
    command: String,
    working_directory: Option<String>,
}

impl Rest {
    fn answer(&self, reply: Result<Value, Error>) -> Response {
        let refusal = |error: Error| refuse(StatusCode::OK, self.guard.mask.over(&error.to_string()));
        reply.map_or_else(refusal, |reply| Json(reply).into_response())
    }

    fn rules(&self) -> Result<Rules, Error> {
        self.guard.rules(&Grants::default())
    }

    fn audit(&self, event: &str, parts: impl IntoIterator<Item = Value>) {
        self.guard.audit.record(event, parts.into_iter().chain([json!({ "via": "rest" })]));
    }

    /// Anyone may ask, so a mistake in the config is not spelled out.
    fn health(&self) -> Result<Value, Error> {
        let rules =
            self.rules().map_err(|error| Error::new(error.code, "the config is unusable", "see /permissions"))?;
        Ok(json!({ "status": "ok", "service": "host-terminal-mcp", "permission_mode": rules.policy.mode() }))
    }

    fn permissions(&self) -> Result<Value, Error> {
        let Rules { config, policy } = self.rules()?;
        let directories: Vec<_> = policy.allowed_directories().iter().map(|dir| dir.to_string_lossy()).collect();
        Ok(json!({
            "status": "success", "permission_mode": policy.mode(),
            "num_allowed_patterns": policy.allowed().len(), "num_blocked_patterns": policy.blocked().len(),
            "allowed_directories": directories, "timeout_seconds": config.timeout_seconds,
        }))
    }

    fn cwd(&self) -> Value {
        json!({ "status": "success", "current_directory": self.dir.lock().to_string_lossy() })
    }

    fn cd(&self, Cd { path }: Cd) -> Result<Value, Error> {
        if path.trim().is_empty() {
            return Ok(json!({ "status": "error", "error": "No path provided" }));
        }
        let (policy, mut dir) = (self.rules()?.policy, self.dir.lock());
        let (status, message) = match policy.check_directory(Path::new(path.trim()), &dir) {
            Ok(real) => {
                *dir = real;
                self.audit("directory", [json!({ "directory": dir.to_string_lossy() })]);
                ("success", format!("Changed directory to: {}", dir.display()))
            }
            Err(refused) => {
                self.audit("refused", [json!({ "directory": path, "reason": refused.to_string() })]);
                ("error", refused.to_string())
            }
        };
        Ok(json!({ "status": status, "message": message, "current_directory": dir.to_string_lossy() }))
    }

    fn execute(&self, Execute { command, working_directory }: Execute) -> Result<Value, Error> {
        let command = command.trim();
        if command.is_empty() {
            return Ok(json!({ "status": "error", "error": "No command provided" }));
        }
        pct_core::limits::check_command(command)?;
        let (Rules { config, policy }, current) = (self.rules()?, self.dir.lock().clone());
        let wanted = working_directory.filter(|dir| !dir.is_empty()).map_or_else(|| current.clone(), PathBuf::from);
        let checked = policy.check_directory(&wanted, &current);
        let verdict = policy.judge(command, checked.as_ref().unwrap_or(&current));
        let mask = self.guard.mask.with_command(command);
        let subject = audit::judged(command, checked.as_ref().unwrap_or(&wanted), &verdict);
        let dir = match checked {
            _ if verdict.decision == Decision::Deny => {
                self.audit("refused", [subject]);
                let reason = mask.over(&verdict.reason);
                return Ok(json!({ "status": "error", "error": format!("Command not allowed: {reason}") }));
            }
            Err(refused) => {
                self.audit("refused", [subject, json!({ "decision": Decision::Deny, "reason": refused.to_string() })]);
                return Ok(Ran::failed(format!("Working directory not allowed: {refused}")).reply(&wanted));
            }
            Ok(dir) => dir,
        };
        let approver = (verdict.decision == Decision::Ask).then_some(Approver::Terminal);
        if approver.is_some() && !self.take_permit(command, &dir)? {
            self.audit("pending", [subject]);
            let message = "It is not on the allow list. A person can permit it with `pct approve`; then send it again.";
            return Ok(json!({ "status": "needs_approval", "command": mask.over(command), "message": message }));
        }
        self.audit("run", [subject, json!({ "approvedBy": approver })]);
        let ran = fresh::run(&self.guard, &self.shells, &config, command, &dir);
        self.audit("exit", [json!({ "command": command, "exitCode": ran.code, "timedOut": ran.timed_out })]);
        Ok(ran.reply(&dir))
    }

    /// Uses up a person's permit, or else asks for one.
    fn take_permit(&self, command: &str, dir: &Path) -> Result<bool, Error> {
        let (question, pending, config) =
            (Question::run(command, dir.into())?, &self.guard.pending, self.guard.file.path());
        Ok(pending.take_permit(&question, config)? || pending.add(&question, config).map(|()| false)?)
    }
}
