//! `pct route`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::lab::{GATE, Lab, PCT, eventually, finish, has, refused};

const SWITCH: &str = "OPENCLAW_CONFIG_DEV_AUTO_CODE_ROUTING";
const BOTH: &str = "in api: fix the login; in web: add search";

/// demo, api and web, with as much of a repository as pct looks for.
fn projects() -> Lab {
    let lab = Lab::new().with(SWITCH, "yes");
    lab.sh("for name in demo api web; do mkdir -p ~/$name/.git; touch ~/$name/.git/HEAD; done");
    lab
}

#[test]
fn routing_is_off_until_one_of_three_switches_turns_it_on() {
    let lab = projects().with(SWITCH, "0");
    lab.agent("true");
    let status = || lab.pct(&["route", "--dry-run", "fix it"]).status;
    lab.write("openclaw.config.dev.json", r#"{"dev": {"autoCodeRouting": false}}"#);
    assert_eq!((status(), lab.dir.join(".pct-routing.log").exists()), (2, false));
    assert_eq!(finish(lab.command(&["route", "--dry-run", "fix it"]).env(SWITCH, "TRUE"), "").status, 0);
    lab.write("openclaw.config.dev.json", r#"{"a": [{"dev": {"autoCodeRouting": true}}]}"#);
    assert_eq!(status(), 0);
    lab.write("openclaw.config.dev.json", "{");
    assert_eq!(status(), 2);
    lab.configure("auto_code_routing: true\n");
    assert_eq!(status(), 0);
}

#[test]
fn the_checks_come_in_order_and_each_message_is_logged() {
    let lab = Lab::new().with(SWITCH, "1");
    lab.configure("agents:\n  codex: [no-such-agent, '{instruction}']\n");
    let messages = ["codex 解释一下，不要执行，只分析", "why this?", "hello", "fix it", "codex why this?"];
    assert_eq!(messages.map(|message| lab.pct(&["route", message]).status), [3, 6, 4, 5, 5]);
    lab.write(".git/HEAD", "");
    has(lab.json(&["route", "fix it"]), json!({ "exit": 7, "routed": false }));
    let log: Vec<Value> = lab.sh("cat .pct-routing.log").lines().map(|line| line.parse().unwrap()).collect();
    let last = json!({
        "detectedIntent": true, "triggerReason": "agent_not_installed", "workingDirIsGitRepo": true,
        "detectedMultiProject": false, "tasksCount": 1, "parsedProjects": "demo",
    });
    assert!(has(log[5].clone(), last)["ts"].is_string());
    assert_eq!(lab.json(&["list"]), json!([]));
}

#[test]
fn a_project_is_here_a_child_a_sibling_or_a_live_sessions_and_never_a_path() {
    let lab = projects();
    lab.sh("mkdir -p child ~/deep/far ~/deep/idle");
    lab.pct(&["start", "--project", "../deep/far"]);
    let valid = |name| lab.json(&["route", "--parse-only", &format!("in {name}: fix it")])["tasks"][0]["valid"] == true;
    assert_eq!(["demo", "child", "api", "far"].map(valid), [true; 4]);
    assert_eq!(["idle", "..", "../api", "/tmp"].map(valid), [false; 4]);
}

#[test]
fn projects_run_side_by_side_and_an_unknown_one_fails_alone() {
    let lab = projects();
    lab.agent("touch ~/${PWD##*/}.here; until [ -e ~/api.here -a -e ~/web.here ]; do sleep 0.02; done");
    let report =
        lab.json(&["route", "--timeout", "60", "给 api 修复登录；ghost 项目 修复\n为 web 增加搜索；给 api 增加日志"]);
    let tasks = &has(report, json!({ "success": false, "detectedMultiProject": true, "exit": 1 }))["tasks"];
    let ends: Vec<_> = tasks.as_array().unwrap().iter().map(|task| [&task["project"], &task["outcome"]]).collect();
    assert_eq!(ends, [["api", "succeeded"], ["ghost", "error"], ["web", "succeeded"]]);
    let mut instructions: Vec<_> = lab.calls().into_iter().filter_map(|mut call| call.pop()).collect();
    instructions.sort();
    assert_eq!(instructions, ["修复登录\n增加日志", "增加搜索"]);
}

#[test]
fn a_task_beyond_the_jobs_is_queued_and_can_be_stopped() {
    let lab = projects();
    lab.agent(GATE);
    let caller = lab.command(&["route", "--jobs", "1", BOTH]).stdout(Stdio::piped()).spawn().unwrap();
    lab.await_run("api", "phase", "agent");
    lab.await_run("web", "phase", "queued");
    refused("busy", lab.auto(&["--project", "web"]));
    assert!(refused("idle", lab.json(&["stop", "--project", "web"])).contains("will start no other"));
    lab.open_gate();
    let report = String::from_utf8(caller.wait_with_output().unwrap().stdout).unwrap();
    assert!(report.ends_with("web: was stopped before it began\n1 of 2 tasks succeeded\n"), "{report}");
    assert_eq!(lab.calls().len(), 1);
}

#[test]
fn a_terminal_shows_live_progress_and_then_only_the_report() {
    let lab = projects();
    lab.agent(&format!("[ ${{PWD##*/}} = api ] || {GATE}"));
    lab.pct(&["send", "-s", "phone", PCT, "route", BOTH]);
    let screen = || lab.pct(&["screen", "-s", "phone"]).stdout;
    eventually("the board shows both", || {
        let screen = screen();
        screen.contains("api: codex ended with code 0") && screen.contains("web: agent, attempt 1 of 3")
    });
    lab.open_gate();
    has(lab.json(&["wait", "-s", "phone"]), json!({ "exitCode": 0, "lines": 3 }));
    assert!(screen().contains("2 of 2 tasks succeeded") && !screen().contains("web: agent"));
}

#[test]
fn each_task_has_its_own_wishes_and_a_negation_outweighs_them() {
    let lab = projects();
    lab.agent("true");
    for (message, wanted) in [
        ("in api: fix it and push; in web: fix it, don't push", [[true, true], [false, false]]),
        ("给 api 修复登录并提交；给 web 修复登录；不要提交", [[true, false], [false, false]]),
        ("Don't push anything yet.\nin api: fix it, commit and push; in web: fix it", [[true, false], [false, false]]),
    ] {
        let tasks = &lab.json(&["route", "--dry-run", message])["tasks"];
        assert_eq!([0, 1].map(|at| [&tasks[at]["commit"], &tasks[at]["push"]]), wanted, "{message}");
    }
    assert!(lab.calls().is_empty());
}
