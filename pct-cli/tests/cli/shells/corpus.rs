//! The tools that people put in their start-up files, as their makers ship them: each alone, and all together.

use serde_json::json;

use super::setups::assert_hook_runs_once_a_command;
use super::{BASH, BASH_4, FISH, FISH_4, ShellSyntax, TestShell, ZSH, corpus};
use crate::fixture::SLEEPER;
use crate::support::{Fixture, assert_fields, eventually, test_table};
use crate::terminal::TestTerminal;

/// A line that runs what `COMMAND SHELL` prints.
pub fn load(shell: TestShell, command: &str) -> String {
    let family = shell.family();
    match shell.syntax {
        ShellSyntax::Fish => format!("{command} {family} | source\n"),
        _ => format!("eval \"$({command} {family})\"\n"),
    }
}

struct ShellTool {
    /// What its manual says to put in the start-up file.
    startup: String,
    /// Checks that it does its job.
    works: fn(&Fixture, TestShell),
}

/// The tools for this shell, in the order in which their manuals say to load them.
fn tools(shell: TestShell) -> Vec<ShellTool> {
    let tool = |startup: String, works: fn(&Fixture, TestShell)| ShellTool { startup, works };
    let mut tools = vec![
        tool(load(shell, "direnv hook"), direnv_follows_the_directory),
        tool(load(shell, "mise activate"), mise_follows_the_directory),
        tool(load(shell, "starship init"), starship_shows_the_code),
        tool(load(shell, "fzf").replace("fzf ", "fzf --"), |fixture, shell| defines(fixture, shell, "fzf-file-widget")),
        tool(load(shell, "zoxide init"), zoxide_jumps),
    ];
    if shell.family() == "bash" {
        tools.push(tool("source \"$BASH_PREEXEC\"\n".into(), bash_preexec_calls_its_functions));
    }
    tools.push(tool(load(shell, "atuin init"), atuin_records_only_a_persons_commands));
    if shell.family() == "zsh" {
        let plugin = |name| format!("source /usr/share/{name}/{name}.zsh\n");
        tools.push(tool(plugin("zsh-autosuggestions"), |fixture, shell| {
            defines(fixture, shell, "_zsh_autosuggest_start")
        }));
        tools.push(tool(plugin("zsh-syntax-highlighting"), |fixture, shell| defines(fixture, shell, "_zsh_highlight")));
    }
    tools
}

/// A fixture whose shell reads `startup`, and adds a line to `~/ticks` at each prompt.
fn fixture(shell: TestShell, startup: &str) -> Fixture {
    let tick = match shell.family() {
        "fish" => "function tick --on-event fish_prompt; echo >>~/ticks; end\n",
        "zsh" => "tick() { echo >>~/ticks; }; precmd_functions=(${precmd_functions:#tick} tick)\n",
        _ => "[ -n \"${ticks-}\" ] || PROMPT_COMMAND+=$'\\necho >>~/ticks'; ticks=1\n",
    };
    let bash_preexec = std::env::var_os("BASH_PREEXEC").expect("BASH_PREEXEC names bash-preexec.sh");
    let fixture =
        shell.fixture_with(&format!("{startup}{tick}")).with("BASH_PREEXEC", bash_preexec).with("MISE_OFFLINE", "1");
    fixture.write(fixture.home.join(".config/atuin/config.toml"), "auto_sync = false\nupdate_check = false\n");
    let prompt = "format = 'star $status>'\n[status]\ndisabled = false\nformat = '$status'\n";
    fixture.write(fixture.home.join(".config/starship.toml"), prompt);
    fixture
}

/// Checks what has to work whichever tools are loaded.
fn results_are_exact(fixture: &Fixture, shell: TestShell) {
    fixture.assert_output("echo out; sh -c 'printf err >&2; exit 3'", "out\nerr", 3);
    fixture.assert_output(
        shell.pick(&[(ShellSyntax::Posix, "echo $?"), (ShellSyntax::Fish, "echo $status")]),
        "3\n",
        0,
    );
    fixture.assert_asks("sh -c 'printf Name:; read name'", "Name:");
    assert_fields(fixture.answer("type", &["demo"]), json!({ "exitCode": 0 }));
    fixture.start_running(SLEEPER);
    assert_fields(fixture.json(&["stop"]), json!({ "exitCode": 130, "shellRestarted": false }));
    fixture.assert_output("sleep 600 &", "", 0);
    fixture.assert_output(
        shell.pick(&[(ShellSyntax::Posix, "kill %1; wait"), (ShellSyntax::Fish, "kill (jobs -p); wait")]),
        "",
        0,
    );
    assert_hook_runs_once_a_command(fixture);
}

fn defines(fixture: &Fixture, _: TestShell, function: &str) {
    assert_fields(fixture.run(&[], &format!("type {function}")), json!({ "exitCode": 0 }));
}

fn follows_the_directory(fixture: &Fixture, folder: &str) {
    let loaded = json!({ "output": format!("{folder}\n"), "exitCode": 0 });
    assert_fields(fixture.run(&["--cwd", folder], "printenv LOADED"), loaded.clone());
    fixture.assert_output("printenv LOADED", "", 1);
    assert_fields(fixture.run(&[], &format!("cd {folder}")), json!({ "exitCode": 0 }));
    assert_fields(fixture.run(&["--cwd", "."], "printenv LOADED"), json!({ "output": "", "exitCode": 1 }));
    assert_fields(fixture.run(&[], "printenv LOADED"), loaded);
    assert_fields(fixture.run(&[], "cd .."), json!({ "exitCode": 0 }));
    fixture.assert_output("printenv LOADED", "", 1);
}

fn direnv_follows_the_directory(fixture: &Fixture, _: TestShell) {
    fixture.write("with-direnv/.envrc", "export LOADED=with-direnv\n");
    fixture.sh("direnv allow with-direnv");
    follows_the_directory(fixture, "with-direnv");
}

fn mise_follows_the_directory(fixture: &Fixture, _: TestShell) {
    fixture.write("with-mise/mise.toml", "[env]\nLOADED = 'with-mise'\n");
    fixture.sh("mise trust with-mise");
    follows_the_directory(fixture, "with-mise");
}

fn starship_shows_the_code(fixture: &Fixture, _: TestShell) {
    fixture.assert_output("sh -c 'exit 5'", "", 5);
    eventually("the prompt shows the code", || fixture.pct(&["screen"]).stdout.ends_with("star 5>\n"));
}

/// zoxide warns when it does not find its hook.
fn zoxide_jumps(fixture: &Fixture, _: TestShell) {
    fixture.write("far/away/file", "");
    fixture.assert_output("cd far/away", "", 0);
    fixture.assert_output("cd ../..", "", 0);
    assert_fields(fixture.assert_output("z away", "", 0), json!({ "cwd": fixture.dir.join("far/away") }));
    fixture.assert_output("cd ../..", "", 0);
}

/// Types a command as a person, and waits for its end.
fn person_runs(fixture: &Fixture, command: &str) {
    fixture.assert_output("echo marker", "marker\n", 0);
    let mut terminal = TestTerminal::pct(fixture, &["attach"]);
    terminal.wait_until("the prompt", |screen| {
        screen.text().rsplit("marker\n").next().unwrap().contains(['$', '#', '%', '>'])
    });
    terminal.enter(command);
    eventually("it has ended", || {
        let latest = fixture.json(&["log"]);
        latest["command"] == command && latest["state"] == "done"
    });
    terminal.detach();
    for _ in 0..3 {
        assert_fields(fixture.run(&["--queue"], "true"), json!({ "exitCode": 0 }));
    }
}

fn atuin_records_only_a_persons_commands(fixture: &Fixture, _: TestShell) {
    person_runs(fixture, "echo for atuin");
    let recorded = || fixture.run(&[], "atuin history list --cmd-only | grep -v preexec");
    eventually("atuin has it", || recorded()["output"] != "");
    assert_eq!(recorded()["output"], "echo for atuin\n");
}

fn bash_preexec_calls_its_functions(fixture: &Fixture, _: TestShell) {
    fixture.assert_output("before() { seen+=\"<$1>\"; }; preexec_functions+=(before)", "", 0);
    fixture.assert_output("after() { codes+=$?; }; precmd_functions+=(after); (exit 4)", "", 4);
    fixture.assert_output("echo $codes", "4\n", 0);
    person_runs(fixture, "echo for preexec");
    fixture.assert_output("echo $seen", "<echo for preexec>\n", 0);
}

fn each_tool_works_alone(shell: TestShell) {
    for tool in tools(shell) {
        eprintln!("with {}", tool.startup);
        let fixture = fixture(shell, &tool.startup);
        results_are_exact(&fixture, shell);
        (tool.works)(&fixture, shell);
    }
}

fn all_tools_work_together(shell: TestShell) {
    let tools = tools(shell);
    let fixture = fixture(shell, &tools.iter().map(|tool| tool.startup.as_str()).collect::<String>());
    results_are_exact(&fixture, shell);
    for tool in &tools {
        eprintln!("checking {}", tool.startup);
        (tool.works)(&fixture, shell);
    }
    // People read their start-up file again after each change to it.
    for _ in 0..2 {
        assert_fields(fixture.run(&[], &format!("source ~/{}", shell.startup_file)), json!({ "state": "done" }));
    }
    results_are_exact(&fixture, shell);
}

/// Makes a module with both tests for a shell.
macro_rules! corpus {
    ($module:ident, $shell:expr) => {
        test_table!($module, $shell, "needs the tools that `.ci/run corpus` installs";
            corpus::each_tool_works_alone
            corpus::all_tools_work_together
        );
    };
}

corpus!(bash, BASH);
corpus!(bash_4, BASH_4);
corpus!(zsh, ZSH);
corpus!(fish, FISH);
corpus!(fish_4, FISH_4);
