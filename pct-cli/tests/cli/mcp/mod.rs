//! `pct mcp`, `pct approve` and `pct setup`.

mod approvals;
mod calls;
pub mod client;
mod guard;
mod http;
mod official;
mod setup;
mod tools;

use serde_json::Value;

use crate::lab::Lab;

pub fn configure(lab: &Lab, yaml: &str) {
    lab.write(lab.state.join("config.yaml"), yaml);
}

pub fn audit_log(lab: &Lab) -> Vec<Value> {
    let log = std::fs::read_to_string(lab.state.join("audit.jsonl")).unwrap();
    log.split_inclusive('\n')
        .filter(|line| line.ends_with('\n'))
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Runs `pct approve` on a terminal of its own, gives one answer, and returns what it showed.
pub fn approve(lab: &Lab, answer: &str) -> String {
    use pct_pty::{Input, Options, Session, Wait};
    let options = lab.env.iter().fold(Options::new().env_clear(), |options, (name, value)| options.env(name, value));
    let words = ["-u", "PCT_SESSION", "-u", "PCT_SESSION_ID", lab.binary.to_str().unwrap(), "approve"];
    let terminal = Session::open_with(&options.program("env", words)).unwrap();
    let asked = terminal.wait(None, &Wait::new().until("later: ").questions(false)).unwrap();
    assert!(asked.matched, "{}", asked.output);
    terminal.send_input(&Input::line(answer)).unwrap();
    let done = terminal.wait(None, &Wait::new().questions(false)).unwrap();
    assert_eq!(done.exit_code, Some(0), "{}", done.output);
    done.output
}
