//! How PowerShell's two statuses and its kinds of error become one exit code.

use serde_json::json;

use super::POWERSHELL;
use crate::fixture::assert_refused;
use crate::support::assert_fields;

#[test]
#[ignore = "needs PowerShell 7"]
fn each_way_to_end_has_its_code() {
    let fixture = POWERSHELL.fixture();
    for (script, code) in [
        ("sh -c 'exit 3'", 3),
        ("'a cmdlet after it' >$null", 0),
        ("Get-Item missing", 1),
        ("sh -c 'exit 3'", 3),
        ("sh -c 'exit 3'", 3),
        ("throw 'stop'; sh -c 'exit 0'", 1),
        ("sh -c 'exit 4'; sh -c 'exit 0'", 0),
        ("try { throw 'caught' } catch { $handled = $true }", 0),
        ("1 / 0", 1),
        ("if ($true) {\n  sh -c 'exit 5'\n}", 5),
        ("$ErrorActionPreference = 'Stop'; Get-Item missing; 'not reached'", 1),
    ] {
        assert_fields(fixture.run(&[], script), json!({ "command": script, "state": "done", "exitCode": code }));
    }
}

#[test]
#[ignore = "needs PowerShell 7"]
fn text_of_several_lines_is_one_command() {
    POWERSHELL.fixture().assert_output(
        "$text = @'\n构建\n\n  ‘b’\n'@\n\n$text |\n  Write-Output",
        "构建\n\n  ‘b’\n",
        0,
    );
}

#[test]
#[ignore = "needs PowerShell 7"]
fn a_subshell_is_refused_before_anything_runs() {
    let fixture = POWERSHELL.fixture();
    assert_refused("unsupported", fixture.run(&["--subshell"], "touch ran"));
    fixture.assert_output("ls", "", 0);
}

#[test]
#[ignore = "needs PowerShell 7"]
fn pipes_are_refused_before_anything_runs() {
    let fixture = POWERSHELL.fixture();
    crate::fixture::assert_refused("unsupported", fixture.run(&["--pipe"], "New-Item ran"));
    assert_fields(fixture.assert_output("Test-Path ran", "False\n", 0), json!({ "id": 1 }));
}
