//! A real development server and a real test watcher, through start, edit, rerun, crash and restart. `.ci/run jobs`
//! installs them, and names their folder in `PCT_NODE_MODULES`.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::only_port;
use crate::support::{Fixture, assert_fields, text};

const RUN_IS_OVER: &str = "Waiting for file changes|Watching for file changes";

fn project() -> Fixture {
    let modules = std::env::var("PCT_NODE_MODULES").expect("PCT_NODE_MODULES has vite and vitest");
    let fixture = Fixture::new();
    fixture.sh(&format!("mkdir node_modules; ln -s '{modules}'/* '{modules}'/.bin node_modules/"));
    fixture.write("package.json", r#"{ "type": "module", "scripts": { "dev": "vite", "test": "vitest" } }"#);
    fixture.write("index.html", r#"<script type="module" src="/sum.js"></script>"#);
    fixture.write("sum.js", "export const sum = (a, b) => a + b;\n");
    let test = "import { expect, test } from 'vitest';\nimport { sum } from './sum.js';\n";
    fixture.write("sum.test.js", &format!("{test}test('adds', () => expect(sum(1, 2)).toBe(3));\n"));
    fixture.with("npm_config_update_notifier", "false")
}

fn get(port: u16, path: &str) -> String {
    let mut stream = TcpStream::connect(("localhost", port)).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

/// Makes the job's program die as in a fault of its own, and checks that the session's next result tells it once.
fn crash(fixture: &Fixture, job: &str, program: &str) {
    let shell = &fixture.json(&["status", "--job", job])["shellPid"];
    let pid = fixture.sh(&format!("ps -o pid=,args= -s {shell} | awk '/node .*{program}/ {{ print $1; exit }}'"));
    fixture.sh(&format!("kill -KILL {pid}"));
    assert_fields(fixture.wait_for_job_end(job), json!({ "exitCode": 137, "ports": [] }));
    let told = fixture.assert_output("true", "", 0);
    assert_fields(told, json!({ "notes": [format!("job {job} has ended with code 137")] }));
    assert_fields(fixture.assert_output("true", "", 0), json!({ "notes": [] }));
}

#[track_caller]
fn matched_output(result: Value) -> String {
    text(&assert_fields(result, json!({ "matched": true, "state": "running", "exit": 0 }))["output"]).to_owned()
}

#[test]
#[ignore = "needs node and vite"]
fn vite() {
    let fixture = project();
    fixture.write("vite.config.js", "export default { define: { STAGE: JSON.stringify(process.env.STAGE) } };\n");
    fixture.write("other.js", "export const other = 1;\n");
    fixture.assert_output("export STAGE=first-stage", "", 0);
    let port = only_port(&fixture.run(&["--job", "web", "--until-port", "any"], "npm run dev"));
    assert!(get(port, "/sum.js").contains("a + b"));
    matched_output(fixture.json(&["wait", "--job", "web", "--until", "to show help"]));

    // Vite drops a second change to one file within 50 ms, and may read a file that has just been emptied. So each edit
    // is one write, to another file.
    for file in ["sum.js", "other.js"] {
        let path = format!("/{file}");
        assert!(!get(port, &path).contains("edited"));
        fixture.sh(&format!("echo 'export const edited = 1;' >>{file}"));
        let reloaded = matched_output(fixture.json(&["wait", "--job", "web", "--new", "--until", "page reload.*\n"]));
        assert!(reloaded.contains(file) && !reloaded.contains("ready in"), "{reloaded}");
        assert!(get(port, &path).contains("edited"));
    }
    matched_output(fixture.json(&["type", "--job", "web", "--new", "--until", "to quit", "h"]));

    crash(&fixture, "web", "vite");
    fixture.sh("mv vite.config.js good.js; echo 'throw new Error(\"bad config\")' >vite.config.js");
    let failed = assert_fields(fixture.json(&["restart", "--job", "web"]), json!({ "exit": 1, "matched": false }));
    assert!(text(&failed["output"]).contains("bad config"), "{failed}");

    fixture.run(&[], "mv good.js vite.config.js; export STAGE=second-stage");
    let port = only_port(&fixture.json(&["restart", "--job", "web"]));
    assert!(get(port, "/@vite/env").contains("second-stage"));
    fixture.json(&["kill"]);
    assert!(!super::listens("localhost", port));
}

#[test]
#[ignore = "needs node and vitest"]
fn vitest() {
    let fixture = project();
    let first = matched_output(fixture.run(&["--job", "tests", "--until", RUN_IS_OVER], "npm test"));
    assert!(first.contains("1 passed"), "{first}");
    let next_run = ["wait", "--job", "tests", "--new", "--until", RUN_IS_OVER];
    // Its menu counts as a question, and a wait for the next run goes through that.
    assert_fields(fixture.json(&["wait", "--job", "tests"]), json!({ "state": "waiting_input" }));
    assert_fields(fixture.json(&[&next_run[..], &["--timeout", "1"]].concat()), json!({ "output": "", "exit": 124 }));

    fixture.write("sum.js", "export const sum = (a, b) => a - b;\n");
    let broken = matched_output(fixture.json(&next_run));
    assert!(broken.contains("expected -1 to be 3") && !broken.contains("1 passed"), "{broken}");
    fixture.write("sum.js", "export const sum = (a, b) => b + a;\n");
    let fixed = matched_output(fixture.json(&next_run));
    assert!(fixed.contains("1 passed") && !fixed.contains("1 failed"), "{fixed}");
    let by_key = matched_output(fixture.json(&["key", "--job", "tests", "--new", "--until", RUN_IS_OVER, "a"]));
    assert!(by_key.contains("1 passed"), "{by_key}");

    crash(&fixture, "tests", "vitest");
    let again = matched_output(fixture.json(&["restart", "--job", "tests"]));
    assert!(again.contains("1 passed"), "{again}");
}
