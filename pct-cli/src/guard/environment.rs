//! The variables of guarded commands.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use pct_pty::Cancel;
use pct_pty::config::Config;
use pct_pty::guarding::run_once;
use pct_pty::permissions::GUARDED_ENVIRONMENT;

const IS_WINDOWS: bool = matches!(env::consts::FAMILY.as_bytes(), b"windows");
/// Without these, few programs start on Windows.
const WINDOWS_BASICS: &str =
    "SystemRoot SystemDrive windir ComSpec PATHEXT TEMP TMP USERPROFILE USERNAME APPDATA LOCALAPPDATA ProgramFiles";

#[derive(Default)]
pub struct Environment {
    login_path: OnceLock<Vec<PathBuf>>,
}

impl Environment {
    /// All of a guarded shell's variables. A later one replaces an earlier one of its name.
    pub fn variables(&self, config: &Config) -> Vec<(OsString, OsString)> {
        let basics = WINDOWS_BASICS.split(' ').filter(|_| IS_WINDOWS);
        let names = config.environment_passthrough.iter().map(String::as_str).chain(basics);
        let mut variables: Vec<_> = names.filter_map(|name| Some((name.into(), env::var_os(name)?))).collect();
        variables.extend(self.search_path(config).map(|path| ("PATH".into(), path)));
        variables.extend(GUARDED_ENVIRONMENT.iter().map(|&(name, value)| (name.into(), value.into())));
        variables
    }

    /// Desktop programs start their servers with a bare `PATH`, so the login shell's is used. What the caller added
    /// to that, such as a virtual environment, stays in front.
    fn search_path(&self, config: &Config) -> Option<OsString> {
        let login = self.login_path.get_or_init(|| login_path().unwrap_or_default());
        let is_passed = login.is_empty() || config.environment_passthrough.iter().any(|name| name == "PATH");
        let own = env::var_os("PATH").filter(|_| is_passed).unwrap_or_default();
        let own: Vec<_> = env::split_paths(&own).collect();
        let all = own.iter().filter(|dir| !login.contains(dir)).chain(login);
        // With a relative entry, `ls` could mean a file in the project.
        env::join_paths(all.filter(|dir| dir.is_absolute())).ok().filter(|path| !path.is_empty())
    }
}

fn login_path() -> Option<Vec<PathBuf>> {
    const PATIENCE: Duration = Duration::from_secs(10);
    const LABEL: &str = "pct-login-path=";
    let mut shell = Command::new(env::var_os("SHELL").filter(|_| !IS_WINDOWS)?);
    shell.args(["-l", "-c", &format!("echo; echo \"{LABEL}$PATH\"")]);
    // Start-up files may print, before and after.
    let output = String::from_utf8(run_once(&mut shell, PATIENCE, 1 << 20, &Cancel::new()).ok()?.stdout).ok()?;
    Some(env::split_paths(output.lines().find_map(|line| line.strip_prefix(LABEL))?).collect())
}
