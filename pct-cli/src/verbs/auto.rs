//! `pct auto`.

use anyhow::Result;
use pct_pty::{Client, CommandId, Cursor, Event, Wait};

use super::Context;
use super::flags::{AgentFlags, ShellFlags, read_instruction};
use crate::agent::driver::RunDriver;
use crate::agent::plan::Plan;
use crate::agent::report::{RunOutcome, RunReport};
use crate::exit::Exit;
use crate::render::print;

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
    flags: AgentFlags,
    #[command(flatten)]
    shell: ShellFlags,
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let mut plan = self.plan(context)?;
        if self.flags.dry_run {
            if context.flags.json {
                print::sorted_json(&plan.to_json())?;
            } else {
                print::text(&plan.describe())?;
            }
            return Ok(Exit::SUCCESS);
        }

        let client = self.shell.start(context)?;
        plan.assign_to(&client)?;
        let mut driver = RunDriver::start(vec![plan], 1)?;
        if !context.flags.json {
            print_steps(&mut driver, &client, context)?;
        }
        let report = driver.finish().remove(0);
        if report.attempts == 0
            && let Some(refusal) = report.error
        {
            return Err(refusal.into());
        }
        if context.flags.json {
            print::json(&report)?;
        } else {
            print::text(&report.describe())?;
        }
        Ok(match report.outcome {
            RunOutcome::Succeeded => Exit::SUCCESS,
            RunOutcome::TimedOut => Exit::TIMED_OUT,
            _ => Exit::FAILURE,
        })
    }

    fn plan(&self, context: &Context) -> Result<Plan> {
        let config = context.config()?;
        let target = context.sessions.resolve(&context.selector)?;
        Ok(Plan {
            session: target.name,
            dir: target.project_dir.to_string_lossy().into_owned(),
            instruction: read_instruction(&self.instruction)?,
            commit: self.commit || self.push,
            push: self.push,
            message: self.message.clone(),
            settings: self.flags.settings(&config.default_agent, &config)?,
        })
    }
}

/// Follows the driver's only run to its end, and prints each step's output as it comes.
fn print_steps(driver: &mut RunDriver, client: &Client, context: &Context) -> Result<()> {
    for update in &driver.updates {
        let previous_step = driver.reports[0].id;
        let report = update.report;
        if report.id != previous_step && report.outcome == RunOutcome::Running {
            announce_step(&report, previous_step.is_none(), context);
            print_step(report.id, client, context)?;
        }
        driver.reports[0] = report;
    }
    Ok(())
}

fn announce_step(report: &RunReport, is_first: bool, context: &Context) {
    let mut note = report.headline();
    if is_first {
        let pct = context.flags.invocation();
        note += &format!("; it goes on if you leave, `{pct} attach` joins it, and `{pct} stop` ends it");
    }
    print::note(note);
}

fn print_step(id: Option<CommandId>, client: &Client, context: &Context) -> Result<()> {
    if let Some(cursor) = print_output(id, client, &Wait::new().job_notes(false))? {
        let pct = context.flags.invocation();
        print::note(format!("it waits for input; answer with `{pct} type TEXT` or `{pct} attach`"));
        print_output(id, client, &Wait::new().since(cursor).questions(false).job_notes(false))?;
    }
    Ok(())
}

/// Prints a command's output until the wait ends. If that is because of a question, it says where to go on reading.
fn print_output(id: Option<CommandId>, client: &Client, wait: &Wait) -> Result<Option<Cursor>> {
    // If the session is gone, the run's report says so.
    let Ok(follow) = client.follow(id, wait) else { return Ok(None) };
    let mut resume_at = None;
    for event in follow.map_while(Result::ok) {
        match event {
            Event::Output(text) => print::text(&text)?,
            Event::Finished(summary) if summary.prompt.is_some() => resume_at = Some(summary.cursor),
            _ => {}
        }
    }
    print::end_line()?;
    Ok(resume_at)
}
