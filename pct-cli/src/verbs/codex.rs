//! `pct codex`.

use anyhow::Result;
use pct_pty::{Dialect, Error, Run};

use super::run;
use super::send::SendFlags;
use super::start::ShellFlags;
use crate::agent::launch;
use crate::agent::profile::{Profile, read_instruction};
use crate::context::Context;
use crate::exit::Exit;

const OWN_FLAGS: [&str; 6] = ["--timeout", "--dry-run", "--allow", "--project", "--session", "--no-startup-files"];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pct codex 'add a --verbose flag'
  pct codex --timeout 600 -- --json -o last.txt 'fix the build'")]
pub struct Args {
    #[command(flatten)]
    flags: SendFlags,
    #[command(flatten)]
    shell: ShellFlags,
    /// Flags for `codex exec`, then the instruction as one argument, or - to read it from stdin
    #[arg(value_name = "INSTRUCTION", required = true, allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl Args {
    pub fn execute(mut self, context: &Context<'_>) -> Result<Exit> {
        let instruction = self.words.pop().unwrap_or_default();
        check_order(&self.words, &instruction)?;
        // Callers of the old script may still pass `--full-auto`, which Codex has dropped and the defaults replace.
        self.words.retain(|flag| flag != "--full-auto" && flag != "--");
        let (profile, instruction) = (Profile::codex(&self.words), read_instruction(&instruction)?);
        if self.flags.dry_run {
            let dir = context.sessions.resolve(&context.selector)?.project_dir;
            return run::dry_run(&Dialect::Bash.join(&profile.words(&instruction, &dir.to_string_lossy())), context);
        }
        let config = context.config()?;
        let client = self.shell.start(context)?;
        let dir = client.status()?.project_dir;
        let allow = self.flags.allow.under(config.git_guard);
        let command = launch::command(&profile.words(&instruction, &dir), &allow, &[], &client)?;
        self.flags.send(Run::new(command).cwd(dir).phase("codex").state_file(config.state_file), &client, context)
    }
}

/// A misplaced `--dry-run` must not start the agent, least of all as its instruction.
fn check_order(flags: &[String], instruction: &str) -> Result<(), Error> {
    let mut names = flags.iter().map(String::as_str).chain([instruction]).filter_map(|word| word.split('=').next());
    if let Some(own) = names.find(|name| OWN_FLAGS.contains(name)) {
        return Err(Error::usage(
            format!("{own} is an option of pct's"),
            "put it before Codex's flags and the instruction",
        ));
    }
    match flags.first() {
        Some(first) if !first.starts_with('-') && first != "resume" => {
            Err(Error::usage("the instruction is more than one argument", "put it in quotes, after all flags"))
        }
        _ => Ok(()),
    }
}
