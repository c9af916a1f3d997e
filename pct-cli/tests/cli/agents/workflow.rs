//! send, read, status, summary and the state file.

use std::fs;

use serde_json::{Value, json};

use crate::lab::{GATE, Lab, eventually, finish, has, refused, text};

fn state_file(lab: &Lab) -> Value {
    serde_json::from_slice(&fs::read(lab.dir.join(".pct-state.json")).unwrap()).unwrap()
}

#[test]
fn read_gives_the_exit_line_only_once_the_command_has_ended() {
    let lab = Lab::new();
    let sent = lab.pct(&["send", "--phase", "test", &format!("{GATE}; printf 'no line end'; (exit 3)")]);
    assert_eq!((sent.stdout.as_str(), sent.status), ("", 0));
    assert_eq!(lab.pct(&["read"]).stdout, "");
    refused("busy", lab.json(&["send", "true"]));
    lab.open_gate();
    lab.pct(&["wait"]);
    assert_eq!(lab.pct(&["read"]).stdout, "no line end\n__PCT_EXIT_CODE__3\n");
    let state = json!({ "projectDir": lab.dir, "session": "demo-code-session", "lastExitCode": 3, "phase": "test" });
    has(has(lab.json(&["read"]), state.clone()), json!({ "recentOutput": "no line end" }));
    assert!(has(lab.json(&["status"]), state)["shellPid"].is_u64());
}

#[test]
fn send_with_a_timeout_prints_the_last_lines_and_exits_by_whether_it_ended() {
    let lab = Lab::new();
    let done = lab.pct(&["send", "--timeout", "60", "seq 2500; false"]);
    assert!(done.stdout.starts_with("501\n") && done.stdout.ends_with("\n2500\n__PCT_EXIT_CODE__1\n"));
    assert_eq!(done.status, 0);
    let late = lab.pct(&["send", "--timeout", "0.1", GATE]);
    assert_eq!((late.stdout.as_str(), late.status), ("", 124));
}

#[test]
fn a_dry_run_starts_and_writes_nothing() {
    let lab = Lab::new();
    for call in
        [&["send", "--dry-run", "ls"][..], &["codex", "--dry-run", "ls"], &["auto", "--dry-run", "--instruction=ls"]]
    {
        assert!(text(&has(lab.json(call), json!({ "dryRun": true, "exit": 0 }))["command"]).ends_with("ls"));
    }
    assert_eq!((lab.json(&["list"]), lab.sh("ls -A")), (json!([]), String::new()));
}

#[test]
fn summary_finds_error_lines_far_from_the_end_and_bounds_them() {
    let lab = Lab::new();
    lab.pct(&["send", "--timeout", "60", "echo 'Test FAILED: login'; seq 5000; echo 'ValueError: bad'"]);
    let errors = json!(["Test FAILED: login", "ValueError: bad"]);
    has(
        lab.json(&["summary", "--lines", "2"]),
        json!({ "errorLines": errors, "recentOutput": "5000\nValueError: bad\n" }),
    );
    assert_eq!(text(&lab.json(&["summary"])["recentOutput"]).lines().count(), 120);
    lab.pct(&["send", "--timeout", "60", "seq -f 'error %g' 1000"]);
    let lines = &has(lab.json(&["summary"]), json!({ "omittedErrorLines": 800 }))["errorLines"];
    assert_eq!([&lines[0], &lines[199]], ["error 1", "error 1000"]);
}

#[test]
fn the_state_file_is_kept_current_with_no_caller_and_from_the_first_send_on() {
    let lab = Lab::new();
    lab.gives("ls -A", "", 0);
    let command = format!("{GATE}; (exit 4)");
    lab.pct(&["send", &command]);
    has(state_file(&lab), json!({ "lastCommand": command, "lastExitCode": null, "phase": null }));
    lab.open_gate();
    eventually("the file has the code", || state_file(&lab)["lastExitCode"] == 4);
    has(lab.json(&["status"]), state_file(&lab));
    lab.gives("ls -A", ".pct-state.json\n", 0);
    has(state_file(&lab), json!({ "lastCommand": "ls -A", "lastExitCode": 0 }));
}

#[test]
fn the_state_file_can_be_turned_off() {
    let lab = Lab::new();
    lab.configure("state_file: false\n");
    lab.agent("true");
    has(lab.auto(&[]), json!({ "success": true }));
    assert_eq!(lab.pct(&["send", "--timeout", "60", "ls -A"]).stdout, "__PCT_EXIT_CODE__0\n");
}

#[test]
fn secrets_stay_out_of_the_state_and_of_reports() {
    const SECRET: &str = "correct-horse-battery";
    let lab = Lab::new().with("DEPLOY_TOKEN", SECRET);
    lab.agent("echo error: $DEPLOY_TOKEN; false");
    let later = "export API_KEY=staple-on-a-stick; echo error $API_KEY";
    let instruction = format!("log in with {SECRET}");
    for call in [["send", "--timeout", "60", later], ["auto", "--json", "--instruction", &instruction]] {
        let mut seen = format!("{:?} {}", lab.pct(&call), state_file(&lab));
        seen.extend(["read", "summary", "status"].map(|verb| lab.json(&[verb]).to_string()));
        assert!(seen.contains("[redacted:") && !seen.contains(SECRET) && !seen.contains("staple"), "{seen}");
    }
}

#[test]
fn a_link_in_place_of_the_state_file_is_replaced_and_not_followed() {
    let lab = Lab::new();
    lab.sh("echo mine > ~/precious; ln -s ~/precious .pct-state.json");
    lab.pct(&["send", "--timeout", "60", "true"]);
    has(state_file(&lab), json!({ "lastExitCode": 0 }));
    assert_eq!(lab.sh("cat ~/precious"), "mine\n");
}

#[test]
#[ignore = "needs git"]
fn git_stays_clean_in_a_worktree_too() {
    let lab = Lab::new();
    lab.repo(".");
    lab.sh("git worktree add -q ../tree; printf mine > .git/info/exclude");
    for dir in [lab.home.join("tree"), lab.dir.clone()] {
        let call = |arguments: &[&str]| finish(lab.command(arguments).current_dir(&dir), "");
        let status = call(&["send", "--timeout", "60", "git status --porcelain --ignored"]).stdout;
        assert_eq!(status, "!! .pct-state.json\n__PCT_EXIT_CODE__0\n");
        has(call(&["status", "--json"]).json(), json!({ "git": "clean", "projectDir": dir }));
    }
    assert_eq!(lab.sh("cat .git/info/exclude"), "mine\n.pct-state.json\n.pct-*.tmp\n");
    lab.write("new", "");
    assert!(lab.pct(&["status"]).stdout.contains("dirty, on main"));
}
