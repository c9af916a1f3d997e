//! The tools that people put in their start-up files, as their makers ship them: each alone, and all together.

use serde_json::json;

use super::setups::ticks_once_a_command;
use super::{BASH, BASH_4, FISH, FISH_4, Shell, Syntax, ZSH};
use crate::desk::Desk;
use crate::lab::{Lab, SLEEPER, eventually, has};

/// A line that runs what `COMMAND SHELL` prints.
pub fn load(shell: Shell, command: &str) -> String {
    let family = shell.family();
    match shell.syntax {
        Syntax::Fish => format!("{command} {family} | source\n"),
        _ => format!("eval \"$({command} {family})\"\n"),
    }
}

struct Tool {
    /// What its manual says to put in the start-up file.
    startup: String,
    /// Checks that it does its job.
    works: fn(&Lab, Shell),
}

/// In the order that their manuals ask for.
fn tools(shell: Shell) -> Vec<Tool> {
    let tool = |startup: String, works: fn(&Lab, Shell)| Tool { startup, works };
    let mut tools = vec![
        tool(load(shell, "direnv hook"), direnv_follows_the_directory),
        tool(load(shell, "mise activate"), mise_follows_the_directory),
        tool(load(shell, "starship init"), starship_shows_the_code),
        tool(load(shell, "fzf").replace("fzf ", "fzf --"), |lab, shell| defines(lab, shell, "fzf-file-widget")),
        tool(load(shell, "zoxide init"), zoxide_jumps),
        tool(load(shell, "atuin init"), atuin_records_only_a_persons_commands),
    ];
    if shell.family() == "bash" {
        tools.insert(5, tool("source \"$BASH_PREEXEC\"\n".into(), bash_preexec_calls_its_functions));
    } else if shell.family() == "zsh" {
        let plugin = |name| format!("source /usr/share/{name}/{name}.zsh\n");
        tools.push(tool(plugin("zsh-autosuggestions"), |lab, shell| defines(lab, shell, "_zsh_autosuggest_start")));
        tools.push(tool(plugin("zsh-syntax-highlighting"), |lab, shell| defines(lab, shell, "_zsh_highlight")));
    }
    tools
}

fn lab(shell: Shell, startup: &str) -> Lab {
    let tick = match shell.family() {
        "fish" => "function tick --on-event fish_prompt; echo >>~/ticks; end\n",
        "zsh" => "tick() { echo >>~/ticks; }; precmd_functions=(${precmd_functions:#tick} tick)\n",
        _ => "[ -n \"${ticks-}\" ] || PROMPT_COMMAND+=$'\\necho >>~/ticks'; ticks=1\n",
    };
    let bash_preexec = std::env::var_os("BASH_PREEXEC").expect("BASH_PREEXEC names bash-preexec.sh");
    let lab = shell.lab_with(&format!("{startup}{tick}")).with("BASH_PREEXEC", bash_preexec).with("MISE_OFFLINE", "1");
    lab.write(lab.home.join(".config/atuin/config.toml"), "auto_sync = false\nupdate_check = false\n");
    let prompt = "format = 'star $status>'\n[status]\ndisabled = false\nformat = '$status'\n";
    lab.write(lab.home.join(".config/starship.toml"), prompt);
    lab
}

/// What must hold whatever is loaded.
fn results_are_exact(lab: &Lab, shell: Shell) {
    lab.gives("echo out; sh -c 'printf err >&2; exit 3'", "out\nerr", 3);
    lab.gives(shell.pick(&[(Syntax::Posix, "echo $?"), (Syntax::Fish, "echo $status")]), "3\n", 0);
    lab.asks("sh -c 'printf Name:; read name'", "Name:");
    has(lab.answer("type", &["demo"]), json!({ "exitCode": 0 }));
    lab.begin(SLEEPER);
    has(lab.json(&["stop"]), json!({ "exitCode": 130, "shellRestarted": false }));
    lab.gives("sleep 600 &", "", 0);
    lab.gives(shell.pick(&[(Syntax::Posix, "kill %1; wait"), (Syntax::Fish, "kill (jobs -p); wait")]), "", 0);
    ticks_once_a_command(lab);
}

fn defines(lab: &Lab, _: Shell, function: &str) {
    has(lab.run(&[], &format!("type {function}")), json!({ "exitCode": 0 }));
}

fn follows_the_directory(lab: &Lab, folder: &str) {
    let loaded = json!({ "output": format!("{folder}\n"), "exitCode": 0 });
    has(lab.run(&["--cwd", folder], "printenv LOADED"), loaded.clone());
    lab.gives("printenv LOADED", "", 1);
    has(lab.run(&[], &format!("cd {folder}")), json!({ "exitCode": 0 }));
    has(lab.run(&["--cwd", "."], "printenv LOADED"), json!({ "output": "", "exitCode": 1 }));
    has(lab.run(&[], "printenv LOADED"), loaded);
    has(lab.run(&[], "cd .."), json!({ "exitCode": 0 }));
    lab.gives("printenv LOADED", "", 1);
}

fn direnv_follows_the_directory(lab: &Lab, _: Shell) {
    lab.write("with-direnv/.envrc", "export LOADED=with-direnv\n");
    lab.sh("direnv allow with-direnv");
    follows_the_directory(lab, "with-direnv");
}

fn mise_follows_the_directory(lab: &Lab, _: Shell) {
    lab.write("with-mise/mise.toml", "[env]\nLOADED = 'with-mise'\n");
    lab.sh("mise trust with-mise");
    follows_the_directory(lab, "with-mise");
}

fn starship_shows_the_code(lab: &Lab, _: Shell) {
    lab.gives("sh -c 'exit 5'", "", 5);
    eventually("the prompt shows the code", || lab.pct(&["screen"]).stdout.ends_with("star 5>\n"));
}

/// zoxide warns when it does not find its hook.
fn zoxide_jumps(lab: &Lab, _: Shell) {
    lab.write("far/away/file", "");
    lab.gives("cd far/away", "", 0);
    lab.gives("cd ../..", "", 0);
    has(lab.gives("z away", "", 0), json!({ "cwd": lab.dir.join("far/away") }));
    lab.gives("cd ../..", "", 0);
}

/// Types a command as a person, and waits for its end.
fn person_runs(lab: &Lab, command: &str) {
    lab.gives("echo marker", "marker\n", 0);
    let mut desk = Desk::pct(lab, &["attach"]);
    desk.until("the prompt", |screen| screen.text().rsplit("marker\n").next().unwrap().contains(['$', '#', '%', '>']));
    desk.press(&format!("{command}\r"));
    eventually("it has ended", || {
        let latest = lab.json(&["log"]);
        latest["command"] == command && latest["state"] == "done"
    });
    desk.detach();
    for _ in 0..3 {
        has(lab.run(&["--queue"], "true"), json!({ "exitCode": 0 }));
    }
}

fn atuin_records_only_a_persons_commands(lab: &Lab, _: Shell) {
    person_runs(lab, "echo for atuin");
    let recorded = || lab.run(&[], "atuin history list --cmd-only | grep -v preexec");
    eventually("atuin has it", || recorded()["output"] != "");
    assert_eq!(recorded()["output"], "echo for atuin\n");
}

fn bash_preexec_calls_its_functions(lab: &Lab, _: Shell) {
    lab.gives("before() { seen+=\"<$1>\"; }; preexec_functions+=(before)", "", 0);
    lab.gives("after() { codes+=$?; }; precmd_functions+=(after); (exit 4)", "", 4);
    lab.gives("echo $codes", "4\n", 0);
    person_runs(lab, "echo for preexec");
    lab.gives("echo $seen", "<echo for preexec>\n", 0);
}

fn each_alone(shell: Shell) {
    for tool in tools(shell) {
        eprintln!("with {}", tool.startup);
        let lab = lab(shell, &tool.startup);
        results_are_exact(&lab, shell);
        (tool.works)(&lab, shell);
    }
}

fn all_together(shell: Shell) {
    let tools = tools(shell);
    let lab = lab(shell, &tools.iter().map(|tool| tool.startup.as_str()).collect::<String>());
    results_are_exact(&lab, shell);
    for tool in &tools {
        eprintln!("checking {}", tool.startup);
        (tool.works)(&lab, shell);
    }
    // People read their start-up file again after each change to it.
    for _ in 0..2 {
        has(lab.run(&[], &format!("source ~/{}", shell.startup_file)), json!({ "state": "done" }));
    }
    results_are_exact(&lab, shell);
}

macro_rules! corpus {
    ($module:ident, $shell:expr) => {
        mod $module {
            use super::*;

            #[test]
            #[ignore = "needs the tools that `.ci/run corpus` installs"]
            fn each_tool_works_alone() {
                each_alone($shell);
            }

            #[test]
            #[ignore = "needs the tools that `.ci/run corpus` installs"]
            fn all_tools_work_together() {
                all_together($shell);
            }
        }
    };
}

corpus!(bash, BASH);
corpus!(bash_4, BASH_4);
corpus!(zsh, ZSH);
corpus!(fish, FISH);
corpus!(fish_4, FISH_4);
