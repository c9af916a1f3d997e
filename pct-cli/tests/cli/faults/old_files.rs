//! The files that each release wrote open whole. `frozen/` gets a folder for each format, which never changes.

use serde_json::{Value, json};

use crate::support::{Fixture, assert_fields, text};

const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/faults/frozen");
const SESSION: &str = "--session=api-code-session";

fn with_format_1() -> Fixture {
    let fixture = Fixture::new().with("FROZEN", FROZEN);
    fixture.sh(r#"cp -R "$FROZEN/1/state" "$PCT_HOME"; chmod -R go= "$PCT_HOME""#);
    fixture
}

fn assert_frozen_results(fixture: &Fixture) {
    let history = fixture.json(&["history", SESSION]);
    let results: Vec<Value> = serde_json::from_str(include_str!("frozen/1/results.json")).unwrap();
    for (index, mut result) in results.into_iter().enumerate() {
        assert_fields(fixture.json(&["log", SESSION, &result["id"].to_string()]), result.clone());
        result.as_object_mut().unwrap().remove("output");
        assert_fields(history[index].clone(), result);
    }
    assert_eq!(fixture.pct(&["log", SESSION, "3", "--lines", "14000:14001"]).stdout, "14000\n14001\n");
}

#[test]
fn a_session_in_format_1_reads_whole_and_goes_on() {
    let fixture = with_format_1();
    assert_frozen_results(&fixture);
    let next = assert_fields(fixture.run(&[SESSION], "echo on"), json!({ "id": 7, "output": "on\n" }));
    assert!(!text(&next["cursor"]).is_empty());
    assert_frozen_results(&fixture);
}

#[test]
fn the_first_releases_report_of_a_run_reads_whole() {
    let report = include_str!("frozen/1/state/sessions/api-code-session/front/auto.json");
    assert_fields(with_format_1().json(&["status", SESSION])["auto"].take(), serde_json::from_str(report).unwrap());
}

#[test]
fn the_first_releases_config_means_what_it_meant() {
    let fixture = Fixture::new();
    fixture.configure(include_str!("frozen/1/config.yaml"));
    let commands = ["ls | cut -c 1", "make check", "touch 'a b'", "cat x", "terraform destroy"];
    let decisions = commands.map(|command| fixture.json(&["check", command])["decision"].take());
    assert_eq!(decisions, ["allow", "allow", "allow", "ask", "deny"]);
    assert!(
        text(&fixture.json(&["auto", "--dry-run", "--instruction", "Go"])["command"]).starts_with("my-agent --cwd")
    );
}
