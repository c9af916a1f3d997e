//! Which session a call reaches.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Fixture, assert_fields, run_to_end, text};

fn run_in(fixture: &Fixture, dir: &Path, flags: &[&str], script: &str) -> Value {
    run_to_end(fixture.command(&["run", "--json"]).args(flags).arg(script).current_dir(dir), "").json()
}

#[test]
fn a_repository_has_one_session_and_a_namesake_has_another() {
    let fixture = Fixture::new();
    let one = fixture.repo("a/api");
    let two = fixture.repo("b/api");
    fixture.write("a/api/src/.git/not-a-repository", "");
    assert_fields(
        run_in(&fixture, &one.join("src"), &[], "who=one"),
        json!({ "session": "api-code-session", "cwd": one.join("src") }),
    );
    assert_fields(run_in(&fixture, &one, &[], "echo $who"), json!({ "output": "one\n" }));
    let second = assert_fields(run_in(&fixture, &two, &[], "echo \"[$who]\""), json!({ "output": "[]\n", "cwd": two }));
    assert!(text(&second["session"]).starts_with("api-code-session-"));
    assert_eq!(fixture.sh("git -C b/api status --porcelain --ignored"), "");
}

#[test]
fn a_project_is_named_by_its_directory_or_its_name() {
    let fixture = Fixture::new();
    let api = fixture.repo("../deep/api");
    assert_fields(
        fixture.run(&["--project", "../deep/api"], "who=api"),
        json!({ "session": "api-code-session", "cwd": api }),
    );
    assert_fields(fixture.run(&["--project", "api"], "echo $who"), json!({ "output": "api\n" }));
    assert_fields(
        fixture.run(&["--project", "fresh"], "who=fresh"),
        json!({ "session": "fresh-code-session", "cwd": fixture.dir }),
    );
    assert_fields(run_in(&fixture, &api, &["--project", "fresh"], "echo $who"), json!({ "output": "fresh\n" }));
    let list = fixture.json(&["list"]);
    let sessions: Vec<&Value> = list.as_array().unwrap().iter().map(|entry| &entry["session"]).collect();
    assert_eq!(sessions, ["api-code-session", "fresh-code-session"]);
}

#[test]
fn a_name_is_text_and_reaches_its_session_from_anywhere() {
    let fixture = Fixture::new();
    assert_fields(fixture.run(&["-s", "我的 app: v1.2?"], "x=1"), json!({ "session": "我的 app: v1.2?" }));
    assert_fields(
        run_in(&fixture, &fixture.root, &["-s", "我的 app: v1.2?"], "echo $x $PCT_SESSION"),
        json!({ "output": "1 我的 app: v1.2?\n" }),
    );
}
