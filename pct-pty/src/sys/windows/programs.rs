//! Finding executables, and running one without locking it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use super::create_private_dir;
use crate::fingerprint::fingerprint;

/// The kinds of file that can be started. The `which` crate takes them from PATHEXT, which lists scripts that cannot,
/// and without which, as in the small environment that an MCP host may give, it finds no program by its bare name.
const EXTENSIONS: [&str; 4] = ["exe", "com", "cmd", "bat"];

/// The absolute path of a program, which is looked up in `search_path` if it is a bare name.
pub(crate) fn find_program(program: &Path, search_path: Option<&OsStr>) -> Option<PathBuf> {
    if program.components().count() > 1 {
        return std::path::absolute(with_extension(program)?).ok();
    }
    let system = from_variable("SystemRoot", "System32");
    let mut folders: Vec<PathBuf> = std::env::split_paths(search_path.unwrap_or_default()).collect();
    if program.file_stem().is_some_and(|name| name.eq_ignore_ascii_case("bash")) {
        // The bash in these folders starts WSL, whose processes pct cannot reach. Git keeps its bash off the path.
        let is_wsl = |folder: &Path| {
            let name = folder.file_name().unwrap_or_default();
            name.eq_ignore_ascii_case("System32") || name.eq_ignore_ascii_case("WindowsApps")
        };
        folders.retain(|folder| !is_wsl(folder));
        if let Some(git) = find_program(Path::new("git"), search_path)
            && let Some(installation) = git.ancestors().nth(2)
        {
            folders.push(installation.join("bin"));
        }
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
/// The caller holds a lock, so that no two processes make the copy at once.
pub(crate) fn server_copy(program: &Path, state_dir: &Path) -> Option<PathBuf> {
    match copy_into(program, &state_dir.join("servers")) {
        Ok(copy) => Some(copy),
        Err(cause) => {
            tracing::warn!("cannot copy {} for the server: {cause}", program.display());
            None
        }
    }
}

/// Each version of the program has a folder of its own in `copies`.
fn copy_into(program: &Path, copies: &Path) -> io::Result<PathBuf> {
    let metadata = fs::metadata(program)?;
    let modified = metadata.modified()?.duration_since(UNIX_EPOCH).map_err(io::Error::other)?;
    let version = format!("{} {} {}", program.display(), metadata.len(), modified.as_nanos());
    let folder = copies.join(fingerprint(version));
    create_private_dir(&folder)?;
    for entry in fs::read_dir(copies)? {
        let other = entry?.path();
        // A copy that a server still runs cannot be deleted, and stays until a later call.
        if other != folder
            && let Err(cause) = fs::remove_dir_all(&other)
        {
            tracing::debug!("cannot remove {}: {cause}", other.display());
        }
    }
    let copy = folder.join(program.file_name().ok_or(io::ErrorKind::NotFound)?);
    if !copy.is_file() {
        let temporary = folder.join("draft");
        fs::copy(program, &temporary)?;
        fs::rename(temporary, &copy)?;
    }
    Ok(copy)
}
