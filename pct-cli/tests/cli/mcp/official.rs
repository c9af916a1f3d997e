//! The protocol's own Python client and conformance suite.

use serde_json::{Value, json};

use super::client::STATELESS;
use super::http::HttpServer;
use crate::support::{Fixture, PCT, assert_fields, run_to_end};

/// Each of the client's modes, and the revision that it leads to.
const MODES: [(&str, &str); 2] = [("legacy", "2025-11-25"), ("auto", STATELESS)];
/// The others need tools, prompts or resources that only the suite's own test server has.
const SCENARIOS: [&str; 6] = [
    "server-initialize",
    "ping",
    "tools-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
];

fn drive(fixture: &Fixture, mode: &str, target: &str) -> Value {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/mcp/official_client.py");
    let seen = run_to_end(fixture.program("python3").args([script, mode, target]), "").json();
    assert_fields(seen, json!({ "tools": 11, "prompts": 2, "output": "listed\n", "exit": 0 }))
}

#[test]
#[ignore = "needs Python with the mcp package"]
fn a_person_approves_and_declines_through_the_official_client() {
    for (mode, revision) in MODES {
        let fixture = Fixture::new();
        let expected = json!({ "revision": revision, "errors": [false, false, false, true], "forms": 2 });
        assert_fields(drive(&fixture, mode, PCT), expected);
        assert_eq!(fixture.sh("ls"), "approved\n");
    }
}

#[test]
#[ignore = "needs Python with the mcp package"]
fn over_http_the_official_client_is_shown_no_form() {
    for (mode, revision) in MODES {
        let fixture = Fixture::new();
        let http = HttpServer::new(&fixture, "ask");
        let expected = json!({ "revision": revision, "errors": [false, true, true, true], "forms": 0 });
        assert_fields(drive(&fixture, mode, &http.mcp_url()), expected);
    }
}

#[test]
#[ignore = "needs the conformance suite"]
fn the_scenarios_that_apply_pass() {
    let fixture = Fixture::new();
    let http = HttpServer::new(&fixture, "allowlist");
    for scenario in SCENARIOS {
        let arguments = ["server", "--url", &http.mcp_url(), "--scenario", scenario];
        let done = run_to_end(fixture.program("conformance").args(arguments), "");
        assert_eq!(done.status, 0, "{scenario}: {}{}", done.stdout, done.stderr);
        assert!(done.stdout.contains(" 0 failed"), "{scenario}: {}{}", done.stdout, done.stderr);
        assert!(!done.stdout.contains("Passed: 0/"), "{scenario} checked nothing: {}", done.stdout);
    }
}
