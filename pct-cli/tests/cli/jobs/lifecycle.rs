//! Starting, listing, restarting and ending jobs.

use pct_core::limits;
use serde_json::json;

use crate::fixture::{PAUSE, SLEEPER, assert_refused};
use crate::support::{Fixture, PCT, assert_fields, eventually, text};

/// Prints its process id and `up`, and sleeps.
const NAMED_SLEEPER: &str = "sh -c 'echo $$ up; exec sleep 600'";

fn pid_in(result: &serde_json::Value) -> String {
    text(&result["output"]).split(' ').next().unwrap().to_owned()
}

#[test]
fn a_job_has_the_shells_state_and_its_own_output_and_leaves_the_session_free() {
    let fixture = Fixture::new();
    fixture.assert_output("mkdir sub; cd sub; export STAGE=one; own=kept", "", 0);
    let started = fixture.start_job("web", &format!("echo $STAGE ${{PWD##*/}} up; {PAUSE}; echo later; sleep 600"));
    assert_fields(started, json!({ "output": "one sub up\n", "state": "running", "session": "demo-code-session@web" }));
    fixture.resume();
    assert_fields(
        fixture.json(&["wait", "--job", "web", "--new", "--until", "later\n"]),
        json!({ "output": "later\n" }),
    );
    assert_fields(fixture.assert_output("echo $own", "kept\n", 0), json!({ "id": 2 }));
    assert!(!fixture.pct(&["log", "--all"]).stdout.contains("later"));
    assert!(fixture.pct(&["screen", "--job", "web"]).stdout.contains("one sub up\nlater"));
}

#[test]
fn the_first_call_of_a_session_gives_its_job_what_the_start_up_files_export() {
    let fixture = Fixture::new().with("TOOL", "callers");
    fixture.write(fixture.home.join(".bashrc"), "sleep 0.3; export TOOL=from-rc\n");
    assert_fields(fixture.start_job("web", "echo $TOOL up"), json!({ "output": "from-rc up\n" }));
}

#[test]
fn with_nothing_to_wait_for_a_start_succeeds_whether_the_job_is_quiet_or_not() {
    let fixture = Fixture::new();
    for (name, script) in [("quiet", "sleep 600"), ("loud", "while echo more; do sleep 0.1; done")] {
        assert_fields(
            fixture.run(&["--job", name], script),
            json!({ "state": "running", "matched": false, "exit": 0 }),
        );
    }
    let plain = fixture.pct(&["run", "--job", "quiet", "sleep 600"]);
    assert_eq!(plain.status, 0);
    assert!(plain.stderr.contains("`pct --job quiet stop`"), "{plain:?}");
}

#[test]
fn a_job_takes_input() {
    let fixture = Fixture::new();
    let asked = fixture.run(&["--job", "ask", "--until", "never"], "read -p 'Name: ' name; echo hello $name");
    assert_fields(asked, json!({ "state": "waiting_input", "prompt": "Name: ", "exit": 123 }));
    assert_fields(fixture.job("ask"), json!({ "state": "waiting_input" }));
    assert_fields(fixture.answer("type", &["--job", "ask", "you"]), json!({ "output": "you\nhello you\n" }));
}

#[test]
fn callers_who_race_to_start_one_job_share_it_and_another_command_is_refused() {
    let fixture = Fixture::new();
    let script = format!("echo once >>starts; {SLEEPER}");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_fields(fixture.start_job("web", &script), json!({ "id": 1 })));
        }
    });
    assert_eq!(fixture.sh("cat starts"), "once\n");
    assert!(assert_refused("busy", fixture.run(&["--job", "web"], "touch ran")).contains("echo once"));
    assert!(
        assert_refused("busy", fixture.run(&["--job", "web", "--cwd", "/"], &script)).contains("another directory")
    );
    assert!(!fixture.dir.join("ran").exists());
}

#[test]
fn two_projects_have_a_job_of_one_name_each() {
    let fixture = Fixture::new();
    let other = fixture.repo("../other");
    fixture.start_job("web", SLEEPER);
    let flags = ["--project", other.to_str().unwrap(), "--job", "web", "--until", "up\n"];
    assert_fields(fixture.run(&flags, "echo ${PWD##*/} up; sleep 600"), json!({ "output": "other up\n" }));
    fixture.json(&["kill"]);
    assert_eq!(fixture.live_sessions(), ["other-code-session", "other-code-session@web"]);
}

#[test]
fn a_restart_interrupts_the_job_and_runs_it_where_it_ran_with_the_new_variables_and_the_same_wait() {
    let fixture = Fixture::new();
    fixture.write(
        "serve",
        "#!/bin/sh\ntrap 'touch cleaned; exit' INT\necho $STAGE ${PWD##*/} up\nwhile sleep 0.05; do :; done\n",
    );
    fixture.assert_output("export STAGE=one", "", 0);
    fixture.start_job("web", "nohup sleep 600 >/dev/null 2>&1 & echo $! >>left; ./serve");
    fixture.assert_output("export STAGE=two; cd /", "", 0);

    let again = fixture.json(&["restart", "--job", "web"]);
    assert_fields(again, json!({ "id": 2, "output": "two demo up\n", "matched": true, "state": "running", "exit": 0 }));
    assert!(fixture.dir.join("cleaned").exists());
    assert!(!fixture.is_alive(fixture.sh("head -1 left").trim()));
    assert!(fixture.pct(&["log", "--job", "web", "1"]).stdout.starts_with("one demo up\n"));
    assert_fields(fixture.assert_output("true", "", 0), json!({ "notes": [] }));
}

#[test]
fn a_restart_fails_as_its_run_would() {
    let fixture = Fixture::new();
    fixture.start_job("web", &format!("[ -e broken ] || {SLEEPER}"));
    fixture.write("broken", "");
    assert_fields(fixture.json(&["restart", "--job", "web"]), json!({ "exitCode": 0, "matched": false, "exit": 1 }));

    assert_fields(
        fixture.run(&["--job", "slow", "--until", "up", "--timeout", "0.2"], "sleep 600"),
        json!({ "exit": 124 }),
    );
    assert_fields(fixture.json(&["restart", "--job", "slow"]), json!({ "id": 2, "exit": 124 }));
}

#[test]
fn a_job_that_ends_by_itself_is_named_once_by_whichever_result_comes_next() {
    let fixture = Fixture::new();
    let note = json!({ "notes": ["job api has ended with code 9"] });
    let no_note = json!({ "notes": [] });
    fixture.assert_output("true", "", 0);
    fixture.start_job("other", SLEEPER);
    let calls: [&[&str]; 4] = [&["run", "true"], &["wait"], &["log"], &["wait", "--job", "other", "--timeout", "0"]];
    for call in calls {
        fixture.sh("rm -f ~/resume");
        fixture.start_job("api", &format!("echo up; {PAUSE}; exit 9"));
        assert_fields(fixture.json(call), no_note.clone());
        fixture.resume();
        assert_fields(fixture.wait_for_job_end("api"), json!({ "state": "done", "exitCode": 9 }));
        // These do not show notes, and so must not use them up.
        fixture.pct(&["send", "--timeout", "60", "true"]);
        fixture.pct(&["status"]);
        assert_fields(fixture.json(call), note.clone());
        assert_fields(fixture.json(call), no_note.clone());
    }
    fixture.run(&["--job", "api", "--until", "never"], "(exit 3)");
    assert_eq!(fixture.pct(&["run", "true"]).stderr, "pct: job api has ended with code 3\n");
}

#[test]
fn a_job_that_a_caller_ends_is_not_named() {
    let fixture = Fixture::new();
    let endings: [&[&str]; 3] = [&["stop"], &["key", "--until", "never", "C-c"], &["kill"]];
    for ending in endings {
        let pid = pid_in(&fixture.start_job("web", NAMED_SLEEPER));
        fixture.json(&[&["--job", "web"], ending].concat());
        assert!(!fixture.is_alive(pid));
        assert_fields(fixture.assert_output("true", "", 0), json!({ "notes": [] }));
    }
    assert_eq!(fixture.json(&["jobs"]), json!([]));
    assert!(fixture.pct(&["log", "--job", "web"]).stdout.contains(" up\n"));
}

#[test]
fn an_ended_job_leaves_no_process_and_can_still_be_read() {
    let fixture = Fixture::new();
    fixture.write(fixture.home.join(".bashrc"), "sleep 600 & disown\n");
    fixture.run(&["--job", "build", "--until", "never"], "echo built; (exit 2)");
    eventually("the job's server ends", || fixture.live_sessions() == ["demo-code-session"]);
    assert_fields(fixture.json(&["gc"]), json!({ "removed": [] }));

    assert_fields(fixture.json(&["wait", "--job", "build"]), json!({ "output": "built\n", "exit": 2 }));
    assert!(fixture.pct(&["screen", "--job", "build"]).stdout.contains("\nbuilt\n"));
    for verb in [&["type", "x"][..], &["stop"], &["attach"]] {
        let refused = fixture.json(&[&["--job", "build"], verb].concat());
        assert!(text(&refused["error"]["hint"]).contains("`pct --job build restart`"), "{refused}");
        assert_refused("idle", refused);
    }
    assert_refused("usage", fixture.run(&["-s", "demo-code-session@build"], "true"));
    assert!(fixture.pct(&["jobs"]).stdout.contains("build exit 2"));
}

#[test]
fn a_job_outlives_its_sessions_shell_and_server_and_is_still_ended_by_kill() {
    let fixture = Fixture::new();
    let pid = pid_in(&fixture.start_job("web", NAMED_SLEEPER));
    fixture.start_job("api", &format!("echo up; {PAUSE}; (exit 9)"));
    assert_fields(fixture.run(&[], "exit 1"), json!({ "shellRestarted": true }));
    fixture.crash_server();
    fixture.resume();
    fixture.wait_for_job_end("api");
    assert_fields(fixture.json(&["gc"]), json!({ "removed": [] }));
    assert_fields(fixture.assert_output("true", "", 0), json!({ "notes": ["job api has ended with code 9"] }));
    assert!(fixture.is_alive(&pid));

    fixture.crash_server();
    let pid = pid_in(&fixture.json(&["restart", "--job", "web"]));
    fixture.crash_server();
    fixture.json(&["kill"]);
    assert!(!fixture.is_alive(pid));
    assert_eq!(fixture.json(&["list"]), json!([]));
    assert_eq!(fixture.json(&["jobs"]), json!([]));
}

#[test]
fn a_job_whose_own_server_dies_is_lost_and_can_be_restarted() {
    let fixture = Fixture::new();
    fixture.start_job("web", SLEEPER);
    let server = &fixture.json(&["status", "--job", "web"])["serverPid"];
    fixture.sh(&format!("kill -KILL {server}"));
    assert_fields(fixture.wait_for_job_end("web"), json!({ "state": "lost", "exitCode": null }));
    assert_fields(fixture.assert_output("true", "", 0), json!({ "notes": ["job web is lost, and has no exit code"] }));
    let again = fixture.json(&["restart", "--job", "web"]);
    assert_fields(again, json!({ "id": 2, "matched": true }));
}

#[test]
fn kill_from_inside_a_job_ends_the_session_and_its_other_jobs_too() {
    let fixture = Fixture::new();
    fixture.start_job("web", SLEEPER);
    fixture.start_job("last", &format!("echo up; {PAUSE}; '{PCT}' kill; sleep 600"));
    fixture.resume();
    eventually("all have ended", || fixture.live_sessions().is_empty());
}

#[test]
fn a_session_with_a_running_job_is_not_idle() {
    let fixture = Fixture::new();
    fixture.start_job("web", SLEEPER);
    assert_fields(fixture.json(&["gc", "--idle", "0s", "--dry-run"]), json!({ "ended": [] }));
    assert_fields(fixture.json(&["gc", "--idle", "0s"]), json!({ "ended": [] }));
}

#[test]
fn list_has_jobs_under_their_session() {
    let fixture = Fixture::new();
    fixture.start_job("web", SLEEPER);
    fixture.json(&["start", "-s", "demo-code-session-2"]);
    let table = fixture.pct(&["list"]).stdout;
    let names: Vec<_> = table.lines().map(|line| line[..19].trim_end()).collect();
    assert_eq!(names, ["SESSION", "demo-code-session", "  web", "demo-code-session-2"], "{table}");
    let mut list = fixture.json(&["list"]);
    assert_fields(list[0].take(), json!({ "parent": null, "job": null, "ports": [], "state": "idle" }));
    assert_fields(list[1].take(), json!({ "parent": "demo-code-session", "job": "web", "command": SLEEPER }));
}

#[test]
fn a_secret_in_a_jobs_command_is_masked_and_still_there_at_a_restart() {
    let fixture = Fixture::new();
    fixture.start_job("web", "API_TOKEN=k7Qw9zXp2LmN4vB8 sh -c 'echo ${#API_TOKEN} up; exec sleep 600'");
    let shown = [fixture.json(&["jobs"]), fixture.run(&["--job", "web"], "true")];
    for value in shown.map(|value| value.to_string()) {
        assert!(value.contains("API_TOKEN=") && !value.contains("k7Qw9z"), "{value}");
    }
    assert_fields(fixture.json(&["restart", "--job", "web"]), json!({ "output": "16 up\n" }));
}

#[test]
fn mistakes_are_refused_before_anything_starts() {
    let fixture = Fixture::new();
    for name in ["", "../x", "two words", &"x".repeat(33)] {
        assert!(assert_refused("usage", fixture.run(&["--job", name], "true")).contains("not a job name"));
    }
    for flag in ["--queue", "--fork", "--inside", "--parallel", "--pipe"] {
        assert_refused("usage", fixture.run(&["--job", "web", flag], "true"));
    }
    for call in [&["restart"][..], &["start", "--job", "web"], &["kill", "--all", "--job", "web"]] {
        assert_refused("usage", fixture.json(call));
    }
    assert_refused("no_session", fixture.json(&["restart", "--job", "web"]));
    assert_eq!(fixture.json(&["list"]), json!([]));

    fixture.start_job("web", SLEEPER);
    for verb in ["wait", "log", "screen", "stop", "kill", "attach", "restart"] {
        let message = assert_refused("no_session", fixture.json(&[verb, "--job", "wbe"]));
        assert_eq!(message, "demo-code-session has no job wbe (it has web)");
    }
    assert_refused("usage", fixture.run(&["-s", "demo-code-session@web", "--job", "inner"], "true"));
    fixture.json(&["start", "-s", "demo-code-session@taken"]);
    assert_refused("usage", fixture.run(&["--job", "taken"], "true"));
}

#[test]
fn too_many_jobs_are_refused_until_one_has_ended() {
    let fixture = Fixture::new();
    for number in 0..limits::JOBS {
        fixture.start_job(&format!("job{number}"), SLEEPER);
    }
    assert_refused("too_large", fixture.run(&["--job", "more"], SLEEPER));
    fixture.json(&["stop", "--job", "job3"]);
    fixture.start_job("more", SLEEPER);
    assert!(fixture.job("job3").is_null());
}

#[test]
fn the_git_guard_judges_a_job_at_its_start_and_at_each_restart() {
    let fixture = Fixture::new();
    fixture.repo(".");
    let push = "echo up; git push --force origin feature";
    assert_refused("denied", fixture.run(&["--job", "push"], push));
    assert_fields(fixture.run(&["--job", "push", "--allow", "force-push", "--until", "up"], push), json!({ "id": 1 }));
    assert_refused("denied", fixture.json(&["restart", "--job", "push"]));
    assert_fields(fixture.json(&["restart", "--job", "push", "--allow", "force-push"]), json!({ "id": 2 }));
}

#[test]
fn send_takes_a_directory_and_a_job() {
    let fixture = Fixture::new();
    fixture.write("sub/file", "");
    assert!(fixture.pct(&["send", "--cwd", "sub", "--timeout", "60", "ls"]).stdout.starts_with("file\n"));
    fixture.assert_output("echo ${PWD##*/}", "demo\n", 0);
    assert_refused("usage", fixture.json(&["send", "--cwd", "missing", "true"]));

    assert_eq!(fixture.pct(&["send", "--job", "web", "--cwd", "sub", "ls; sleep 600"]).status, 0);
    assert_fields(fixture.json(&["wait", "--job", "web", "--new", "--until", "\n"]), json!({ "output": "file\n" }));
}
