//! Tools that hook into the shell themselves.

use serde_json::json;

use super::{BASH, BASH_4, DASH, FISH, FISH_4, ShellSyntax, TestShell, ZSH};
use crate::support::{Fixture, assert_fields, eventually};

/// A fixture whose shell runs what `TOOL VERB SHELL` prints when it starts.
fn fixture_with_tool(shell: TestShell, command: &str) -> Fixture {
    shell.fixture_with(&super::corpus::load(shell, command))
}

#[test]
#[ignore = "needs starship and each shell"]
fn starship_draws_the_prompt_and_sees_the_exit_code() {
    for shell in [BASH, BASH_4, ZSH, FISH, FISH_4] {
        let fixture = fixture_with_tool(shell, "starship init");
        let prompt = "format = 'star $status'\n[status]\ndisabled = false\nformat = '$status>'\n";
        fixture.write(fixture.home.join(".config/starship.toml"), prompt);
        fixture.assert_output("echo one", "one\n", 0);
        fixture.assert_output("sh -c 'exit 3'", "", 3);
        eventually(shell.program, || fixture.pct(&["screen"]).stdout.ends_with("star 3>\n"));
    }
}

#[test]
#[ignore = "needs direnv and each shell"]
fn direnv_loads_and_unloads_between_commands() {
    for shell in [BASH, BASH_4, ZSH, FISH, FISH_4] {
        let fixture = fixture_with_tool(shell, "direnv hook");
        fixture.write("sub/.envrc", "export FROM_DIRENV=yes\n");
        fixture.sh("direnv allow sub");
        assert_fields(fixture.run(&[], "cd sub"), json!({ "exitCode": 0 }));
        fixture.assert_output("printenv FROM_DIRENV", "yes\n", 0);
        assert_fields(fixture.run(&[], "cd .."), json!({ "exitCode": 0 }));
        fixture.assert_output("printenv FROM_DIRENV", "", 1);
    }
}

#[test]
#[ignore = "needs python3 and each shell"]
fn a_virtualenv_is_entered_and_left() {
    for shell in [BASH, ZSH, FISH, DASH] {
        let fixture = shell.fixture();
        fixture.sh("python3 -m venv --without-pip env");
        let activate = shell
            .pick(&[(ShellSyntax::Posix, ". env/bin/activate"), (ShellSyntax::Fish, "source env/bin/activate.fish")]);
        fixture.assert_output(activate, "", 0);
        fixture.assert_output("command -v python", &format!("{}/env/bin/python\n", fixture.dir.display()), 0);
        fixture.assert_output("deactivate", "", 0);
        fixture.assert_output("printenv VIRTUAL_ENV", "", 1);
    }
}

#[test]
#[ignore = "needs each shell"]
fn a_programs_commands_stay_out_of_the_history() {
    for shell in [BASH, BASH_4, ZSH, FISH, FISH_4] {
        let fixture = shell.fixture();
        fixture.assert_output("echo earlier", "earlier\n", 0);
        let list_history = if shell.program == "zsh" { "fc -l 1" } else { "history" };
        let listed = fixture.run(&[], list_history)["output"].to_string();
        assert!(!listed.contains("earlier"), "{}: {listed}", shell.program);
        assert!(!listed.contains("pct"), "{}: {listed}", shell.program);
    }
}

#[test]
fn an_unknown_shell_gives_way_to_bash_which_is_said_once() {
    let fixture = Fixture::new();
    let unknown = fixture.write("xonsh", "#!/bin/sh\nexit 9\n");
    let fixture = fixture.with("SHELL", unknown);
    let call = ["run", "echo ${BASH_VERSION:+bash}"];
    let first = fixture.pct(&call);
    let second = fixture.pct(&call);
    assert_eq!(first.stdout, "bash\n", "{first:?}");
    assert!(first.stderr.contains("xonsh"), "{first:?}");
    assert_eq!(second.stderr, "");
}
