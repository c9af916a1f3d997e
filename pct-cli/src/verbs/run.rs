//! `pct run`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use pct_pty::{Client, Dialect, Error, ErrorCode, Follow, Run, Wait};
use serde_json::json;

use super::start::ShellFlags;
use crate::command_text::CommandArg;
use crate::context::Context;
use crate::exit::Exit;
use crate::git::guard::Allow;
use crate::print;
use crate::results::WaitFlags;

/// Words that are quoted for fish mean the same to a POSIX shell.
const ANY_SHELL: Dialect = Dialect::Fish;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pct run 'cargo test'
  pct run --until 'listening on' 'npm run dev'
  pct run --inside 'uptime'
  pct run --json --timeout 30 - < script.sh")]
pub struct Args {
    #[command(flatten)]
    wait: WaitFlags,
    /// Run it in this directory, and leave the shell where it is
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// A label for the command, such as test
    #[arg(long)]
    phase: Option<String>,
    /// Print what would run, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Run it as a script: its EXIT trap fires at its end, and nothing that it does to the shell stays
    #[arg(long)]
    subshell: bool,
    /// If the session is busy, wait for its turn
    #[arg(long, group = "when_busy")]
    queue: bool,
    /// If the session is busy, run in a new one with the same directory and exported variables
    #[arg(long, group = "when_busy")]
    fork: bool,
    /// Run at the prompt of the shell that the busy command opened: ssh, docker exec, nix-shell, bash
    #[arg(long, group = "when_busy", conflicts_with = "cwd")]
    inside: bool,
    #[command(flatten)]
    allow: Allow,
    #[command(flatten)]
    shell: ShellFlags,
    #[command(flatten)]
    command: CommandArg,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let command = self.command.read()?;
        self.run(String::new()).check()?;
        self.wait.wait().check()?;
        if self.dry_run {
            return dry_run(&command.in_bash(), context);
        }
        let client = self.shell.start(context)?;
        let text = command.text(|| if self.inside { Ok(ANY_SHELL) } else { client.dialect() })?;
        self.allow.check(&text, self.cwd.as_deref(), &client, context)?;
        let run = self.run(text);
        self.wait.attend(&client, context, |wait| self.begin(&client, run, &wait, context))
    }

    fn run(&self, text: String) -> Run {
        let run = Run::new(text).queue(self.queue).inside(self.inside).subshell(self.subshell);
        let run = self.cwd.iter().fold(run, Run::cwd);
        self.phase.iter().fold(run, Run::phase)
    }

    fn begin(&self, client: &Client, run: Run, wait: &Wait, context: &Context<'_>) -> Result<Follow, Error> {
        let is_plain = !context.common.json;
        let follow = match client.stream(run.clone(), wait) {
            Err(error) if self.fork && error.code == ErrorCode::Busy => {
                let fork = client.fork(&context.options()?)?;
                if is_plain {
                    print::note(format!("{} is busy, so this runs in the new session {}", client.name(), fork.name()));
                }
                fork.stream(run, wait)?
            }
            other => other?,
        };
        if is_plain && !self.inside && self.cwd.is_none() && context.common.project.is_none() {
            point_out_directory(client, &follow.summary().cwd);
        }
        Ok(follow)
    }
}

/// Prints the command that would run, and the session that it would run in.
pub fn dry_run(command: &str, context: &Context<'_>) -> Result<Exit> {
    let session = context.sessions.resolve(&context.selector)?.name;
    let mut secrets = pct_core::redact::Secrets::default();
    secrets.learn_command(command);
    let command = pct_core::redact::redact(command, &secrets);
    if context.common.json {
        print::json(&json!({ "dryRun": true, "session": session, "command": command }))?;
    } else {
        print::line(format!("would run in {session}:"))?;
        command.lines().try_for_each(|line| print::line(pct_core::output::printable(line)))?;
    }
    Ok(Exit::SUCCESS)
}

/// A caller who has changed directory since the session started may expect the shell to have followed.
fn point_out_directory(client: &Client, shell_dir: &str) {
    let Ok(here) = std::env::current_dir() else { return };
    let is_here = |dir: &str| Path::new(dir) == here || Path::new(dir).canonicalize().ok() == here.canonicalize().ok();
    if !is_here(shell_dir) && client.status().is_ok_and(|status| !is_here(&status.start_dir)) {
        print::note(format!("this runs in {shell_dir}, where the shell is; `--cwd .` runs a command here"));
    }
}
