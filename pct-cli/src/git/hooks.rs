//! The git guard for an agent, whose commands pct never sees. Variables in its environment give git other hooks,
//! which pass on to the repository's own. Nothing in the repository is changed.

use std::env;
use std::io;
use std::path::Path;
use std::process::Command;

use pct_pty::Dialect;
use pct_pty::system::write_private;

use super::guard::AllowedPushes;

/// The hooks that git runs on the side that commits and pushes. It clears the variables for the side that receives.
const HOOKS: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg \
    commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-auto-gc post-rewrite sendemail-validate \
    reference-transaction post-index-change p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit";
/// `GIT_CONFIG_KEY_0` would not do, because agents hide variables with KEY in their name from their commands.
const SETTINGS: &str = "GIT_CONFIG_PARAMETERS";
const OWN_SETTINGS: &str = "PCT_GUARD_OWN_SETTINGS";

/// Guards `command` and all that it starts, with scripts that are kept in `folder`.
pub fn guard(command: &mut Command, allow: &AllowedPushes, folder: &Path) -> io::Result<()> {
    let hooks = folder.join("hooks");
    for name in HOOKS.split_whitespace() {
        install(&hooks.join(name), include_str!("hook.sh"))?;
    }
    let bin = folder.join("bin");
    install(&bin.join("git"), include_str!("git.sh"))?;

    let present = env::var(SETTINGS).unwrap_or_default();
    let setting = Dialect::Bash.quote(&format!("core.hooksPath={}", hooks.display()));
    command.env(SETTINGS, format!("{present} {setting}").trim_start());
    // Under another guard, the present settings name that guard's hooks and not the repository's.
    command.env(OWN_SETTINGS, env::var(OWN_SETTINGS).unwrap_or(present));
    command.env("PCT_GUARD_ALLOW", allow.names());

    let mut search_path = vec![bin];
    search_path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    // A folder with the separator in its name cannot go into PATH. The hooks still hold without the `git` script.
    if let Ok(path) = env::join_paths(search_path) {
        command.env("PATH", path);
    }
    Ok(())
}

fn install(path: &Path, script: &str) -> io::Result<()> {
    // A checkout on Windows may have given the source CRLF.
    let script = script.replace("\r\n", "\n");
    match std::fs::read(path) {
        Ok(present) if present == script.as_bytes() => Ok(()),
        _ => write_private(path, script.as_bytes()),
    }
}
