//! `pct run`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use pct_core::output::printable;
use pct_core::redact::{Secrets, redact};
use pct_pty::{Client, Dialect, Error, ErrorCode, Run, SessionName};
use serde::Serialize;

use super::Context;
use super::flags::{CommandArg, PipeFlags, ShellFlags, WaitFlags};
use crate::exit::Exit;
use crate::git::guard::AllowedPushes;
use crate::render::print;
use crate::ssh::{self, RemotePipes};

/// Words that are quoted for fish mean the same to a POSIX shell.
const ANY_SHELL: Dialect = Dialect::Fish;

#[derive(Debug, Default, clap::Args)]
#[command(after_help = "Examples:
  pct run 'cargo test'
  pct run --job web --until-port any 'npm run dev'
  pct run --inside 'uptime'
  pct run --pipe 'tar c src' | gzip > src.tgz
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
    /// If the session is busy, run in a copy of its shell, which ends once nothing runs in it
    #[arg(long, group = "when_busy")]
    parallel: bool,
    /// Run at the prompt of the shell that the busy command opened: ssh, docker exec, nix-shell, bash
    #[arg(long, group = "when_busy", conflicts_with = "cwd")]
    inside: bool,
    #[command(flatten)]
    pipe: PipeFlags,
    #[command(flatten)]
    allow: AllowedPushes,
    #[command(flatten)]
    shell: ShellFlags,
    #[command(flatten)]
    command: CommandArg,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DryRunJson<'a> {
    dry_run: bool,
    session: &'a SessionName,
    command: &'a str,
}

impl Args {
    /// `pct run COMMAND`, with no option but perhaps `--pipe`.
    pub fn bare(command: &str, has_pipes: bool) -> Self {
        Self { command: CommandArg::script(command), pipe: PipeFlags::bare(has_pipes), ..Self::default() }
    }

    /// What `--host` has to know if the command's streams are pipes.
    pub fn remote_pipes(&self) -> Option<RemotePipes> {
        let (reads_command, stops_with_caller) = (self.command.is_from_stdin(), self.pipe.stop_with_caller);
        self.pipe.pipe.then_some(RemotePipes { reads_command, stops_with_caller })
    }

    pub fn execute(self, context: &Context) -> Result<Exit> {
        let command = self.command.read()?;
        // A mistake in the options is found before a session is started for nothing.
        self.request(String::new(), context).check()?;
        if context.flags.job.is_some() && (self.fork || self.pipe.pipe) {
            let message = "a job has a shell and a terminal of its own, so it takes neither --fork nor --pipe";
            return Err(Error::usage(message, "leave that option out").into());
        }
        self.wait.wait().check()?;
        if self.pipe.pipe {
            self.wait.check_for_pipes(context)?;
        }
        if self.dry_run {
            return print_dry_run(&command.in_bash(), context);
        }
        let client = self.shell.start(context)?;
        let text = command.text(|| if self.inside { Ok(ANY_SHELL) } else { client.dialect() })?;
        context.check_pushes(&self.allow, &text, self.cwd.as_deref(), &client)?;
        let run = self.request(text, context);
        if self.pipe.pipe {
            return self.run_with_pipes(&client, &run, context);
        }
        self.wait.attend(&client, context, |wait| {
            let follow = self.submit(&client, context, |session| session.stream(run.clone(), &wait))?;
            self.note_place(&client, &follow.summary().cwd, context);
            Ok(follow)
        })
    }

    fn run_with_pipes(&self, client: &Client, run: &Run, context: &Context) -> Result<Exit> {
        if self.pipe.stop_with_caller && ssh::is_remote_end() {
            ssh::exit_with_connection()?;
        }
        let pipes = self.pipe.pipes(&self.command);
        self.wait.pipe(context, |wait| {
            let piped = self.submit(client, context, |session| session.pipe(run.clone(), &pipes, &wait))?;
            self.note_place(client, &piped.summary().cwd, context);
            Ok(piped)
        })
    }

    fn request(&self, text: String, context: &Context) -> Run {
        let run = context.request(text, self.cwd.as_deref(), self.phase.as_deref());
        run.queue(self.queue).parallel(self.parallel).inside(self.inside).subshell(self.subshell)
    }

    /// Starts the command in the session, or in a fork of it if it is busy and the caller allows that.
    fn submit<T>(
        &self,
        client: &Client,
        context: &Context,
        start: impl Fn(&Client) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match start(client) {
            Err(error) if self.fork && error.code == ErrorCode::Busy => {
                let fork = client.fork(&context.options()?)?;
                if !context.flags.json {
                    print::note(format!("{} is busy, so this runs in the new session {}", client.name(), fork.name()));
                }
                start(&fork)
            }
            result => result,
        }
    }

    fn note_place(&self, client: &Client, dir: &str, context: &Context) {
        let has_chosen_place = self.inside || self.cwd.is_some() || context.flags.project.is_some();
        if !context.flags.json && !has_chosen_place {
            note_other_directory(client, dir);
        }
    }
}

/// Prints the command that would run, and the session that it would run in.
pub fn print_dry_run(command: &str, context: &Context) -> Result<Exit> {
    let session = context.sessions.resolve(&context.selector)?.name;
    let mut secrets = Secrets::default();
    secrets.learn_command(command);
    let command = redact(command, &secrets);
    if context.flags.json {
        print::sorted_json(&DryRunJson { dry_run: true, session: &session, command: &command })?;
    } else {
        print::line(format!("would run in {session}:"))?;
        for line in command.lines() {
            print::line(printable(line))?;
        }
    }
    Ok(Exit::SUCCESS)
}

/// A caller who has changed directory since the session started may expect the shell to have followed.
fn note_other_directory(client: &Client, shell_dir: &str) {
    let Ok(here) = std::env::current_dir() else { return };
    let is_here = |dir: &str| Path::new(dir) == here || Path::new(dir).canonicalize().ok() == here.canonicalize().ok();
    if !is_here(shell_dir) && client.status().is_ok_and(|status| !is_here(&status.start_dir)) {
        print::note(format!("this runs in {shell_dir}, where the shell is; `--cwd .` runs a command here"));
    }
}
