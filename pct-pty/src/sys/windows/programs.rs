//! Finding executables, and running one without locking it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::create_private_dir;
use crate::fingerprint::fingerprint;

const EXTENSIONS: [&str; 4] = ["exe", "com", "cmd", "bat"];

/// The absolute path of a program, which is looked up in `search_path` if it is a bare name.
pub(crate) fn find_program(program: &Path, search_path: Option<&OsStr>) -> Option<PathBuf> {
    if program.components().count() > 1 {
        return std::path::absolute(with_extension(program)?).ok();
    }
    let system = from_variable("SystemRoot", "System32");
    let mut folders: Vec<PathBuf> = std::env::split_paths(search_path.unwrap_or_default()).collect();
    if program.file_stem().is_some_and(|name| name.eq_ignore_ascii_case("bash")) {
        // These hold the door to WSL, whose processes are out of reach. Git keeps its bash off the path.
        let is_wsl = |folder: &Path| {
            let name = folder.file_name().unwrap_or_default();
            name.eq_ignore_ascii_case("System32") || name.eq_ignore_ascii_case("WindowsApps")
        };
        folders.retain(|folder| !is_wsl(folder));
        let git = find_program(Path::new("git"), search_path);
        folders.extend(git.as_deref().and_then(|git| git.ancestors().nth(2)).map(|root| root.join("bin")));
        folders.push(from_variable("ProgramFiles", r"Git\bin"));
    } else {
        folders.extend([system.join(r"WindowsPowerShell\v1.0"), system]);
    }
    folders.iter().filter(|folder| folder.is_absolute()).find_map(|folder| with_extension(&folder.join(program)))
}

fn from_variable(name: &str, child: &str) -> PathBuf {
    PathBuf::from(std::env::var_os(name).unwrap_or_default()).join(child)
}

fn with_extension(path: &Path) -> Option<PathBuf> {
    if path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known))) {
        return path.is_file().then(|| path.to_owned());
    }
    EXTENSIONS.iter().map(|extension| path.with_added_extension(extension)).find(|path| path.is_file())
}

/// A copy of `program` for servers to run, because Windows lets nobody replace an executable that is running.
/// Callers take turns.
pub(crate) fn server_copy(program: &Path, state_dir: &Path) -> Option<PathBuf> {
    let (facts, copies) = (fs::metadata(program).ok()?, state_dir.join("servers"));
    let changed = facts.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos();
    let folder = copies.join(fingerprint(format!("{} {} {changed}", program.display(), facts.len())));
    let copy = folder.join(program.file_name()?);
    // A copy that a server still runs refuses to go.
    let older = fs::read_dir(&copies).into_iter().flatten().flatten().filter(|entry| entry.path() != folder);
    older.for_each(|entry| drop(fs::remove_dir_all(entry.path())));
    if !copy.is_file() {
        let draft = folder.join("draft");
        create_private_dir(&folder).and_then(|()| fs::copy(program, &draft)).ok()?;
        fs::rename(draft, &copy).ok()?;
    }
    Some(copy)
}
