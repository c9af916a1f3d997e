//! `stop` and `kill`.

use serde_json::json;

use crate::lab::{GATE, Lab, SLEEPER, eventually, has, refused};

#[test]
fn stop_escalates_and_keeps_the_shell() {
    let lab = Lab::new();
    lab.gives("kept=1", "", 0);
    for (ignored, code) in [("INT", 143), ("INT TERM", 137)] {
        lab.begin(&format!("sh -c 'trap \"\" {ignored}; echo up; exec sleep 600'"));
        let stopped = has(lab.json(&["stop"]), json!({ "state": "done", "exit": 0, "shellRestarted": false }));
        assert!([130, code].iter().any(|code| stopped["exitCode"] == *code), "{stopped}");
    }
    lab.gives("echo $kept", "1\n", 0);
    refused("idle", lab.json(&["stop"]));
}

#[test]
fn stop_ends_a_loop_and_spares_background_jobs() {
    let lab = Lab::new();
    lab.gives("sleep 600 & job=$!", "", 0);
    for script in ["echo up; while :; do :; done", "echo up; while :; do sleep 1; done", "echo up; read"] {
        lab.begin(script);
        has(lab.json(&["stop"]), json!({ "state": "done", "exitCode": 130, "shellRestarted": false }));
    }
    lab.gives("kill $job", "", 0);
}

#[test]
fn a_shell_that_will_not_stop_is_replaced() {
    let lab = Lab::new();
    lab.begin("trap '' INT URG; echo up; while :; do read; done");
    has(lab.json(&["stop"]), json!({ "state": "done", "shellRestarted": true }));
    lab.gives("echo on", "on\n", 0);
}

#[test]
fn stop_works_after_ctrl_s() {
    let lab = Lab::new();
    lab.begin(SLEEPER);
    lab.json(&["key", "--timeout", "0", "C-s"]);
    has(lab.json(&["stop"]), json!({ "exitCode": 130, "shellRestarted": false }));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs setsid")]
fn kill_ends_daemons_and_stopped_jobs() {
    let lab = Lab::new();
    let daemon = "setsid -f env -i sh -c 'trap \"\" HUP TERM; echo $$ >>pids; touch ../gate; exec sleep 600'";
    lab.run(&[], &format!("sleep 600 & echo $! >pids; kill -STOP $!; {daemon}; {GATE}"));
    let pids = lab.sh("cat pids");
    assert_eq!(pids.lines().filter(|pid| lab.is_alive(pid)).count(), 2);
    assert_eq!(lab.pct(&["kill"]).status, 0);
    eventually("the children end", || !pids.lines().any(|pid| lab.is_alive(pid)));
}
