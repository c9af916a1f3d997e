//! One version opens the files of a session that the other wrote, once its server is gone.

use serde_json::json;

use super::{assert_includes, assert_serves, in_both_directions, old_and_new};
use crate::faults::numbers;
use crate::lab::{GATE, Lab, SLEEPER, eventually, has, text};
use crate::mcp::client::{Mcp, refusal};

in_both_directions!(
    a_crashed_session_is_read_and_revived,
    a_killed_session_is_read_and_starts_afresh,
    a_revived_session_can_be_forked,
    a_revived_session_keeps_its_shell,
    a_session_of_mcp_is_revived_as_one,
    ended_sessions_are_collected,
    the_orphans_of_a_crash_are_killed,
);

/// Writes four commands, whose output fills more than one file of the journal, and leaves the shell in `sub`.
fn write_session(writer: &Lab) {
    writer.gives("mkdir sub; cd sub; echo '构建 first'; (exit 3)", "构建 first\n", 3);
    writer.run(&["--phase", "build"], "seq 200000");
    writer.run(&[], "export API_TOKEN=open-$((6 * 7))-sesame; echo $API_TOKEN");
    has(writer.gives("exit 7", "", 7), json!({ "shellRestarted": true }));
}

/// Checks that all is there that [`write_session`] wrote.
#[track_caller]
fn assert_session_is_whole(reader: &Lab) {
    let first =
        json!({ "output": "构建 first\n", "exitCode": 3, "cwd": reader.dir.join("sub"), "outputMissing": false });
    has(reader.json(&["log", "1"]), first);
    assert!(reader.pct(&["log", "2"]).stdout == numbers(200_000));
    has(reader.json(&["log", "2", "--lines", "190000"]), json!({ "output": "190000\n", "phase": "build" }));
    has(reader.json(&["log", "3"]), json!({ "output": "[redacted:secret]\n" }));
    has(reader.json(&["wait", "4"]), json!({ "exitCode": 7, "shellRestarted": true }));
    assert_eq!(reader.pct(&["history"]).stderr, "", "no record is reported as damaged");
}

fn a_crashed_session_is_read_and_revived(writer: &Lab, reader: &Lab) {
    write_session(writer);
    writer.begin(SLEEPER);
    writer.crash_server();
    assert_eq!(reader.json(&["list"]), json!([]));
    assert_session_is_whole(reader);
    has(reader.json(&["wait"]), json!({ "id": 5, "state": "lost", "output": "up\n" }));

    has(reader.gives("basename $PWD", "sub\n", 0), json!({ "id": 6, "shellRestarted": true }));
    assert_serves(reader, "demo-code-session");
    assert_session_is_whole(reader);

    // The files now have a part from each version, and the first one takes them over again.
    reader.gives("cd ..", "", 0);
    reader.crash_server();
    has(writer.gives("basename $PWD", "demo\n", 0), json!({ "id": 8 }));
    assert_session_is_whole(writer);
    has(writer.json(&["log", "6"]), json!({ "output": "sub\n" }));
}

fn a_killed_session_is_read_and_starts_afresh(writer: &Lab, reader: &Lab) {
    write_session(writer);
    writer.pct(&["kill"]);
    assert_session_is_whole(reader);
    has(reader.gives("basename $PWD", "demo\n", 0), json!({ "id": 5, "shellRestarted": false }));
    assert_session_is_whole(reader);
}

fn a_revived_session_can_be_forked(writer: &Lab, reader: &Lab) {
    writer.gives("mkdir sub; cd sub", "", 0);
    writer.crash_server();
    reader.begin(SLEEPER);
    has(reader.run(&["--fork"], "basename $PWD"), json!({ "session": "demo-code-session-fork-1", "output": "sub\n" }));
    let both = json!([
        { "session": "demo-code-session", "projectDir": writer.dir, "state": "running" },
        { "session": "demo-code-session-fork-1", "state": "idle" },
    ]);
    assert_includes(&reader.json(&["list"]), &both);
    assert_includes(&writer.json(&["list"]), &both);
}

fn a_revived_session_keeps_its_shell(writer: &Lab, reader: &Lab) {
    has(writer.json(&["start", "--shell", "sh"]), json!({ "created": true }));
    let shell = writer.run(&[], "basename $0");
    assert_ne!(shell["output"], "bash\n");
    writer.crash_server();
    reader.gives("basename $0", text(&shell["output"]), 0);
}

fn a_session_of_mcp_is_revived_as_one(writer: &Lab, reader: &Lab) {
    writer.write(writer.home.join(".bashrc"), "FROM_FILE=read\n");
    Mcp::new(writer, "allow_all").gives("mkdir sub; cd sub; echo first", "first\n");
    writer.run(&["-s", "private"], "echo private");
    for session in ["demo-mcp-session", "private"] {
        let server = writer.json(&["status", "-s", session])["serverPid"].take();
        writer.sh(&format!("kill -KILL {server}"));
        eventually("the server dies", || !writer.is_alive(&server));
    }
    let mut mcp = Mcp::new(reader, "allow_all");
    has(mcp.gives("echo [$FROM_FILE] ${PWD##*/}", "[] sub\n"), json!({ "session": "demo-mcp-session", "id": 2 }));
    has(mcp.call("read_output", json!({ "id": 1 })), json!({ "output": "first\n" }));
    refusal("denied", mcp.call("execute_command", json!({ "command": "true", "session": "private" })));
}

fn ended_sessions_are_collected(writer: &Lab, reader: &Lab) {
    writer.run(&["-s", "alive"], "echo alive");
    writer.run(&["-s", "killed"], "echo gone");
    writer.pct(&["kill", "-s", "killed"]);
    writer.gives("echo gone", "gone\n", 0);
    let shell = writer.json(&["status"])["shellPid"].take();
    writer.crash_server();
    eventually("the shell has ended too", || !writer.is_alive(&shell));
    has(reader.json(&["gc"]), json!({ "removed": ["demo-code-session", "killed"], "exit": 0 }));
    assert_eq!(reader.sh("ls $PCT_HOME/sessions"), "alive\n");
    has(writer.json(&["log", "-s", "alive"]), json!({ "output": "alive\n" }));
}

fn the_orphans_of_a_crash_are_killed(writer: &Lab, reader: &Lab) {
    writer.gives("nohup sh -c 'echo $$ >pid; touch ~/gate; exec sleep 600' >/dev/null 2>&1 &", "", 0);
    writer.gives(GATE, "", 0);
    let orphan = writer.sh("cat pid");
    writer.crash_server();
    has(reader.json(&["gc"]), json!({ "removed": [] }));
    assert!(reader.is_alive(orphan.trim()));
    assert_eq!(reader.pct(&["kill"]).status, 0);
    eventually("the orphan ends", || !reader.is_alive(orphan.trim()));
}

#[test]
#[ignore = "needs the released pct"]
fn every_key_that_the_release_reported_of_its_files_has_the_same_value_today() {
    let (old, new) = old_and_new();
    write_session(&old);
    old.write(old.state.join("config.yaml"), "git_guard: false\nagents:\n  mine: [touch, '{instruction}']\n");
    let report = old.json(&["auto", "--agent", "mine", "--instruction", "made", "--verify", "test -e ~/demo/made"]);
    has(report, json!({ "success": true, "verified": true }));
    old.pct(&["kill"]);
    let calls: [&[&str]; 7] = [
        &["history"],
        &["log", "1"],
        &["log", "2", "--tail", "3"],
        &["log", "3"],
        &["wait", "4"],
        &["status"],
        &["summary"],
    ];
    for call in calls {
        let reported = old.json(call);
        assert_eq!(reported.get("error"), None, "{call:?}");
        assert_includes(&new.json(call), &reported);
    }
    assert!(new.pct(&["log", "--all"]) == old.pct(&["log", "--all"]));
}
