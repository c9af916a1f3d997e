//! The loop of `pct auto`.

use std::process::{Child, Stdio};

use serde_json::json;

use crate::lab::{GATE, Lab, SLEEPER, eventually, has, refused};
use crate::sshd::{HOST, Sshd};

/// Starts a run, and returns its caller once the agent is at work.
fn begin(lab: &Lab, flags: &[&str]) -> Child {
    let mut command = lab.command(&["auto", "--json", "--instruction", "fix it"]);
    let caller = command.args(flags).stdout(Stdio::piped()).spawn().unwrap();
    lab.await_run(".", "phase", "agent");
    caller
}

fn report_of(caller: Child) -> serde_json::Value {
    serde_json::from_slice(&caller.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn the_next_attempt_gets_the_error_lines_from_the_middle_of_long_output() {
    let lab = Lab::new();
    lab.agent("[ $n = 1 ] || touch fixed");
    let verify = "test -e fixed || { seq 9000; echo error: widget $((6 * 7)); seq 9000; exit 2; }";
    has(
        lab.auto(&["--verify", verify]),
        json!({ "success": true, "verified": true, "attempts": 2, "finalExitCode": 0, "phase": "verify", "exit": 0 }),
    );
    let prompt = lab.calls()[1].pop().unwrap();
    assert!(prompt.starts_with("fix it\n") && prompt.contains("error: widget 42") && prompt.contains("code 2"));
}

#[test]
fn without_a_check_the_report_says_that_nothing_was_verified() {
    let lab = Lab::new();
    lab.agent("echo all done");
    let done = lab.pct(&["auto", "--instruction", "fix it"]);
    assert!(done.stdout.starts_with("all done\n") && done.stdout.contains("nothing was verified"), "{done:?}");
    has(lab.json(&["status"])["auto"].clone(), json!({ "success": true, "verified": false }));
}

#[test]
fn attempts_that_change_files_go_on_to_the_limit() {
    let lab = Lab::new();
    lab.agent("touch made-$n");
    let wanted =
        json!({ "outcome": "failed", "attempts": 4, "finalExitCode": 137, "errorLines": ["error"], "exit": 1 });
    has(lab.auto(&["--max-retries", "4", "--verify", "echo error; (exit 137)"]), wanted);
}

#[test]
fn an_attempt_that_changes_nothing_ends_the_run_only_if_it_fails_the_same_way() {
    let lab = Lab::new();
    lab.agent("echo error $((n < 3 ? n : 3)) after $n.5s; exit 9");
    has(lab.auto(&["--max-retries", "9"]), json!({ "outcome": "stuck", "attempts": 4, "finalExitCode": 9, "exit": 1 }));
}

#[test]
#[ignore = "needs git"]
fn in_a_repository_neither_ignored_files_nor_the_checks_own_count_as_a_change() {
    let lab = Lab::new();
    lab.repo(".");
    lab.write(".gitignore", "cache\n");
    lab.agent("echo $n > cache; [ $n -gt 3 ] || echo $n > work");
    let flags = ["--max-retries", "9", "--verify", "echo . >> report; false"];
    has(lab.auto(&flags), json!({ "outcome": "stuck", "attempts": 4 }));
}

#[test]
fn the_timeout_ends_the_agent_and_frees_the_session() {
    let lab = Lab::new();
    lab.agent(SLEEPER);
    lab.gives("true", "", 0);
    has(lab.auto(&["--timeout", "0.5"]), json!({ "outcome": "timed_out", "success": false, "exit": 124 }));
    lab.gives("echo free", "free\n", 0);
}

#[test]
fn the_run_outlives_its_caller_and_status_shows_each_phase() {
    let lab = Lab::new();
    lab.agent("until [ -e ~/left ]; do sleep 0.02; done; [ $n = 1 ] || touch fixed");
    let mut caller = begin(&lab, &["--verify", &format!("{GATE}; test -e fixed")]);
    caller.kill().unwrap();
    caller.wait().unwrap();
    lab.write(lab.home.join("left"), "");
    lab.await_run(".", "phase", "verify");
    assert!(lab.pct(&["status"]).stdout.contains("verify, attempt 1 of 3"));
    has(lab.json(&["status"]), json!({ "phase": "verify" }));
    lab.open_gate();
    has(lab.await_run(".", "outcome", "succeeded"), json!({ "attempts": 2 }));
}

#[test]
#[ignore = "needs sshd"]
fn the_run_outlives_its_ssh_connection() {
    let lab = Lab::new();
    lab.agent(&format!("{GATE}; [ $n = 1 ] || touch fixed"));
    lab.pct(&["start"]);
    let _sshd = Sshd::start(&lab);
    let call = "cd ~/demo; echo $$ > ~/caller; exec pct auto --instruction 'fix it' --verify 'test -e fixed'";
    let mut ssh = lab.program("ssh");
    let mut ssh = ssh.args(["-tt", HOST, call]).stdout(Stdio::null()).spawn().unwrap();
    lab.await_run(".", "phase", "agent");
    ssh.kill().unwrap();
    ssh.wait().unwrap();
    eventually("the hang-up ends the caller", || !lab.is_alive(lab.sh("cat ~/caller").trim()));
    lab.open_gate();
    has(lab.await_run(".", "outcome", "succeeded"), json!({ "attempts": 2 }));
}

#[test]
fn a_stop_an_interrupt_or_a_kill_ends_the_run_even_if_the_agent_exits_with_0() {
    for ending in [&["stop"][..], &["key", "C-c"], &["kill"]] {
        let lab = Lab::new();
        lab.agent("trap 'exit 0' INT; echo up; while :; do sleep 0.02; done");
        let caller = begin(&lab, &[]);
        lab.pct(&["wait", "--until", "up"]);
        lab.pct(ending);
        has(report_of(caller), json!({ "outcome": "stopped", "success": false, "attempts": 1 }));
    }
}

#[test]
fn a_question_from_the_agent_is_shown_and_can_be_answered() {
    let lab = Lab::new();
    lab.agent("read -rp 'Go on? ' answer; [ $answer = yes ]");
    let caller = begin(&lab, &[]);
    lab.await_run(".", "prompt", "Go on? ");
    lab.pct(&["type", "yes"]);
    has(report_of(caller), json!({ "success": true, "attempts": 1, "prompt": null }));
}

#[test]
fn a_busy_session_refuses_a_run_and_keeps_the_one_that_it_has() {
    let lab = Lab::new();
    lab.agent(GATE);
    let caller = begin(&lab, &[]);
    refused("busy", lab.auto(&[]));
    lab.open_gate();
    has(report_of(caller), json!({ "success": true }));
    lab.begin(SLEEPER);
    refused("busy", lab.auto(&[]));
    assert_eq!(lab.calls().len(), 1);
}

#[test]
fn a_run_whose_driver_died_is_shown_as_lost() {
    let lab = Lab::new();
    lab.agent(GATE);
    lab.pct(&["start"]);
    let caller = begin(&lab, &[]);
    let driver = format!("ps -A -o pid= -o ppid= | awk '$2 == {} {{ print $1 }}'", caller.id());
    lab.sh(&format!("kill -9 {}", lab.sh(&driver).trim().parse::<u32>().unwrap()));
    has(report_of(caller), json!({ "outcome": "lost", "success": false }));
    lab.await_run(".", "outcome", "lost");
}
