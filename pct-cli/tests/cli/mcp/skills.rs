//! Every example in the skills and in the server's instructions is run, in its order, on a small project.

use serde_json::json;

use super::client::{HANDSHAKE, McpClient};
use crate::support::{Fixture, PCT, run_to_end, text};

const EXPLORE: &str = include_str!("../../../skills/explore-codebase/SKILL.md");
const WORKFLOWS: &str = include_str!("../../../skills/terminal-workflows/SKILL.md");
const COMMAND_LINE: &str = include_str!("../../../skills/persistent-terminal/SKILL.md");

/// Stands in for npm. Its dev server is pct's own HTTP server, and its watcher runs again when `edited` appears.
const NPM: &str = r#"#!/usr/bin/env bash
case $* in
  test) [ -e fixed ] && exit; seq 5000; echo 'FAIL login'; echo 'expected 200'; seq 5000; exit 1 ;;
  'run dev') PCT_HOME=~/inner exec ~/pct mcp --http --port 0 ;;
  'run watch')
    printf '2 passed\nWaiting for file changes\n'
    until [ -e edited ]; do sleep 0.02; done
    printf '1 failed\nWaiting for file changes\n'
    exec sleep 600 ;;
  init) read -p 'name: ' name; read -sp 'licence: ' key; [ "$key" = $'\e[B' ] && echo "made $name" ;;
esac
"#;

fn project() -> Fixture {
    let fixture = Fixture::new();
    fixture.write(fixture.root.join("bin/npm"), NPM);
    fixture.sh(&format!("ln -s '{PCT}' ~/pct; ln -s '{PCT}' '{}/bin/pct'", fixture.root.display()));
    fixture
}

/// The lines of a page's code blocks, each with what it must bring. A new example fails here until it has that.
fn examples<'a, T>(page: &'a str, expected: &'a [T]) -> impl Iterator<Item = (&'a str, &'a T)> {
    let blocks = page.split("\n```").skip(1).step_by(2);
    let lines: Vec<_> = blocks.flat_map(|block| block.lines().skip(1)).collect();
    assert_eq!(lines.len(), expected.len(), "{lines:#?}");
    lines.into_iter().zip(expected)
}

/// Makes a call that is written as a tool's name and its arguments.
#[track_caller]
fn assert_call_brings(client: &mut McpClient, example: &str, expected: &str) {
    let (tool, arguments) = example.split_once(' ').unwrap();
    let result = client.call_compact(tool, serde_json::from_str(arguments).unwrap());
    assert!(result.text.contains(expected), "{example}: {}", result.text);
}

/// The examples wait for a watcher's next run after an edit.
fn edit_before_a_wait(fixture: &Fixture, example: &str) {
    if example.starts_with("wait_for") || example.starts_with("pct wait") {
        fixture.write("edited", "");
    }
}

#[test]
fn the_instructions_examples_work() {
    let fixture = project();
    let mut client = McpClient::compact(&fixture);
    let instructions = client.instructions.clone();
    assert!(instructions.len() < 600);
    let calls: Vec<_> = instructions.lines().filter(|line| line.contains('{')).collect();
    let [start, stop] = calls[..] else { panic!("{calls:?}") };
    assert_call_brings(&mut client, start, "running, port ");
    assert_call_brings(&mut client, stop, "[stopped");
}

#[test]
fn the_workflow_examples_work() {
    let fixture = project();
    let mut client = McpClient::compact(&fixture);
    let expected = [
        "5001:FAIL login",
        "5000\nFAIL login\nexpected 200\n",
        "running, port ",
        r#"[running; wait_for job="web"]"#,
        "running, port ",
        "[stopped",
        "2 passed",
        "1 failed",
        "name: \n[waiting for input",
        "licence: ",
        "made my-app",
    ];
    for (example, expected) in examples(WORKFLOWS, &expected) {
        edit_before_a_wait(&fixture, example);
        assert_call_brings(&mut client, example, expected);
    }
}

#[test]
fn the_exploring_examples_work_with_no_approval() {
    let fixture = Fixture::new();
    fixture.repo(".");
    fixture.write("README.md", "# Demo\n");
    let line = |number| if number == 130 { "fn parse_config() {}\n".into() } else { format!("// line {number}\n") };
    fixture.write("src/config.rs", &String::from_iter((1..=300).map(line)));
    fixture.sh("git add .; git commit -qm 'Read the config'");
    let mut client = McpClient::with(&fixture, &["--mode", "allowlist"], HANDSHAKE, None);
    let expected = ["# Demo", "./src", "src/config.rs", "170-// line 170", "// line 120\n", "160) // line", "Read the"];
    for (example, expected) in examples(EXPLORE, &expected) {
        let result = client.call("execute_command", json!({ "command": example }));
        assert_eq!(result["exitCode"], 0, "{example}: {result}");
        assert!(text(&result["output"]).contains(expected), "{example}: {result}");
    }
}

#[test]
fn the_command_line_examples_work() {
    let fixture = project();
    fixture.configure("auto_code_routing: true\n");
    fixture.write(fixture.root.join("bin/codex"), "#!/bin/sh\ntouch fixed\n");
    for folder in [".", "../api", "../web"] {
        fixture.repo(folder);
    }
    let expected = [
        (1, "5001:FAIL login"),
        (0, "5000\nFAIL login\nexpected 200\n"),
        (123, "name: "),
        (0, "/demo\n"),
        (0, "licence: "),
        (0, "made my-app"),
        (0, "port"),
        (0, ""),
        (0, "port"),
        (0, "npm run dev"),
        (0, ""),
        (0, "2 passed"),
        (0, "1 failed"),
        (0, "succeeded and was verified"),
        (0, "web"),
    ];
    for (example, &(status, printed)) in examples(COMMAND_LINE, &expected) {
        edit_before_a_wait(&fixture, example);
        let done = run_to_end(fixture.program("bash").args(["-c", &format!("exec 2>&1; {example}")]), "");
        assert!(done.status == status && done.stdout.contains(printed), "{example}: {done:?}");
    }
    assert!(fixture.home.join("api/fixed").exists() && fixture.home.join("web/fixed").exists());
}
