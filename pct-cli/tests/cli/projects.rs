//! Which session a call reaches.

use std::path::Path;

use serde_json::{Value, json};

use crate::lab::{Lab, finish, has, text};

fn run_in(lab: &Lab, dir: &Path, flags: &[&str], script: &str) -> Value {
    finish(lab.command(&["run", "--json"]).args(flags).arg(script).current_dir(dir), "").json()
}

#[test]
fn a_repository_has_one_session_and_a_namesake_has_another() {
    let lab = Lab::new();
    let (one, two) = (lab.repo("a/api"), lab.repo("b/api"));
    lab.write("a/api/src/.git/not-a-repository", "");
    has(
        run_in(&lab, &one.join("src"), &[], "who=one"),
        json!({ "session": "api-code-session", "cwd": one.join("src") }),
    );
    has(run_in(&lab, &one, &[], "echo $who"), json!({ "output": "one\n" }));
    let second = has(run_in(&lab, &two, &[], "echo \"[$who]\""), json!({ "output": "[]\n", "cwd": two }));
    assert!(text(&second["session"]).starts_with("api-code-session-"));
    assert_eq!(lab.sh("git -C b/api status --porcelain --ignored"), "");
}

#[test]
fn a_project_is_named_by_its_directory_or_its_name() {
    let lab = Lab::new();
    let api = lab.repo("../deep/api");
    has(lab.run(&["--project", "../deep/api"], "who=api"), json!({ "session": "api-code-session", "cwd": api }));
    has(lab.run(&["--project", "api"], "echo $who"), json!({ "output": "api\n" }));
    has(lab.run(&["--project", "fresh"], "who=fresh"), json!({ "session": "fresh-code-session", "cwd": lab.dir }));
    has(run_in(&lab, &api, &["--project", "fresh"], "echo $who"), json!({ "output": "fresh\n" }));
    let projects: Vec<Value> =
        lab.json(&["list"]).as_array().unwrap().iter().map(|entry| entry["session"].clone()).collect();
    assert_eq!(projects, ["api-code-session", "fresh-code-session"]);
}

#[test]
fn a_name_is_text_and_reaches_its_session_from_anywhere() {
    let lab = Lab::new();
    has(lab.run(&["-s", "我的 app: v1.2?"], "x=1"), json!({ "session": "我的 app: v1.2?" }));
    has(
        run_in(&lab, &lab.root, &["-s", "我的 app: v1.2?"], "echo $x $PCT_SESSION"),
        json!({ "output": "1 我的 app: v1.2?\n" }),
    );
}
