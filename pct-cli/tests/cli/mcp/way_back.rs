//! A shell that has left the allowed directories gets back, and nothing runs out there meanwhile.

use serde_json::json;

use super::client::{McpClient, assert_tool_refused};
use crate::support::{Fixture, assert_fields, text};

fn confined() -> Fixture {
    let fixture = Fixture::new();
    fixture.sh("mkdir ~/other");
    fixture.configure("allowed_directories: [demo]\n");
    fixture
}

#[test]
fn each_usual_cd_leads_back_in_the_default_and_in_a_named_session() {
    let fixture = confined();
    let mut client = McpClient::new(&fixture, "allow_all");
    let absolute = format!("cd '{}' && touch made", fixture.dir.display());
    for session in ["", "side"] {
        let mut run = |command: &str| client.call("execute_command", json!({ "command": command, "session": session }));
        for way_back in ["cd ../demo", "cd -", "cd ~/demo; true", &absolute] {
            assert_fields(run("cd ~/other"), json!({ "exitCode": 0 }));
            assert_fields(run(way_back), json!({ "exitCode": 0, "cwd": fixture.dir }));
            assert_fields(run("echo ${PWD##*/}"), json!({ "output": "demo\n" }));
        }
    }
    assert_eq!(fixture.sh("ls ~/other; ls"), "made\n");
}

#[test]
fn the_refusal_names_a_command_that_works_in_any_mode_and_from_a_deleted_directory() {
    let fixture = confined();
    let mut loose = McpClient::new(&fixture, "allow_all");
    let mut strict = McpClient::new(&fixture, "allowlist");
    for leave in ["cd ~/other", "mkdir gone; cd gone; rmdir ../gone"] {
        loose.assert_output(leave, "");
        let refusal = strict.execute("ls");
        let way_back = text(&refusal["error"]["hint"]).split('`').nth(1).unwrap();
        assert_fields(strict.execute(way_back), json!({ "exitCode": 0, "cwd": fixture.dir }));
    }
}

#[test]
fn a_cd_is_no_way_to_run_outside_or_round_the_rules() {
    let fixture = confined();
    let mut client = McpClient::new(&fixture, "allow_all");
    client.assert_output("cd ~/other", "");
    for command in
        ["cd /", "cd ~/other && touch made", "cd ~/demo & touch made", "cd $(touch made)", "cd ../demo; touch made"]
    {
        assert_tool_refused("denied", client.execute(command));
    }
    assert_tool_refused("denied", McpClient::new(&fixture, "allowlist").execute("cd ~/demo && touch made"));
    assert_eq!(fixture.sh("ls ~/other; ls"), "");
}
