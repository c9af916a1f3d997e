//! Waiting for a port, and the processes that `&` leaves.

use std::net::TcpListener;

use serde_json::json;

use super::{listens, only_port, server, server_on};
use crate::fixture::{PAUSE, SLEEPER, assert_refused};
use crate::support::{Fixture, assert_fields, eventually, text};

#[test]
fn a_job_is_waited_for_until_it_listens_and_its_port_is_listed() {
    let fixture = Fixture::new();
    let started = fixture.run(&["--job", "web", "--until-port", "any"], &format!("sleep 0.3; {}", server()));
    let port = only_port(&assert_fields(started, json!({ "state": "running", "matched": true, "exit": 0 })));
    assert!(listens("127.0.0.1", port));
    assert_fields(fixture.job("web"), json!({ "ports": [port] }));
    assert_fields(fixture.json(&["list"])[1].take(), json!({ "job": "web", "ports": [port] }));
    assert_fields(
        fixture.json(&["wait", "--job", "web", "--until-port", &port.to_string()]),
        json!({ "matched": true }),
    );
    assert!(fixture.pct(&["wait", "--job", "web", "--until-port", "any"]).stderr.contains(&format!("port {port}")));

    let port = only_port(&assert_fields(fixture.json(&["restart", "--job", "web"]), json!({ "matched": true })));
    assert!(listens("127.0.0.1", port));
}

#[test]
#[ignore = "needs IPv6 on loopback"]
fn a_port_over_ipv6_counts() {
    let fixture = Fixture::new();
    assert!(listens("::1", only_port(&fixture.run(&["--until-port", "any"], &server_on("::1")))));
}

#[test]
fn a_server_that_has_replaced_the_shell_counts() {
    let fixture = Fixture::new();
    assert!(listens("127.0.0.1", only_port(&fixture.run(&["--until-port", "any"], &format!("exec {}", server())))));
}

#[test]
fn a_job_that_ends_before_it_listens_gives_its_result() {
    let fixture = Fixture::new();
    for (code, exit) in [(3, 3), (0, 1)] {
        let result = fixture.run(&["--job", "web", "--until-port", "any"], &format!("echo no config; exit {code}"));
        let expected =
            json!({ "output": "no config\n", "exitCode": code, "exit": exit, "matched": false, "ports": [] });
        assert_fields(result, expected);
    }
}

#[test]
fn only_the_commands_own_listening_port_counts() {
    let fixture = Fixture::new();
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = stranger.local_addr().unwrap().port().to_string();
    // The earlier command's server starts only while the later command runs.
    fixture.assert_output(&format!("({PAUSE}; {}; true) </dev/null >/dev/null 2>&1 &", server()), "", 0);
    fixture.start_running(&format!("exec 3<>/dev/tcp/127.0.0.1/{port}; echo Listening on port {port}; {SLEEPER}"));
    fixture.resume();
    eventually("the list has the earlier command's port", || fixture.json(&["list"])[0]["ports"] != json!([]));
    for wanted in [port.as_str(), "any"] {
        let waited = fixture.json(&["wait", "--until-port", wanted, "--timeout", "0.3"]);
        assert_fields(waited, json!({ "matched": false, "ports": [], "exit": 124 }));
    }
}

#[test]
fn another_port_than_the_one_that_is_waited_for_is_told_and_does_not_match() {
    let fixture = Fixture::new();
    let port = only_port(&fixture.run(&["--until-port", "any"], &format!("{} & wait", server())));
    let waited = fixture.json(&["wait", "--until-port", "1", "--timeout", "0.2"]);
    assert_fields(waited, json!({ "matched": false, "ports": [port], "exit": 124 }));
    for bad in ["0", "65536", "http"] {
        assert!(assert_refused("usage", fixture.json(&["wait", "--until-port", bad])).contains("not a port"));
    }
}

#[test]
fn a_job_that_leaves_a_server_behind_keeps_it_until_it_is_killed() {
    let fixture = Fixture::new();
    let script = format!("{} >log 2>&1 & until [ -s log ]; do sleep 0.02; done", server());
    let port =
        only_port(&assert_fields(fixture.run(&["--job", "db", "--until-port", "any"], &script), json!({ "exit": 0 })));
    // This one starts and ends later, so its end shows that the other has had time to.
    fixture.wait_for_job_end("db");
    fixture.run(&["--job", "brief"], "true");
    eventually("the later job's server ends", || fixture.live_sessions().len() == 2);
    assert_fields(fixture.job("db"), json!({ "exitCode": 0, "ports": [port] }));
    fixture.json(&["kill", "--job", "db"]);
    assert!(!listens("127.0.0.1", port));
}

#[test]
fn stopping_the_background_spares_the_running_command_the_jobs_and_the_start_up_files_helpers() {
    let fixture = Fixture::new();
    fixture.write(fixture.home.join(".bashrc"), "[ -e helper ] || { sleep 600 & echo $! >helper; sleep 0.05; }\n");
    let left = fixture.run(&[], "sleep 600 & echo $!; (trap '' HUP TERM; exec sleep 600) & echo $!; x=kept");
    fixture.start_job("web", SLEEPER);
    fixture.start_running(&format!("echo up; {PAUSE}"));

    assert_fields(fixture.json(&["stop", "--background"]), json!({ "stopped": 2 }));
    assert!(text(&left["output"]).lines().all(|pid| !fixture.is_alive(pid)));
    assert!(fixture.is_alive(fixture.sh("cat helper").trim()));
    assert_fields(fixture.job("web"), json!({ "state": "running" }));
    fixture.resume();
    assert_fields(fixture.json(&["wait"]), json!({ "exitCode": 0 }));
    fixture.assert_output("echo $x", "kept\n", 0);
    assert_fields(fixture.json(&["stop", "--background"]), json!({ "stopped": 0 }));
}
