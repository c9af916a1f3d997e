//! Servers and watchers beside a session's shell, and reading only what is new.

mod lifecycle;
mod parallel;
mod ports;
mod reading;
mod real;
mod watchers;

use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::{Fixture, PCT, assert_fields, eventually};

/// Shell text for a server that listens on a free port of this address. pct's own needs no other program.
fn server_on(address: &str) -> String {
    format!("'{PCT}' mcp --http --bind {address} --port 0")
}

fn server() -> String {
    server_on("127.0.0.1")
}

fn listens(address: &str, port: u16) -> bool {
    TcpStream::connect((address, port)).is_ok()
}

#[track_caller]
fn only_port(result: &Value) -> u16 {
    let ports: Vec<u16> = serde_json::from_value(result["ports"].clone()).unwrap_or_default();
    assert_eq!(ports.len(), 1, "{result}");
    ports[0]
}

impl Fixture {
    /// Starts a job, and leaves it running once it has printed a line that ends in `up`.
    #[track_caller]
    fn start_job(&self, name: &str, script: &str) -> Value {
        assert_fields(self.run(&["--job", name, "--until", "up\n"], script), json!({ "matched": true, "exit": 0 }))
    }

    /// The job's entry in `pct jobs`, or null.
    fn job(&self, name: &str) -> Value {
        let jobs = self.json(&["jobs"]);
        jobs.as_array().unwrap().iter().find(|job| job["name"] == name).cloned().unwrap_or_default()
    }

    #[track_caller]
    fn wait_for_job_end(&self, name: &str) -> Value {
        eventually("the job ends", || ["done", "lost"].iter().any(|state| self.job(name)["state"] == *state));
        self.job(name)
    }

    fn live_sessions(&self) -> Vec<String> {
        let list = self.json(&["list"]);
        list.as_array().unwrap().iter().map(|session| session["session"].as_str().unwrap().to_owned()).collect()
    }
}
