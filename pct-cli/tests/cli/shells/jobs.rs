//! Jobs and background processes, in each shell.

use serde_json::json;

use super::ShellSyntax::{Fish, Posix, PowerShell};
use super::TestShell;
use crate::support::{PCT, assert_fields, eventually};

pub fn a_job_listens_restarts_and_ends(shell: TestShell) {
    let fixture = shell.fixture();
    let export =
        shell.pick(&[(Posix, "export STAGE=two"), (Fish, "set -gx STAGE two"), (PowerShell, "$env:STAGE='two'")]);
    let script = format!("sh -c 'echo stage $STAGE; exec {PCT} mcp --http --port 0'");
    assert_fields(fixture.run(&["--job", "web", "--until-port", "any"], &script), json!({ "matched": true }));
    fixture.assert_output(export, "", 0);
    assert_fields(fixture.json(&["restart", "--job", "web"]), json!({ "matched": true, "id": 2 }));
    assert_eq!(fixture.pct(&["log", "--job", "web", "--head", "1"]).stdout, "stage two\n");
    fixture.json(&["stop", "--job", "web"]);
    eventually("the job's session ends", || fixture.json(&["list"]).as_array().unwrap().len() == 1);
}

pub fn the_background_is_stopped_with_no_notice(shell: TestShell) {
    let fixture = shell.fixture();
    fixture.assert_output("sleep 600 &", "", 0);
    assert_fields(fixture.json(&["stop", "--background"]), json!({ "stopped": 1 }));
    fixture.assert_output("sleep 0.1; echo next", "next\n", 0);
}
