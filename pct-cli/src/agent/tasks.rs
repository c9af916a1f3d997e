//! From a chat message to a plan for each project.

use std::path::{Path, PathBuf};

use pct_core::route;
use pct_pty::{Error, Selector, Sessions, project_root};
use serde::Serialize;

use super::plan::{Plan, RunSettings};
use super::report::RunReport;
use super::routing::find_project;
use crate::git::Git;

/// A task of the message, with its project looked up on this machine.
#[derive(Serialize)]
pub struct ProjectTask {
    pub project: String,
    pub instruction: String,
    pub valid: bool,
    #[serde(skip)]
    pub dir: Option<PathBuf>,
}

/// A plan, or the report that says why its task cannot run.
pub type Planned = Result<Plan, Box<RunReport>>;

/// The tasks in `message`. One that names no project is for the project of `dir`.
pub fn read(message: &str, dir: &Path, sessions: &Sessions) -> Vec<ProjectTask> {
    let root = project_root(dir);
    let mut tasks = Vec::new();
    for task in route::tasks(message, |name| find_project(name, dir, sessions).is_some()) {
        let (project, project_dir) = match task.project {
            Some(name) => (name.to_owned(), find_project(name, dir, sessions)),
            None => (root.file_name().unwrap_or_default().to_string_lossy().into_owned(), Some(root.to_owned())),
        };
        let instruction = match task.preface {
            "" => task.instruction.into(),
            preface => format!("{preface}\n{}", task.instruction),
        };
        let valid = project_dir.is_some() && !task.instruction.is_empty();
        tasks.push(ProjectTask { project, instruction, valid, dir: project_dir });
    }
    tasks
}

/// One plan for each repository, with the instructions of all of its tasks.
pub fn plans(tasks: &[ProjectTask], settings: &RunSettings, sessions: &Sessions) -> Vec<Planned> {
    let mut plans: Vec<Planned> = Vec::new();
    for task in tasks {
        match plan(task, settings, sessions) {
            Ok(new) => match plans.iter_mut().flatten().find(|plan| plan.dir == new.dir) {
                Some(earlier) => earlier.instruction += &format!("\n{}", new.instruction),
                None => plans.push(Ok(new)),
            },
            Err(error) => plans.push(Err(RunReport::refused(&task.project, error).into())),
        }
    }
    for plan in plans.iter_mut().flatten() {
        let intent = route::publish_intent(&plan.instruction);
        plan.commit = intent.commit;
        plan.push = intent.push;
    }
    plans
}

fn plan(task: &ProjectTask, settings: &RunSettings, sessions: &Sessions) -> Result<Plan, Error> {
    let Some(dir) = &task.dir else {
        let hint = "name the current directory, a child, a sibling or a live session's project";
        return Err(Error::usage(format!("there is no project {}", task.project), hint));
    };
    if !task.valid {
        return Err(Error::usage("the message names the project and no task", "say what is to be done there"));
    }
    if Git::discover(dir).is_none() {
        return Err(Error::usage(format!("{} is not a git repository", dir.display()), "run `git init` there"));
    }
    let target = sessions.resolve(&Selector::here().project(dir))?;
    // The agent starts at the top level, and must be told which folder of a larger repository was meant.
    let instruction = match target.dir.strip_prefix(&target.project_dir) {
        Ok(folder) if folder != "" => format!("In {}: {}", folder.display(), task.instruction),
        _ => task.instruction.clone(),
    };
    Ok(Plan {
        session: target.name,
        dir: target.project_dir.to_string_lossy().into_owned(),
        instruction,
        commit: false,
        push: false,
        message: None,
        settings: settings.clone(),
    })
}
