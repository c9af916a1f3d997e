//! What `route` needs from the machine: its switch, the projects that a message can name, and its log.

use std::fs;
use std::path::{Path, PathBuf};

use pct_pty::config::Config;
use pct_pty::{Sessions, project_root, system};
use serde_json::Value;

use crate::print;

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
    let json = serde_json::from_str(text.trim_start_matches('\u{feff}'));
    json.inspect_err(|cause| print::note(format!("{OPENCLAW_CONFIG} is not JSON ({cause}), so it turns nothing on")))
        .is_ok_and(|json| has_switch(&json))
}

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
    // A message is not trusted with a path.
    if Path::new(name).file_name().is_none_or(|file| file != name) {
        return None;
    }
    let (root, is_named) = (project_root(dir), |path: &PathBuf| path.file_name().is_some_and(|file| file == name));
    let around = [Some(dir), dir.parent(), root.parent()].into_iter().flatten().map(|parent| parent.join(name));
    let nearby: Vec<_> =
        [dir.into(), root.into()].into_iter().filter(is_named).chain(around).filter(|path| path.is_dir()).collect();
    let live = || {
        let statuses = sessions.list().ok()?.into_iter().filter_map(|client| client.status().ok());
        statuses.map(|status| PathBuf::from(status.project_dir)).find(|path| is_named(path) && path.is_dir())
    };
    // A repository comes before a mere folder of the same name.
    let repository = nearby.iter().find(|path| *path == dir || path.join(".git").exists());
    repository.or(nearby.first()).cloned().or_else(live)
}

/// Adds a line to the log of the project that holds `dir`.
pub fn log(dir: &Path, entry: &Value) {
    if let Err(cause) = system::append_hidden(project_root(dir), LOG, format!("{entry}\n").as_bytes()) {
        print::note(format!("cannot write {LOG}: {cause}"));
    }
}
