//! `pct auto`.

use anyhow::Result;
use pct_pty::{Client, Error, ErrorCode, Event, Wait};

use super::start::ShellFlags;
use crate::agent::driver::Driver;
use crate::agent::plan::{Plan, RunFlags};
use crate::agent::profile::read_instruction;
use crate::agent::report::{Outcome, Report};
use crate::context::Context;
use crate::exit::Exit;
use crate::print;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pct auto --instruction 'fix the login test' --verify 'cargo test' --commit
  pct auto --agent claude --timeout 900 --instruction - < task.md")]
pub struct Args {
    /// What the agent is to do, or - to read that from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    instruction: String,
    /// After a success, commit what the run changed
    #[arg(long)]
    commit: bool,
    /// Commit, and then push the branch
    #[arg(long)]
    push: bool,
    /// The commit's message [default: the instruction]
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    message: Option<String>,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    shell: ShellFlags,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let config = context.config()?;
        let target = context.sessions.resolve(&context.selector)?;
        let mut plan = Plan {
            session: target.name,
            dir: target.project_dir.to_string_lossy().into_owned(),
            instruction: read_instruction(&self.instruction)?,
            commit: self.commit || self.push,
            push: self.push,
            message: self.message,
            method: self.flags.method(&config.default_agent, &config)?,
        };
        if self.flags.dry_run {
            if context.common.json { print::json(&plan.to_json()) } else { print::text(&plan.describe()) }?;
            return Ok(Exit::SUCCESS);
        }
        let client = self.shell.start(context)?;
        aim_at(&mut plan, &client)?;
        let report = watch(Driver::start(vec![plan], 1)?, &client, context)?;
        if let Some(refusal) = report.error.clone().filter(|_| report.attempts == 0) {
            return Err(refusal.into());
        }
        if context.common.json { print::json(&report) } else { print::text(&report.describe()) }?;
        Ok(match report.outcome {
            Outcome::Succeeded => Exit::SUCCESS,
            Outcome::TimedOut => Exit::TIMED_OUT,
            _ => Exit::FAILURE,
        })
    }
}

/// Gives `plan` the session that was in fact reached, and its project.
pub fn aim_at(plan: &mut Plan, client: &Client) -> Result<(), Error> {
    let status = client.status()?;
    if client.is_own_session() && status.running().is_some() {
        let message = format!("this call itself keeps {} busy, so no agent can run there", client.name());
        return Err(Error::new(ErrorCode::Busy, message, "call it from outside the session, or add -s NAME"));
    }
    (plan.session, plan.dir) = (status.session, status.project_dir);
    Ok(())
}

/// Follows the run to its end. Without `--json`, each step's output is printed as it comes.
fn watch(mut driver: Driver, client: &Client, context: &Context<'_>) -> Result<Report> {
    for (_, report) in &driver.news {
        let is_new_step = report.id != driver.reports[0].id && report.outcome == Outcome::Running;
        if is_new_step && !context.common.json {
            let advice = context.common.aim("; it goes on if you leave, `pct attach` joins it, and `pct stop` ends it");
            print::note(format!("{}{}", report.headline(), if driver.reports[0].id.is_none() { &advice } else { "" }));
            print_step(&report, client, context)?;
        }
        driver.reports[0] = report;
    }
    Ok(driver.finish().swap_remove(0))
}

fn print_step(report: &Report, client: &Client, context: &Context<'_>) -> Result<()> {
    let (mut wait, mut is_line_open) = (Some(Wait::new()), false);
    while let Some(current) = wait.take() {
        // A session that is gone is for the report to tell.
        for event in client.follow(report.id, &current).into_iter().flatten().map_while(Result::ok) {
            match event {
                Event::Output(text) => {
                    print::text(&text)?;
                    is_line_open = !text.ends_with('\n');
                }
                Event::Finished(summary) if summary.prompt.is_some() => {
                    print::text(if std::mem::take(&mut is_line_open) { "\n" } else { "" })?;
                    print::note(context.common.aim("it waits for input; answer with `pct type TEXT` or `pct attach`"));
                    wait = Some(Wait::new().since(summary.cursor).questions(false));
                }
                _ => {}
            }
        }
    }
    Ok(print::text(if is_line_open { "\n" } else { "" })?)
}
