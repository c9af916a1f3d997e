//! Which session a caller means.

use std::path::{Path, PathBuf};

use pct_core::{Error, SessionName};

use super::Sessions;
pub use crate::project_files::project_root;
use crate::spec::existing_dir;
use crate::store::fingerprint;

/// Says which background session is meant. The default is that of the current directory's project.
#[derive(Clone, Debug)]
#[must_use]
pub struct Selector {
    name: Option<SessionName>,
    project: Option<PathBuf>,
    pub(super) kind: String,
}

impl Default for Selector {
    fn default() -> Self {
        Self { name: None, project: None, kind: "code".into() }
    }
}

impl Selector {
    /// The session of the current directory's project: its git top level, else the directory itself.
    pub fn here() -> Self {
        Self::default()
    }

    /// The session with this name, whatever its project.
    pub fn name(mut self, name: SessionName) -> Self {
        self.name = Some(name);
        self
    }

    /// The session of the project that holds this directory. A bare name may also be a known session's project, or
    /// else names a new project in the current directory.
    pub fn project(mut self, project: impl Into<PathBuf>) -> Self {
        self.project = Some(project.into());
        self
    }

    /// Keeps a front end's sessions apart: a project's is named `<folder>-<kind>-session`, and a new one records its
    /// kind. The default is `code`.
    pub fn kind(mut self, kind: impl Into<String>) -> Self {
        self.kind = kind.into();
        self
    }
}

/// The session that a [`Selector`] means, whether or not it exists.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// Its name.
    pub name: SessionName,
    /// Its project's directory, if it were started now.
    pub project_dir: PathBuf,
    /// The directory that it would start in.
    pub dir: PathBuf,
    /// Whether no project had the name when it was chosen.
    pub(super) is_unclaimed: bool,
}

impl Sessions {
    /// Finds out which session is meant, and starts nothing.
    pub fn resolve(&self, selector: &Selector) -> Result<Target, Error> {
        let bare_name = selector.project.as_deref().and_then(bare_name);
        if selector.name.is_none()
            && let Some(project) = bare_name
            && let Some(known) = self.by_project_name(project, &selector.kind)
        {
            return Ok(known);
        }
        // A bare name that is no directory names a new project in the current one.
        let new_name = bare_name.filter(|name| !Path::new(name).is_dir());
        let project = if new_name.is_none() { selector.project.as_deref() } else { None };
        let dir = match (project, &selector.name) {
            (Some(project), _) => existing_dir(project)?,
            // A named session stays within reach of a caller whose own directory was removed.
            (None, Some(_)) => existing_dir(Path::new(".")).unwrap_or_else(|_| ".".into()),
            (None, None) => existing_dir(Path::new("."))?,
        };
        let project_dir = project_root(&dir).to_owned();
        if let Some(name) = selector.name.clone() {
            return Ok(Target { name, project_dir, dir, is_unclaimed: false });
        }
        let folder = new_name.map_or(project_dir.file_name().unwrap_or_default().to_string_lossy(), Into::into);
        Ok(self.target(SessionName::for_project(&folder, &selector.kind), project_dir.clone(), dir))
    }

    /// The project's session is named `usual`, unless another project with the same folder name has taken that.
    fn target(&self, usual: SessionName, project_dir: PathBuf, dir: PathBuf) -> Target {
        let suffixed = usual.with_suffix(&fingerprint(&project_dir)[10..]);
        let owner = self.stored(&usual).map(|stored| stored.spec.project_dir);
        let is_taken = owner.as_ref().is_some_and(|owner| *owner != project_dir.to_string_lossy());
        let name = if is_taken || self.folder(&suffixed).path().exists() { suffixed } else { usual };
        Target { name, project_dir, dir, is_unclaimed: owner.is_none() }
    }

    /// The known session of a project with this name. The caller's own project comes first, then one in a folder here.
    fn by_project_name(&self, project: &str, kind: &str) -> Option<Target> {
        let here = existing_dir(Path::new(".")).ok();
        let own = here.as_deref().map(project_root).filter(|root| root.file_name().is_some_and(|name| name == project));
        let usual = SessionName::for_project(project, kind);
        if let Some(root) = own {
            return Some(self.target(usual, root.into(), root.into()));
        }
        let project_dir = PathBuf::from(self.stored(&usual)?.spec.project_dir);
        let is_other_project_here =
            Path::new(project).join(".git").exists() && existing_dir(Path::new(project)).ok()? != project_dir;
        if is_other_project_here {
            return None;
        }
        Some(Target { name: usual, dir: project_dir.clone(), project_dir, is_unclaimed: false })
    }
}

fn bare_name(project: &Path) -> Option<&str> {
    project.to_str().filter(|name| !matches!(*name, "" | "." | "..") && !name.contains(std::path::is_separator))
}
