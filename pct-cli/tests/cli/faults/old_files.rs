//! The files that each release wrote open whole. The folders in `frozen/` are added to and never changed.

use serde_json::{Value, json};

use crate::lab::{Lab, has, text};

const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/faults/frozen");
const SESSION: &str = "--session=api-code-session";

fn with_format_1() -> Lab {
    let lab = Lab::new().with("FROZEN", FROZEN);
    lab.sh(r#"cp -R "$FROZEN/1/state" "$PCT_HOME"; chmod -R go= "$PCT_HOME""#);
    lab
}

fn check_results(lab: &Lab) {
    let history = lab.json(&["history", SESSION]);
    let results: Vec<Value> = serde_json::from_str(include_str!("frozen/1/results.json")).unwrap();
    for (at, mut result) in results.into_iter().enumerate() {
        has(lab.json(&["log", SESSION, &result["id"].to_string()]), result.clone());
        result.as_object_mut().unwrap().retain(|key, _| key != "output");
        has(history[at].clone(), result);
    }
    assert_eq!(lab.pct(&["log", SESSION, "3", "--lines", "14000:14001"]).stdout, "14000\n14001\n");
}

#[test]
fn a_session_in_format_1_reads_whole_and_goes_on() {
    let lab = with_format_1();
    check_results(&lab);
    let next = has(lab.run(&[SESSION], "echo on"), json!({ "id": 7, "output": "on\n" }));
    assert!(!text(&next["cursor"]).is_empty());
    check_results(&lab);
}

#[test]
fn the_first_releases_report_of_a_run_reads_whole() {
    let report = include_str!("frozen/1/state/sessions/api-code-session/front/auto.json");
    has(with_format_1().json(&["status", SESSION])["auto"].take(), serde_json::from_str(report).unwrap());
}

#[test]
fn the_first_releases_config_means_what_it_meant() {
    let lab = Lab::new();
    lab.write(lab.state.join("config.yaml"), include_str!("frozen/1/config.yaml"));
    let commands = ["ls | cut -c 1", "make check", "touch 'a b'", "cat x", "terraform destroy"];
    let decisions = commands.map(|command| lab.json(&["check", command])["decision"].take());
    assert_eq!(decisions, ["allow", "allow", "allow", "ask", "deny"]);
    assert!(text(&lab.json(&["auto", "--dry-run", "--instruction", "Go"])["command"]).starts_with("my-agent --cwd"));
}
