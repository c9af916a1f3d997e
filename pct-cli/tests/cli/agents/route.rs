//! `pct route`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::fixture::{PAUSE, assert_refused};
use crate::support::{Fixture, PCT, assert_fields, eventually, run_to_end};

const SWITCH: &str = "OPENCLAW_CONFIG_DEV_AUTO_CODE_ROUTING";
const BOTH: &str = "in api: fix the login; in web: add search";

/// The projects demo, api and web. Each has just enough of a `.git` folder for pct to take it for a repository.
fn projects() -> Fixture {
    let fixture = Fixture::new().with(SWITCH, "yes");
    fixture.sh("for name in demo api web; do mkdir -p ~/$name/.git; touch ~/$name/.git/HEAD; done");
    fixture
}

#[test]
fn routing_is_off_until_one_of_three_switches_turns_it_on() {
    let fixture = projects().with(SWITCH, "0");
    fixture.install_agent("true");
    let status = || fixture.pct(&["route", "--dry-run", "fix it"]).status;
    fixture.write("openclaw.config.dev.json", r#"{"dev": {"autoCodeRouting": false}}"#);
    assert_eq!(status(), 2);
    assert!(!fixture.dir.join(".pct-routing.log").exists());
    assert_eq!(run_to_end(fixture.command(&["route", "--dry-run", "fix it"]).env(SWITCH, "TRUE"), "").status, 0);
    fixture.write("openclaw.config.dev.json", r#"{"a": [{"dev": {"autoCodeRouting": true}}]}"#);
    assert_eq!(status(), 0);
    fixture.write("openclaw.config.dev.json", "{");
    assert_eq!(status(), 2);
    fixture.configure("auto_code_routing: true\n");
    assert_eq!(status(), 0);
}

#[test]
fn the_checks_come_in_order_and_each_message_is_logged() {
    let fixture = Fixture::new().with(SWITCH, "1");
    fixture.configure("agents:\n  codex: [no-such-agent, '{instruction}']\n");
    let messages = ["codex 解释一下，不要执行，只分析", "why this?", "hello", "fix it", "codex why this?"];
    assert_eq!(messages.map(|message| fixture.pct(&["route", message]).status), [3, 6, 4, 5, 5]);
    fixture.write(".git/HEAD", "");
    assert_fields(fixture.json(&["route", "fix it"]), json!({ "exit": 7, "routed": false }));
    let log: Vec<Value> = fixture.sh("cat .pct-routing.log").lines().map(|line| line.parse().unwrap()).collect();
    let last = json!({
        "detectedIntent": true, "triggerReason": "agent_not_installed", "workingDirIsGitRepo": true,
        "detectedMultiProject": false, "tasksCount": 1, "parsedProjects": "demo",
    });
    assert!(assert_fields(log[5].clone(), last)["ts"].is_string());
    assert_eq!(fixture.json(&["list"]), json!([]));
}

#[test]
fn a_project_is_here_a_child_a_sibling_or_a_live_sessions_and_never_a_path() {
    let fixture = projects();
    fixture.sh("mkdir -p child ~/deep/far ~/deep/idle");
    fixture.pct(&["start", "--project", "../deep/far"]);
    let valid =
        |name| fixture.json(&["route", "--parse-only", &format!("in {name}: fix it")])["tasks"][0]["valid"] == true;
    assert_eq!(["demo", "child", "api", "far"].map(valid), [true; 4]);
    assert_eq!(["idle", "..", "../api", "/tmp"].map(valid), [false; 4]);
}

#[test]
fn projects_run_side_by_side_and_an_unknown_one_fails_alone() {
    let fixture = projects();
    fixture.install_agent("touch ~/${PWD##*/}.here; until [ -e ~/api.here -a -e ~/web.here ]; do sleep 0.02; done");
    let message = "给 api 修复登录；ghost 项目 修复\n为 web 增加搜索；给 api 增加日志";
    let report = fixture.json(&["route", "--timeout", "60", message]);
    let tasks = &assert_fields(report, json!({ "success": false, "detectedMultiProject": true, "exit": 1 }))["tasks"];
    let ends: Vec<_> = tasks.as_array().unwrap().iter().map(|task| [&task["project"], &task["outcome"]]).collect();
    assert_eq!(ends, [["api", "succeeded"], ["ghost", "error"], ["web", "succeeded"]]);
    let mut instructions: Vec<_> = fixture.agent_calls().into_iter().filter_map(|mut call| call.pop()).collect();
    instructions.sort();
    assert_eq!(instructions, ["修复登录\n增加日志", "增加搜索"]);
}

#[test]
fn a_task_beyond_the_jobs_is_queued_and_can_be_stopped() {
    let fixture = projects();
    fixture.install_agent(PAUSE);
    let caller = fixture.command(&["route", "--jobs", "1", BOTH]).stdout(Stdio::piped()).spawn().unwrap();
    fixture.wait_for_report("api", "phase", "agent");
    fixture.wait_for_report("web", "phase", "queued");
    assert_refused("busy", fixture.auto(&["--project", "web"]));
    assert!(assert_refused("idle", fixture.json(&["stop", "--project", "web"])).contains("will start no other"));
    fixture.resume();
    let report = String::from_utf8(caller.wait_with_output().unwrap().stdout).unwrap();
    assert!(report.ends_with("web: was stopped before it began\n1 of 2 tasks succeeded\n"), "{report}");
    assert_eq!(fixture.agent_calls().len(), 1);
}

#[test]
fn a_terminal_shows_live_progress_and_then_only_the_report() {
    let fixture = projects();
    fixture.install_agent(&format!("[ ${{PWD##*/}} = api ] || {PAUSE}"));
    fixture.pct(&["send", "-s", "phone", PCT, "route", BOTH]);
    let screen = || fixture.pct(&["screen", "-s", "phone"]).stdout;
    eventually("the board shows both", || {
        let screen = screen();
        screen.contains("api: codex ended with code 0") && screen.contains("web: agent, attempt 1 of 3")
    });
    fixture.resume();
    assert_fields(fixture.json(&["wait", "-s", "phone"]), json!({ "exitCode": 0, "lines": 3 }));
    assert!(screen().contains("2 of 2 tasks succeeded"));
    assert!(!screen().contains("web: agent"));
}

#[test]
fn each_task_has_its_own_commit_and_push_and_a_negation_outweighs_them() {
    let fixture = projects();
    fixture.install_agent("true");
    for (message, expected) in [
        ("in api: fix it and push; in web: fix it, don't push", [[true, true], [false, false]]),
        ("给 api 修复登录并提交；给 web 修复登录；不要提交", [[true, false], [false, false]]),
        ("Don't push anything yet.\nin api: fix it, commit and push; in web: fix it", [[true, false], [false, false]]),
    ] {
        let tasks = &fixture.json(&["route", "--dry-run", message])["tasks"];
        let commits_and_pushes = [&tasks[0], &tasks[1]].map(|task| [&task["commit"], &task["push"]]);
        assert_eq!(commits_and_pushes, expected, "{message}");
    }
    assert!(fixture.agent_calls().is_empty());
}
