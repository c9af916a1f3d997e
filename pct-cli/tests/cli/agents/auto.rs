//! The loop of `pct auto`.

use std::process::{Child, Stdio};

use serde_json::json;

use crate::fixture::{PAUSE, SLEEPER, assert_refused};
use crate::sshd::{HOST, Sshd};
use crate::support::{Fixture, assert_fields, eventually};

/// Starts a run, and returns its caller once the agent is at work.
fn start_run(fixture: &Fixture, flags: &[&str]) -> Child {
    let mut command = fixture.command(&["auto", "--json", "--instruction", "fix it"]);
    let caller = command.args(flags).stdout(Stdio::piped()).spawn().unwrap();
    fixture.wait_for_report(".", "phase", "agent");
    caller
}

fn report_of(caller: Child) -> serde_json::Value {
    serde_json::from_slice(&caller.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn the_next_attempt_gets_the_error_lines_from_the_middle_of_long_output() {
    let fixture = Fixture::new();
    fixture.install_agent("[ $n = 1 ] || touch fixed");
    let verify = "test -e fixed || { seq 9000; echo error: widget $((6 * 7)); seq 9000; exit 2; }";
    assert_fields(
        fixture.auto(&["--verify", verify]),
        json!({ "success": true, "verified": true, "attempts": 2, "finalExitCode": 0, "phase": "verify", "exit": 0 }),
    );
    let prompt = fixture.agent_calls()[1].pop().unwrap();
    assert!(prompt.starts_with("fix it\n"));
    assert!(prompt.contains("error: widget 42"));
    assert!(prompt.contains("code 2"));
}

#[test]
fn without_a_check_the_report_says_that_nothing_was_verified() {
    let fixture = Fixture::new();
    fixture.install_agent("echo all done");
    let done = fixture.pct(&["auto", "--instruction", "fix it"]);
    assert!(done.stdout.starts_with("all done\n"), "{done:?}");
    assert!(done.stdout.contains("nothing was verified"), "{done:?}");
    assert_fields(fixture.json(&["status"])["auto"].clone(), json!({ "success": true, "verified": false }));
}

#[test]
fn attempts_that_change_files_go_on_to_the_limit() {
    let fixture = Fixture::new();
    fixture.install_agent("touch made-$n");
    let expected =
        json!({ "outcome": "failed", "attempts": 4, "finalExitCode": 137, "errorLines": ["error"], "exit": 1 });
    assert_fields(fixture.auto(&["--max-retries", "4", "--verify", "echo error; (exit 137)"]), expected);
}

#[test]
fn an_attempt_that_changes_nothing_ends_the_run_only_if_it_fails_the_same_way() {
    let fixture = Fixture::new();
    fixture.install_agent("echo error $((n < 3 ? n : 3)) after $n.5s; exit 9");
    assert_fields(
        fixture.auto(&["--max-retries", "9"]),
        json!({ "outcome": "stuck", "attempts": 4, "finalExitCode": 9, "exit": 1 }),
    );
}

#[test]
#[ignore = "needs git"]
fn in_a_repository_neither_ignored_files_nor_the_checks_own_count_as_a_change() {
    let fixture = Fixture::new();
    fixture.repo(".");
    fixture.write(".gitignore", "cache\n");
    fixture.install_agent("echo $n > cache; [ $n -gt 3 ] || echo $n > work");
    let flags = ["--max-retries", "9", "--verify", "echo . >> report; false"];
    assert_fields(fixture.auto(&flags), json!({ "outcome": "stuck", "attempts": 4 }));
}

#[test]
fn the_timeout_ends_the_agent_and_frees_the_session() {
    let fixture = Fixture::new();
    fixture.install_agent(SLEEPER);
    fixture.assert_output("true", "", 0);
    assert_fields(
        fixture.auto(&["--timeout", "0.5"]),
        json!({ "outcome": "timed_out", "success": false, "exit": 124 }),
    );
    fixture.assert_output("echo free", "free\n", 0);
}

#[test]
fn the_run_outlives_its_caller_and_status_shows_each_phase() {
    let fixture = Fixture::new();
    fixture.install_agent("until [ -e ~/left ]; do sleep 0.02; done; [ $n = 1 ] || touch fixed");
    let mut caller = start_run(&fixture, &["--verify", &format!("{PAUSE}; test -e fixed")]);
    caller.kill().unwrap();
    caller.wait().unwrap();
    fixture.write(fixture.home.join("left"), "");
    fixture.wait_for_report(".", "phase", "verify");
    assert!(fixture.pct(&["status"]).stdout.contains("verify, attempt 1 of 3"));
    assert_fields(fixture.json(&["status"]), json!({ "phase": "verify" }));
    fixture.resume();
    assert_fields(fixture.wait_for_report(".", "outcome", "succeeded"), json!({ "attempts": 2 }));
}

#[test]
#[ignore = "needs sshd"]
fn the_run_outlives_its_ssh_connection() {
    let fixture = Fixture::new();
    fixture.install_agent(&format!("{PAUSE}; [ $n = 1 ] || touch fixed"));
    fixture.pct(&["start"]);
    let _sshd = Sshd::start(&fixture);
    let call = "cd ~/demo; echo $$ > ~/caller; exec pct auto --instruction 'fix it' --verify 'test -e fixed'";
    let mut ssh = fixture.program("ssh");
    let mut ssh = ssh.args(["-tt", HOST, call]).stdout(Stdio::null()).spawn().unwrap();
    fixture.wait_for_report(".", "phase", "agent");
    ssh.kill().unwrap();
    ssh.wait().unwrap();
    eventually("the hang-up ends the caller", || !fixture.is_alive(fixture.sh("cat ~/caller").trim()));
    fixture.resume();
    assert_fields(fixture.wait_for_report(".", "outcome", "succeeded"), json!({ "attempts": 2 }));
}

#[test]
fn a_stop_an_interrupt_or_a_kill_ends_the_run_even_if_the_agent_exits_with_0() {
    for ending in [&["stop"][..], &["key", "C-c"], &["kill"]] {
        let fixture = Fixture::new();
        fixture.install_agent("trap 'exit 0' INT; echo up; while :; do sleep 0.02; done");
        let caller = start_run(&fixture, &[]);
        fixture.pct(&["wait", "--until", "up"]);
        fixture.pct(ending);
        assert_fields(report_of(caller), json!({ "outcome": "stopped", "success": false, "attempts": 1 }));
    }
}

#[test]
fn a_question_from_the_agent_is_shown_and_can_be_answered() {
    let fixture = Fixture::new();
    fixture.install_agent("read -rp 'Go on? ' answer; [ $answer = yes ]");
    let caller = start_run(&fixture, &[]);
    fixture.wait_for_report(".", "prompt", "Go on? ");
    fixture.pct(&["type", "yes"]);
    assert_fields(report_of(caller), json!({ "success": true, "attempts": 1, "prompt": null }));
}

#[test]
fn a_busy_session_refuses_a_run_and_keeps_the_one_that_it_has() {
    let fixture = Fixture::new();
    fixture.install_agent(PAUSE);
    let caller = start_run(&fixture, &[]);
    assert_refused("busy", fixture.auto(&[]));
    fixture.resume();
    assert_fields(report_of(caller), json!({ "success": true }));
    fixture.start_running(SLEEPER);
    assert_refused("busy", fixture.auto(&[]));
    assert_eq!(fixture.agent_calls().len(), 1);
}

#[test]
fn a_run_whose_driver_died_is_shown_as_lost() {
    let fixture = Fixture::new();
    fixture.install_agent(PAUSE);
    fixture.pct(&["start"]);
    let caller = start_run(&fixture, &[]);
    let child_of_caller = format!("ps -A -o pid= -o ppid= | awk '$2 == {} {{ print $1 }}'", caller.id());
    let driver: u32 = fixture.sh(&child_of_caller).trim().parse().unwrap();
    fixture.sh(&format!("kill -9 {driver}"));
    assert_fields(report_of(caller), json!({ "outcome": "lost", "success": false }));
    fixture.wait_for_report(".", "outcome", "lost");
}
