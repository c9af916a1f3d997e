//! What the doctor tries.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use pct_pty::config::Config;
use pct_pty::{Client, Error, ErrorCode, Options, Places, Selector, Session, Sessions, State, Wait};

use super::{Check, Health};
use crate::context::{Context, own_program};

const PATIENCE: Duration = Duration::from_secs(20);
const AGENTS: [&str; 5] = ["codex", "claude", "gemini", "opencode", "aider"];

type Finding = Result<String, Error>;

pub(super) fn all(context: &Context<'_>) -> Vec<Check> {
    let config = context.config();
    let mut checks = vec![
        check("places", Health::Fail, places(context.sessions.places())),
        check("config", Health::Fail, config.clone().map(|_| config_path(context))),
        check("shell", Health::Fail, shell(context.sessions.places())),
        check("path", Health::Warn, own_name()),
        check("git", Health::Warn, version("git", "--version", "install git; `auto` and `route` need it")),
        check("ssh", Health::Warn, version("ssh", "-V", "install OpenSSH; --host needs it")),
    ];
    checks.extend(logout().map(|finding| check("logout", Health::Warn, finding)));
    checks.extend(agents(&config.unwrap_or_default()));
    checks
}

fn check(name: &str, if_bad: Health, finding: Finding) -> Check {
    match finding {
        Ok(detail) => Check { name: name.into(), status: Health::Ok, detail, fix: None },
        Err(error) => Check { name: name.into(), status: if_bad, detail: error.message, fix: Some(error.hint) },
    }
}

fn problem(message: impl Into<String>, fix: impl Into<String>) -> Error {
    Error::new(ErrorCode::Other, message, fix)
}

fn places(places: &Places) -> Finding {
    let dir = places.private_state_dir()?;
    let probe = dir.join(format!("probe-{}", std::process::id()));
    let written = fs::write(&probe, [0; 64 << 10]);
    let _ = fs::remove_file(probe);
    let fix = "free some space with `pct gc`, or set PCT_HOME to a folder of your own";
    written.map_err(|cause| problem(format!("cannot write in {}: {cause}", dir.display()), fix))?;
    Ok(format!("sessions are kept in {}", dir.display()))
}

fn config_path(context: &Context<'_>) -> String {
    let path = context.sessions.places().config_file();
    format!("{}{}", path.display(), if path.exists() { "" } else { " is absent, which is fine" })
}

/// Runs a command in a real background session, which is kept apart from the user's.
fn shell(places: &Places) -> Finding {
    let scratch = places.private_state_dir()?.join(format!("doctor-{}", std::process::id()));
    let (began, sessions) = (Instant::now(), Sessions::new(Places::under(&scratch)).server_program(own_program()));
    let finding = sessions.start(&Selector::here(), &Options::new()).and_then(|client| {
        let finding = first_command(&client, began);
        client.kill().and(finding)
    });
    let _ = fs::remove_dir_all(scratch);
    finding
}

fn first_command(client: &Client, began: Instant) -> Finding {
    let result = client.run_with("echo well", &Wait::new().timeout(PATIENCE))?;
    let (shell, took) = (client.status()?.shell, began.elapsed().as_millis());
    let fix = "skip that part of its start-up files when PCT_SESSION is set, or choose another with --shell";
    let trouble = match result.state {
        State::Done if result.output == "well\n" => {
            let notice = client.notice().map(|notice| format!("; {notice}")).unwrap_or_default();
            return Ok(format!("{shell} started and ran a command in {took} ms{notice}"));
        }
        State::Done => format!("printed {:?} for `echo well`", result.output),
        State::WaitingInput => format!("asks {:?} as it starts", result.prompt.as_deref().unwrap_or_default()),
        State::Lost => format!("failed: {}", result.note.as_deref().unwrap_or_default()),
        _ => format!("showed no prompt within {} seconds", PATIENCE.as_secs()),
    };
    Err(problem(format!("{shell} {trouble}"), fix))
}

/// Agents and `--host` call pct by its name.
fn own_name() -> Finding {
    let own = own_program();
    let fix = format!("put {} early in PATH", own.parent().unwrap_or(&own).display());
    let found = version("pct", "--version", &fix)?;
    if found == concat!("pct ", env!("CARGO_PKG_VERSION")) {
        return Ok(format!("{found} is in PATH"));
    }
    Err(problem(format!("the pct in PATH is another program or version ({found})"), fix))
}

/// The first line that a program prints about itself.
fn version(program: &str, flag: &str, fix: &str) -> Finding {
    let session = Session::open_with(&Options::new().program(program, [flag]));
    let result = session.and_then(|session| session.wait(None, &Wait::new().timeout(PATIENCE)));
    let result = result.map_err(|error| Error::new(error.code, error.message, fix))?;
    let line = result.output.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    match result.exit_code {
        Some(0) => Ok(line.into()),
        Some(code) => Err(problem(format!("`{program} {flag}` failed with code {code}: {line}"), fix)),
        None => Err(problem(format!("`{program} {flag}` did not finish"), fix)),
    }
}

/// The default agent, the config's own, and the others that are installed.
fn agents(config: &Config) -> Vec<Check> {
    let known = AGENTS.into_iter().chain([config.default_agent.as_str()]).map(|name| (name, name));
    let own = config.agents.iter().filter_map(|(name, words)| Some((name.as_str(), words.first()?.as_str())));
    let programs: BTreeMap<&str, &str> = known.chain(own).collect();
    let try_agent = |(name, program): (&str, &str)| {
        let finding = version(program, "--version", &format!("install {program}, or set default_agent in the config"));
        let is_missing = finding.as_ref().is_err_and(|error| error.code == ErrorCode::Usage);
        let is_wanted = name == config.default_agent || config.agents.contains_key(name);
        (is_wanted || !is_missing).then(|| check(name, Health::Warn, finding))
    };
    programs.into_iter().filter_map(try_agent).collect()
}

/// Only where systemd manages logins.
fn logout() -> Option<Finding> {
    Path::new("/run/systemd/seats").exists().then_some(())?;
    let settings = std::process::Command::new("systemd-analyze").args(["cat-config", "systemd/logind.conf"]).output();
    Some(judge_logind(&String::from_utf8_lossy(&settings.ok()?.stdout)))
}

fn judge_logind(settings: &str) -> Finding {
    let mut values = settings.lines().filter_map(|line| line.split_once('='));
    match values.rfind(|(key, _)| key.trim() == "KillUserProcesses").map(|(_, value)| value.trim()) {
        Some("yes" | "true" | "on" | "1") => Err(problem(
            "logind ends your processes at logout (KillUserProcesses)",
            "run `loginctl enable-linger`, and start sessions with `systemd-run --user --scope pct start`",
        )),
        _ => Ok("logind's settings do not end sessions at logout".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_setting_of_logind_counts() {
        assert!(judge_logind("#KillUserProcesses=yes\n").is_ok());
        assert!(judge_logind("KillUserProcesses=no\n[Login]\nKillUserProcesses = yes\n").is_err());
    }
}
