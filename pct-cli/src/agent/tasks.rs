//! From a chat message to a plan for each project.

use std::path::{Path, PathBuf};

use pct_core::route;
use pct_pty::{Error, Selector, project_root};
use serde::Serialize;

use super::plan::{Method, Plan};
use super::report::Report;
use super::routing;
use crate::context::Context;
use crate::git::Git;

#[derive(Serialize)]
pub struct Task {
    pub project: String,
    pub instruction: String,
    pub valid: bool,
    #[serde(skip)]
    pub dir: Option<PathBuf>,
}

pub fn read(message: &str, dir: &Path, context: &Context<'_>) -> Vec<Task> {
    let find = |name: &str| routing::find_project(name, dir, &context.sessions);
    let root = project_root(dir);
    let tasks = route::tasks(message, |name| find(name).is_some()).into_iter().map(|task| {
        let dir = task.project.map_or(Some(root.into()), find);
        Task {
            project: task.project.map_or(root.file_name().unwrap_or_default().to_string_lossy(), Into::into).into(),
            instruction: match task.preface {
                "" => task.instruction.into(),
                preface => format!("{preface}\n{}", task.instruction),
            },
            valid: dir.is_some() && !task.instruction.is_empty(),
            dir,
        }
    });
    tasks.collect()
}

/// One plan for each repository, or the report of a task that cannot run.
pub fn plans(tasks: &[Task], method: &Method, context: &Context<'_>) -> Vec<Result<Plan, Box<Report>>> {
    let mut plans: Vec<Result<Plan, Box<Report>>> = Vec::new();
    for task in tasks {
        match plan(task, method, context) {
            Ok(new) => match plans.iter_mut().flatten().find(|plan| plan.dir == new.dir) {
                Some(plan) => plan.instruction = format!("{}\n{}", plan.instruction, new.instruction),
                None => plans.push(Ok(new)),
            },
            Err(error) => plans.push(Err(Report::refused(&task.project, error).into())),
        }
    }
    for plan in plans.iter_mut().flatten() {
        let wishes = route::publish_intent(&plan.instruction);
        (plan.commit, plan.push) = (wishes.commit, wishes.push);
    }
    plans
}

fn plan(task: &Task, method: &Method, context: &Context<'_>) -> Result<Plan, Error> {
    let dir = task.dir.as_ref().ok_or_else(|| {
        let hint = "name the current directory, a child, a sibling or a live session's project";
        Error::usage(format!("there is no project {}", task.project), hint)
    })?;
    if !task.valid {
        return Err(Error::usage("the message names the project and no task", "say what is to be done there"));
    } else if Git::discover(dir).is_none() {
        return Err(Error::usage(format!("{} is not a git repository", dir.display()), "run `git init` there"));
    }
    let target = context.sessions.resolve(&Selector::here().project(dir))?;
    // The agent starts at the top level, and must be told which folder of a larger repository was meant.
    let folder = target.dir.strip_prefix(&target.project_dir).ok().filter(|folder| *folder != "");
    Ok(Plan {
        instruction: folder
            .map_or(task.instruction.clone(), |folder| format!("In {}: {}", folder.display(), task.instruction)),
        dir: target.project_dir.to_string_lossy().into_owned(),
        session: target.name,
        commit: false,
        push: false,
        message: None,
        method: method.clone(),
    })
}
