//! `pct completions`. Each shell's script asks pct itself, so it knows today's verbs and sessions.

use std::collections::BTreeSet;

use anyhow::Result;
use clap::{Arg, Command, CommandFactory};

use crate::cli::Cli;
use crate::context::Context;
use crate::exit::Exit;
use crate::print;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  pct completions bash > ~/.local/share/bash-completion/completions/pct
  pct completions zsh > ~/.zfunc/_pct
  pct completions fish > ~/.config/fish/completions/pct.fish")]
pub struct Args {
    /// The shell whose script to print
    shell: Shell,
    /// The words after `pct`, of which the last is to be completed
    #[arg(last = true, hide = true)]
    words: Vec<String>,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let Some((start, before)) = self.words.split_last() else {
            print::text(match self.shell {
                Shell::Bash => include_str!("pct.bash"),
                Shell::Zsh => include_str!("pct.zsh"),
                Shell::Fish => include_str!("pct.fish"),
            })?;
            return Ok(Exit::SUCCESS);
        };
        let mut command = Cli::command();
        command.build();
        let mut found = candidates(&command, before, start, context);
        found.retain(|word| word.starts_with(start) && !word.contains(char::is_control));
        found.iter().try_for_each(print::line)?;
        Ok(Exit::SUCCESS)
    }
}

/// What may follow `before`. Where nothing is known, the shells offer files.
fn candidates(mut command: &Command, before: &[String], start: &str, context: &Context<'_>) -> BTreeSet<String> {
    let (mut open_option, mut has_operand) = (None, false);
    // bash makes a word of the sign in `--session=`.
    for word in before.iter().filter(|word| *word != "=") {
        if open_option.take().is_some() {
            continue;
        } else if word.starts_with('-') {
            open_option = option(command, word).filter(|option| option.get_action().takes_values());
        } else if let Some(verb) = command.find_subcommand(word) {
            command = verb;
        } else {
            has_operand = true;
        }
    }
    let operand = command.get_positionals().next().filter(|_| !has_operand);
    if let Some(option) = open_option {
        values(option, context)
    } else if has_operand && command.get_positionals().any(Arg::is_trailing_var_arg_set) {
        BTreeSet::new()
    } else if let Some((flag, option)) =
        start.split_once('=').and_then(|(flag, _)| Some((flag, option(command, flag)?)))
    {
        values(option, context).iter().map(|value| format!("{flag}={value}")).collect()
    } else if start.starts_with('-') {
        let shown = command.get_arguments().filter(|option| !option.is_hide_set());
        shown.filter_map(Arg::get_long).map(|long| format!("--{long}")).collect()
    } else {
        let verbs = command.get_subcommands().filter(|verb| !verb.is_hide_set()).map(|verb| verb.get_name().into());
        verbs.chain(operand.into_iter().flat_map(|operand| values(operand, context))).collect()
    }
}

fn option<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|option| {
        option.get_long().is_some_and(|long| word == format!("--{long}"))
            || option.get_short().is_some_and(|short| word == format!("-{short}"))
    })
}

fn values(argument: &Arg, context: &Context<'_>) -> BTreeSet<String> {
    let sessions = match argument.get_id().as_str() {
        // An ended session still has its logs.
        "session" => context.sessions.all(),
        "live_name" => context.sessions.list(),
        _ => return argument.get_possible_values().iter().map(|value| value.get_name().into()).collect(),
    };
    sessions.unwrap_or_default().iter().map(|client| client.name().to_string()).collect()
}
