//! Where pct's own executable is, for starting servers and for other programs' configs.

use std::path::{Path, PathBuf};

/// This executable. If an upgrade has removed it, the one in `PATH`.
pub fn own_program() -> PathBuf {
    match std::env::current_exe() {
        Ok(program) if program.exists() => program,
        _ => "pct".into(),
    }
}

/// The path of this executable that is most likely to survive an upgrade.
///
/// A package manager's link in `PATH` outlives the versioned file that it leads to, so such a link is preferred.
pub fn lasting_path() -> PathBuf {
    let program = own_program();
    find_link_to(&program).unwrap_or(program)
}

fn find_link_to(program: &Path) -> Option<PathBuf> {
    let real_path = program.canonicalize().ok()?;
    let mut candidates = which::which_all_global(program.file_name()?).ok()?;
    candidates.find(|path| path.is_absolute() && path.canonicalize().is_ok_and(|real| real == real_path))
}
