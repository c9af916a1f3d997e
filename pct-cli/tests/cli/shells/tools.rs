//! Tools that hook into the shell themselves.

use serde_json::json;

use super::{BASH, BASH_4, DASH, FISH, FISH_4, Shell, Syntax, ZSH};
use crate::lab::{Lab, eventually, has};

/// A lab whose shell runs what `TOOL VERB SHELL` prints when it starts.
fn hooked(shell: Shell, command: &str) -> Lab {
    shell.lab_with(&super::corpus::load(shell, command))
}

#[test]
#[ignore = "needs starship and each shell"]
fn starship_draws_the_prompt_and_sees_the_exit_code() {
    for shell in [BASH, BASH_4, ZSH, FISH, FISH_4] {
        let lab = hooked(shell, "starship init");
        lab.write(
            lab.home.join(".config/starship.toml"),
            "format = 'star $status'\n[status]\ndisabled = false\nformat = '$status>'\n",
        );
        lab.gives("echo one", "one\n", 0);
        lab.gives("sh -c 'exit 3'", "", 3);
        eventually(shell.program, || lab.pct(&["screen"]).stdout.ends_with("star 3>\n"));
    }
}

#[test]
#[ignore = "needs direnv and each shell"]
fn direnv_loads_and_unloads_between_commands() {
    for shell in [BASH, BASH_4, ZSH, FISH, FISH_4] {
        let lab = hooked(shell, "direnv hook");
        lab.write("sub/.envrc", "export FROM_DIRENV=yes\n");
        lab.sh("direnv allow sub");
        has(lab.run(&[], "cd sub"), json!({ "exitCode": 0 }));
        lab.gives("printenv FROM_DIRENV", "yes\n", 0);
        has(lab.run(&[], "cd .."), json!({ "exitCode": 0 }));
        lab.gives("printenv FROM_DIRENV", "", 1);
    }
}

#[test]
#[ignore = "needs python3 and each shell"]
fn a_virtualenv_is_entered_and_left() {
    for shell in [BASH, ZSH, FISH, DASH] {
        let lab = shell.lab();
        lab.sh("python3 -m venv --without-pip env");
        lab.gives(
            shell.pick(&[(Syntax::Posix, ". env/bin/activate"), (Syntax::Fish, "source env/bin/activate.fish")]),
            "",
            0,
        );
        lab.gives("command -v python", &format!("{}/env/bin/python\n", lab.dir.display()), 0);
        lab.gives("deactivate", "", 0);
        lab.gives("printenv VIRTUAL_ENV", "", 1);
    }
}

#[test]
#[ignore = "needs each shell"]
fn a_programs_commands_stay_out_of_the_history() {
    for shell in [BASH, BASH_4, ZSH, FISH, FISH_4] {
        let lab = shell.lab();
        lab.gives("echo earlier", "earlier\n", 0);
        let listed = lab.run(&[], if shell.program == "zsh" { "fc -l 1" } else { "history" })["output"].to_string();
        assert!(!listed.contains("earlier") && !listed.contains("pct"), "{}: {listed}", shell.program);
    }
}

#[test]
fn an_unknown_shell_gives_way_to_bash_which_is_said_once() {
    let lab = Lab::new();
    let unknown = lab.write("xonsh", "#!/bin/sh\nexit 9\n");
    let lab = lab.with("SHELL", unknown);
    let [first, second] = [(); 2].map(|()| lab.pct(&["run", "echo ${BASH_VERSION:+bash}"]));
    assert!(first.stdout == "bash\n" && first.stderr.contains("xonsh"), "{first:?}");
    assert_eq!(second.stderr, "");
}
