//! Callers that come at the same moment.

use std::collections::BTreeSet;
use std::thread::scope;

use serde_json::{Value, json};

use crate::support::{Fixture, assert_fields, run_to_end, text};

/// Calls `work` with each number below `count`, all at once, and returns the results in that order.
fn side_by_side<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let work = &work;
    scope(|scope| {
        let threads: Vec<_> = (0..count).map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn many_first_callers_share_one_shell_and_get_their_own_answers() {
    let fixture = Fixture::new();
    let shells = side_by_side(24, |number| {
        let script = format!("echo {number} $$; (exit {number})");
        let result = assert_fields(fixture.run(&["--queue"], &script), json!({ "exit": number }));
        text(&result["output"]).strip_prefix(&format!("{number} ")).unwrap().to_owned()
    });
    assert_eq!(BTreeSet::from_iter(shells).len(), 1);
}

#[test]
fn projects_that_race_for_one_name_each_get_a_session() {
    let fixture = Fixture::new();
    let projects: Vec<_> =
        (0..6).map(|number| fixture.write(format!("{number}/api/file"), "").with_file_name("")).collect();
    let ask = |number: usize| {
        run_to_end(fixture.command(&["run", "--json", "pwd"]).current_dir(&projects[number]), "").json()
    };
    let first = side_by_side(6, ask);
    for (number, result) in first.iter().enumerate() {
        assert!(text(&result["output"]).ends_with(&format!("/{number}/api\n")), "{result}");
        assert_eq!(ask(number)["session"], result["session"]);
    }
}

/// A call that another process cut short says so. It never gives a wrong result.
fn is_right_or_cut_short(result: &Value) -> bool {
    let was_ended = result["state"] == "lost" || result["exitCode"].as_i64() > Some(128);
    let was_refused = ["no_session", "server", "no_command"].iter().any(|code| result["error"]["code"] == *code);
    (result["output"] == "mine\n" && result["exit"] == 3) || was_ended || was_refused
}

#[test]
fn kill_against_run_gives_no_wrong_result_and_leaves_no_process() {
    let fixture = Fixture::new();
    for _ in 0..25 {
        let results = side_by_side(3, |role| match role {
            0 => fixture.json(&["kill"]),
            _ => fixture.run(&["--queue"], "echo $$ >>shells; echo mine; (exit 3)"),
        });
        assert!(results[1..].iter().all(is_right_or_cut_short), "{results:?}");
    }
    fixture.assert_output("echo $$ >>shells", "", 0);
    fixture.pct(&["kill"]);
    assert!(!fixture.sh("sort -u shells").lines().any(|shell| fixture.is_alive(shell)));
}

#[test]
fn a_process_that_only_shares_a_dead_sessions_records_gets_no_signal() {
    let fixture = Fixture::new();
    fixture.assert_output("true", "", 0);
    let pids = fixture.json(&["status"]);
    fixture.crash_server();
    // No process id is stored, so none can go stale.
    let stored = fixture.sh("cd $PCT_HOME/sessions/*; cat session lock format");
    let numbers: Vec<&str> = stored.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    assert!(["serverPid", "shellPid"].iter().all(|key| !numbers.contains(&pids[key].to_string().as_str())));
    let mut bystander = fixture.program("sleep").arg("600").env("PCT_SESSION", "demo-code-session").spawn().unwrap();
    assert_eq!(fixture.pct(&["kill"]).status, 0);
    assert!(bystander.try_wait().unwrap().is_none());
    bystander.kill().unwrap();
    bystander.wait().unwrap();
}
