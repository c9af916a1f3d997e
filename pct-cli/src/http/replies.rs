//! The bodies of the routes' replies, which are those of host-terminal-mcp.

use std::path::Path;

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use pct_pty::config::Mode;
use serde::Serialize;

/// A body, with the value of its `status` key.
#[derive(Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Body {
    #[serde(rename = "ok")]
    Health {
        service: &'static str,
        permission_mode: Mode,
    },
    #[serde(rename = "success")]
    Permissions {
        permission_mode: Mode,
        num_allowed_patterns: usize,
        num_blocked_patterns: usize,
        allowed_directories: Vec<String>,
        timeout_seconds: u64,
    },
    #[serde(rename = "success")]
    Directory {
        current_directory: String,
    },
    #[serde(rename = "success")]
    DirectoryChanged {
        message: String,
        current_directory: String,
    },
    #[serde(rename = "error")]
    DirectoryRefused {
        message: String,
        current_directory: String,
    },
    #[serde(rename = "success")]
    Executed {
        #[serde(flatten)]
        execution: Execution,
        /// The same as `exit_code`.
        return_code: i32,
        working_directory: String,
    },
    NeedsApproval {
        command: String,
        message: &'static str,
    },
    Error {
        error: String,
    },
}

/// How a command in a fresh shell ended.
#[derive(Default, Serialize)]
pub struct Execution {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: i32,
    pub timed_out: bool,
    pub truncated: bool,
}

impl Execution {
    /// For a command that never started.
    pub fn failed(reason: String) -> Self {
        Self { stderr: reason, exit_code: 1, ..Self::default() }
    }
}

impl Body {
    pub fn executed(execution: Execution, dir: &Path) -> Self {
        Self::Executed { return_code: execution.exit_code, execution, working_directory: path_text(dir) }
    }

    pub fn error(message: impl ToString) -> Self {
        Self::Error { error: message.to_string() }
    }
}

impl IntoResponse for Body {
    fn into_response(self) -> Response {
        // Going through a value puts the keys in alphabetical order, as they were released.
        match serde_json::to_value(self) {
            Ok(body) => Json(body).into_response(),
            Err(cause) => (StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()).into_response(),
        }
    }
}

pub fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// A refusal of the request itself, in the shape of the routes' own errors.
pub fn refuse(status: StatusCode, message: impl ToString) -> Response {
    let body = Body::error(message);
    match status {
        StatusCode::UNAUTHORIZED => (status, [(header::WWW_AUTHENTICATE, "Bearer")], body).into_response(),
        StatusCode::SERVICE_UNAVAILABLE => (status, [(header::RETRY_AFTER, "1")], body).into_response(),
        _ => (status, body).into_response(),
    }
}
