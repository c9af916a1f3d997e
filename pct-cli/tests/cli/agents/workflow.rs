//! send, read, status, summary and the state file.

use std::fs;

use serde_json::{Value, json};

use crate::fixture::{PAUSE, assert_refused};
use crate::support::{Fixture, assert_fields, eventually, run_to_end, text};

fn state_file(fixture: &Fixture) -> Value {
    serde_json::from_slice(&fs::read(fixture.dir.join(".pct-state.json")).unwrap()).unwrap()
}

#[test]
fn read_gives_the_exit_line_only_once_the_command_has_ended() {
    let fixture = Fixture::new();
    let sent = fixture.pct(&["send", "--phase", "test", &format!("{PAUSE}; printf 'no line end'; (exit 3)")]);
    assert_eq!(sent.stdout, "");
    assert_eq!(sent.status, 0);
    assert_eq!(fixture.pct(&["read"]).stdout, "");
    assert_refused("busy", fixture.json(&["send", "true"]));
    fixture.resume();
    fixture.pct(&["wait"]);
    assert_eq!(fixture.pct(&["read"]).stdout, "no line end\n__PCT_EXIT_CODE__3\n");
    let state =
        json!({ "projectDir": fixture.dir, "session": "demo-code-session", "lastExitCode": 3, "phase": "test" });
    let read = assert_fields(fixture.json(&["read"]), state.clone());
    assert_fields(read, json!({ "recentOutput": "no line end" }));
    let status = assert_fields(fixture.json(&["status"]), state);
    assert!(status["shellPid"].is_u64());
}

#[test]
fn send_with_a_timeout_prints_the_last_lines_and_exits_by_whether_it_ended() {
    let fixture = Fixture::new();
    let done = fixture.pct(&["send", "--timeout", "60", "seq 2500; false"]);
    assert!(done.stdout.starts_with("501\n"));
    assert!(done.stdout.ends_with("\n2500\n__PCT_EXIT_CODE__1\n"));
    assert_eq!(done.status, 0);
    let late = fixture.pct(&["send", "--timeout", "0.1", PAUSE]);
    assert_eq!(late.stdout, "");
    assert_eq!(late.status, 124);
}

#[test]
fn a_dry_run_starts_and_writes_nothing() {
    let fixture = Fixture::new();
    for call in
        [&["send", "--dry-run", "ls"][..], &["codex", "--dry-run", "ls"], &["auto", "--dry-run", "--instruction=ls"]]
    {
        let plan = assert_fields(fixture.json(call), json!({ "dryRun": true, "exit": 0 }));
        assert!(text(&plan["command"]).ends_with("ls"));
    }
    assert_eq!(fixture.json(&["list"]), json!([]));
    assert_eq!(fixture.sh("ls -A"), "");
}

#[test]
fn summary_finds_error_lines_far_from_the_end_and_bounds_them() {
    let fixture = Fixture::new();
    fixture.pct(&["send", "--timeout", "60", "echo 'Test FAILED: login'; seq 5000; echo 'ValueError: bad'"]);
    let errors = json!(["Test FAILED: login", "ValueError: bad"]);
    assert_fields(
        fixture.json(&["summary", "--lines", "2"]),
        json!({ "errorLines": errors, "recentOutput": "5000\nValueError: bad\n" }),
    );
    assert_eq!(text(&fixture.json(&["summary"])["recentOutput"]).lines().count(), 120);
    fixture.pct(&["send", "--timeout", "60", "seq -f 'error %g' 1000"]);
    let lines = &assert_fields(fixture.json(&["summary"]), json!({ "omittedErrorLines": 800 }))["errorLines"];
    assert_eq!([&lines[0], &lines[199]], ["error 1", "error 1000"]);
}

#[test]
fn the_state_file_is_kept_current_with_no_caller_and_from_the_first_send_on() {
    let fixture = Fixture::new();
    fixture.assert_output("ls -A", "", 0);
    let command = format!("{PAUSE}; (exit 4)");
    fixture.pct(&["send", &command]);
    assert_fields(state_file(&fixture), json!({ "lastCommand": command, "lastExitCode": null, "phase": null }));
    fixture.resume();
    eventually("the file has the code", || state_file(&fixture)["lastExitCode"] == 4);
    assert_fields(fixture.json(&["status"]), state_file(&fixture));
    fixture.assert_output("ls -A", ".pct-state.json\n", 0);
    assert_fields(state_file(&fixture), json!({ "lastCommand": "ls -A", "lastExitCode": 0 }));
}

#[test]
fn the_state_file_can_be_turned_off() {
    let fixture = Fixture::new();
    fixture.configure("state_file: false\n");
    fixture.install_agent("true");
    assert_fields(fixture.auto(&[]), json!({ "success": true }));
    assert_eq!(fixture.pct(&["send", "--timeout", "60", "ls -A"]).stdout, "__PCT_EXIT_CODE__0\n");
}

#[test]
fn secrets_stay_out_of_the_state_and_of_reports() {
    const SECRET: &str = "correct-horse-battery";
    let fixture = Fixture::new().with("DEPLOY_TOKEN", SECRET);
    fixture.install_agent("echo error: $DEPLOY_TOKEN; false");
    let later = "export API_KEY=staple-on-a-stick; echo error $API_KEY";
    let instruction = format!("log in with {SECRET}");
    for call in [["send", "--timeout", "60", later], ["auto", "--json", "--instruction", &instruction]] {
        let mut seen = format!("{:?} {}", fixture.pct(&call), state_file(&fixture));
        seen.extend(["read", "summary", "status"].map(|verb| fixture.json(&[verb]).to_string()));
        assert!(seen.contains("[redacted:"), "{seen}");
        assert!(!seen.contains(SECRET), "{seen}");
        assert!(!seen.contains("staple"), "{seen}");
    }
}

#[test]
fn a_link_in_place_of_the_state_file_is_replaced_and_not_followed() {
    let fixture = Fixture::new();
    fixture.sh("echo mine > ~/precious; ln -s ~/precious .pct-state.json");
    fixture.pct(&["send", "--timeout", "60", "true"]);
    assert_fields(state_file(&fixture), json!({ "lastExitCode": 0 }));
    assert_eq!(fixture.sh("cat ~/precious"), "mine\n");
}

#[test]
#[ignore = "needs git"]
fn git_stays_clean_in_a_worktree_too() {
    let fixture = Fixture::new();
    fixture.repo(".");
    fixture.sh("git worktree add -q ../tree; printf mine > .git/info/exclude");
    for dir in [fixture.home.join("tree"), fixture.dir.clone()] {
        let call = |arguments: &[&str]| run_to_end(fixture.command(arguments).current_dir(&dir), "");
        let status = call(&["send", "--timeout", "60", "git status --porcelain --ignored"]).stdout;
        assert_eq!(status, "!! .pct-state.json\n__PCT_EXIT_CODE__0\n");
        assert_fields(call(&["status", "--json"]).json(), json!({ "git": "clean", "projectDir": dir }));
    }
    assert_eq!(fixture.sh("cat .git/info/exclude"), "mine\n.pct-state.json\n.pct-*.tmp\n");
    fixture.write("new", "");
    assert!(fixture.pct(&["status"]).stdout.contains("dirty, on main"));
}
