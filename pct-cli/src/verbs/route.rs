//! `pct route`.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::Result;
use pct_core::output::printable;
use pct_core::route::{self, Intent};
use pct_pty::{Error, Selector, system};
use serde_json::json;

use super::auto::aim_at;
use super::start::StartupFlag;
use crate::agent::driver::Driver;
use crate::agent::plan::{Method, Plan, RunFlags, masked};
use crate::agent::profile::read_instruction;
use crate::agent::report::Report;
use crate::agent::tasks::{self, Task};
use crate::agent::{board, routing};
use crate::context::Context;
use crate::exit::Exit;
use crate::git::Git;
use crate::print;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pct route 'in api: fix the login test, then commit; in web: add search'
  pct route --parse-only '给 api 项目：修复登录；为 web 增加搜索'

Status: 0 every task succeeded, 1 one did not, 2 routing is off, 3 told not to execute, 4 no action verb,
5 not a git repository, 6 a question about concepts, 7 the agent is not installed")]
pub struct Args {
    /// Print the tasks in the message, and do no more
    #[arg(long)]
    parse_only: bool,
    /// Say on stderr how the message was read
    #[arg(long)]
    debug: bool,
    /// The most projects at a time
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    startup: StartupFlag,
    /// The chat message, or - to read it from stdin
    #[arg(required = true)]
    message: Vec<String>,
}

/// Why a message is not run.
struct Stop {
    status: i32,
    reason: &'static str,
    message: String,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        if context.common.session.is_some() {
            return Err(Error::usage(
                "route uses each project's own session",
                "leave out --session, or use `pct auto`",
            )
            .into());
        }
        let (message, config) = (read_instruction(&self.message.join(" "))?, context.config()?);
        let dir = context.sessions.resolve(&context.selector)?.dir;
        let (intent, tasks) = (route::intent(&message), tasks::read(&message, &dir, context));
        let usual_agent = if matches!(intent, Intent::Addressed(_)) { "codex" } else { &config.default_agent };
        let method = self.flags.method(usual_agent, &config)?;
        let is_on = routing::is_on(&config, &dir);
        let stop = check(is_on, intent, &tasks, &dir, &method);
        let is_multi = tasks.iter().any(|task| task.project != tasks[0].project);
        let entry = json!({
            "ts": format!("{:.0}", jiff::Timestamp::now()),
            "detectedIntent": matches!(intent, Intent::Addressed(_) | Intent::Action(_)),
            "triggerReason": stop.as_ref().map_or_else(|| trigger(intent), |stop| stop.reason.into()),
            "workingDirIsGitRepo": Git::discover(&dir).is_some(),
            "detectedMultiProject": is_multi,
            "tasksCount": tasks.len(),
            "parsedProjects": masked(&tasks.iter().map(|task| task.project.as_str()).collect::<Vec<_>>().join(",")),
        });
        if is_on {
            routing::log(&dir, &entry);
        }
        if self.debug {
            print::note(&entry);
        }
        match (self.parse_only, stop, context.common.json) {
            (true, _, true) => print::json(&json!({ "detectedMultiProject": is_multi, "tasks": tasks }))?,
            (true, _, false) => tasks.iter().try_for_each(|task| {
                let mark = if task.valid { "" } else { " (not valid)" };
                print::line(printable(&format!("{}{mark}: {}", task.project, task.instruction)))
            })?,
            (false, Some(Stop { status, reason, message }), is_json) => {
                match is_json {
                    true => print::json(
                        &json!({ "success": false, "routed": false, "reason": reason, "message": message }),
                    )?,
                    false => print::note(message),
                }
                return Ok(Exit(status));
            }
            (false, None, _) => return self.run(tasks::plans(&tasks, &method, context), is_multi, context),
        }
        Ok(Exit::SUCCESS)
    }

    fn run(&self, plans: Vec<Result<Plan, Box<Report>>>, is_multi: bool, context: &Context<'_>) -> Result<Exit> {
        let (success, text, tasks): (bool, String, Vec<_>) = if self.flags.dry_run {
            let text = plans.iter().map(|plan| plan.as_ref().map_or_else(|report| report.describe(), Plan::describe));
            let tasks = plans.iter().map(|plan| plan.as_ref().map_or_else(|report| json!(report), Plan::to_json));
            (plans.iter().all(Result::is_ok), text.collect(), tasks.collect())
        } else {
            let reports = self.drive(plans, context)?;
            let succeeded = reports.iter().filter(|report| report.success).count();
            let total = (reports.len() > 1).then(|| format!("{succeeded} of {} tasks succeeded\n", reports.len()));
            let text = reports.iter().map(Report::describe).chain(total).collect();
            (succeeded == reports.len(), text, reports.iter().map(|report| json!(report)).collect())
        };
        if context.common.json {
            let routed = !self.flags.dry_run;
            print::json(
                &json!({ "success": success, "routed": routed, "detectedMultiProject": is_multi, "tasks": tasks }),
            )?;
        } else {
            print::text(&text)?;
        }
        Ok(if success { Exit::SUCCESS } else { Exit::FAILURE })
    }

    /// The reports, in the message's order.
    fn drive(&self, mut plans: Vec<Result<Plan, Box<Report>>>, context: &Context<'_>) -> Result<Vec<Report>> {
        let options = self.startup.apply(context.options()?);
        for slot in &mut plans {
            let Ok(plan) = slot else { continue };
            let client = context.sessions.start(&Selector::here().project(&plan.dir), &options);
            if let Err(error) = client.and_then(|client| {
                client.lend_ssh_agent();
                aim_at(plan, &client)
            }) {
                *slot = Err(Report::refused(plan.project(), error).into());
            }
        }
        let mut driver = Driver::start(plans.iter().flatten().cloned().collect(), self.jobs.into())?;
        if std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb") {
            board::show(&mut driver);
        } else {
            driver.news.iter().for_each(|(at, report)| driver.reports[at] = report);
        }
        let mut ran = driver.finish().into_iter();
        Ok(plans.into_iter().filter_map(|plan| plan.map_or_else(|refused| Some(*refused), |_| ran.next())).collect())
    }
}

fn check(is_on: bool, intent: Intent, tasks: &[Task], dir: &Path, method: &Method) -> Option<Stop> {
    // A folder that only holds projects is a fine place to name them from.
    let has_repository =
        tasks.iter().flat_map(|task| task.dir.as_deref()).chain([dir]).any(|dir| Git::discover(dir).is_some());
    let program = method.agent.program();
    let (status, reason, message) = match intent {
        _ if !is_on => (2, "routing_off", "routing is off; `auto_code_routing: true` in the config turns it on".into()),
        Intent::Forbidden(words) => (3, "told_not_to_execute", format!("the message says {words:?}, so nothing runs")),
        Intent::Question(word) => {
            (6, "question", format!("the message is a question ({word}); start it with `codex ` to run it"))
        }
        _ if tasks.is_empty() || intent == Intent::Chat => {
            (4, "no_action_verb", "the message has no action verb; start it with `codex ` to run it".into())
        }
        _ if !has_repository => {
            (5, "not_a_git_repository", format!("{} is not a git repository; name a project that is", dir.display()))
        }
        _ if system::find_program(program).is_none() => {
            (7, "agent_not_installed", format!("{program} is not in PATH; install it, or choose another with --agent"))
        }
        _ => return None,
    };
    Some(Stop { status, reason, message })
}

fn trigger(intent: Intent) -> String {
    if let Intent::Action(verb) = intent { format!("action_verb:{verb}") } else { "codex_prefix".into() }
}
