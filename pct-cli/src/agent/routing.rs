//! What `route` needs from the machine: its switch, the projects that a message can name, and its log.

use std::fs;
use std::path::{Path, PathBuf};

use pct_pty::config::Config;
use pct_pty::{Sessions, project_root, system};
use serde_json::Value;

use crate::render::print;

const SWITCH: &str = "OPENCLAW_CONFIG_DEV_AUTO_CODE_ROUTING";
const OPENCLAW_CONFIG: &str = "openclaw.config.dev.json";
const LOG: &str = ".pct-routing.log";

pub fn is_on(config: &Config, dir: &Path) -> bool {
    config.auto_code_routing || std::env::var(SWITCH).is_ok_and(|value| is_yes(&value)) || openclaw_turns_it_on(dir)
}

fn is_yes(text: &str) -> bool {
    ["true", "1", "yes"].iter().any(|yes| text.trim().eq_ignore_ascii_case(yes))
}

fn openclaw_turns_it_on(dir: &Path) -> bool {
    let Ok(text) = fs::read_to_string(dir.join(OPENCLAW_CONFIG)) else { return false };
    match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(json) => has_switch(&json),
        Err(cause) => {
            print::note(format!("{OPENCLAW_CONFIG} is not JSON ({cause}), so it turns nothing on"));
            false
        }
    }
}

/// Whether `autoCodeRouting` is on at any depth, also as the last part of a dotted key.
fn has_switch(json: &Value) -> bool {
    let is_switch = |key: &str, value: &Value| {
        key.rsplit('.').next() == Some("autoCodeRouting") && is_yes(value.to_string().trim_matches('"'))
    };
    match json {
        Value::Object(entries) => entries.iter().any(|(key, value)| is_switch(key, value) || has_switch(value)),
        Value::Array(items) => items.iter().any(has_switch),
        _ => false,
    }
}

/// The directory of the project that is called `name`, as seen from `dir`.
pub fn find_project(name: &str, dir: &Path, sessions: &Sessions) -> Option<PathBuf> {
    // A message is not trusted with a path, so the name has to be a bare file name.
    if !is_named(Path::new(name), name) {
        return None;
    }
    let root = project_root(dir);
    let mut nearby: Vec<PathBuf> =
        [dir, root].into_iter().filter(|path| is_named(path, name)).map(Into::into).collect();
    for parent in [Some(dir), dir.parent(), root.parent()].into_iter().flatten() {
        nearby.push(parent.join(name));
    }
    nearby.retain(|path| path.is_dir());
    // A repository comes before a mere folder of the same name.
    let repository = nearby.iter().find(|path| *path == dir || path.join(".git").exists());
    repository.or(nearby.first()).cloned().or_else(|| find_live_project(name, sessions))
}

fn find_live_project(name: &str, sessions: &Sessions) -> Option<PathBuf> {
    let statuses = sessions.list().ok()?.into_iter().flat_map(|client| client.status());
    statuses.map(|status| PathBuf::from(status.project_dir)).find(|path| is_named(path, name) && path.is_dir())
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|file_name| file_name == name)
}

/// Adds a line to the log of the project that holds `dir`.
pub fn log(dir: &Path, line: &str) {
    if let Err(cause) = system::append_hidden(project_root(dir), LOG, format!("{line}\n").as_bytes()) {
        print::note(format!("cannot write {LOG}: {cause}"));
    }
}
