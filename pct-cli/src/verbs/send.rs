//! `pct send`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use pct_pty::{Client, Run, State, Wait};

use super::flags::{CommandArg, ShellFlags};
use super::{Context, read, run};
use crate::exit::Exit;
use crate::git::guard::AllowedPushes;
use crate::render::print;
use crate::values::seconds;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct send 'npm run build'\n  pct send --phase test --timeout 60 'cargo test'")]
pub struct Args {
    #[command(flatten)]
    flags: SendFlags,
    /// Run it in this directory, and leave the shell where it is
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// A label for the command, such as test
    #[arg(long)]
    phase: Option<String>,
    #[command(flatten)]
    shell: ShellFlags,
    #[command(flatten)]
    command: CommandArg,
}

// The options of the verbs that start a command and need not wait for it.
#[derive(clap::Args)]
pub struct SendFlags {
    /// Wait this long and print as `pct read` does; the status is 0 whatever the code, or 124 if it has not ended
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    timeout: Option<Duration>,
    /// Print what would run, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub allow: AllowedPushes,
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let command = self.command.read()?;
        // A mistake in the options is found before a session is started for nothing.
        let request = |text| context.request(text, self.cwd.as_deref(), self.phase.as_deref());
        request(String::new()).check()?;
        if self.flags.dry_run {
            return run::print_dry_run(&command.in_bash(), context);
        }
        let state_file = context.config()?.state_file;
        let client = self.shell.start(context)?;
        let text = command.text(|| client.dialect())?;
        context.check_pushes(&self.flags.allow, &text, self.cwd.as_deref(), &client)?;
        self.flags.send(request(text).state_file(state_file), &client, context)
    }
}

impl SendFlags {
    pub fn send(&self, run: Run, client: &Client, context: &Context) -> Result<Exit> {
        let id = client.send(run)?;
        let client = &match &context.flags.job {
            Some(job) => client.job(job)?,
            None => client.clone(),
        };
        let Some(timeout) = self.timeout else {
            if context.flags.json {
                read::show(client, Some(id), context)?;
            } else {
                let pct = context.flags.invocation();
                let next = format!("`{pct} read` shows its output, and `{pct} wait` waits for it");
                print::note(format!("command {id} was sent to {}; {next}", client.name()));
            }
            return Ok(Exit::SUCCESS);
        };
        client.wait(id, &Wait::new().timeout(timeout).max_output(1).peek(true))?;
        Ok(match read::show(client, Some(id), context)? {
            Some(State::Done) => Exit::SUCCESS,
            Some(State::Running | State::WaitingInput) => Exit::TIMED_OUT,
            _ => Exit::REFUSED,
        })
    }
}
