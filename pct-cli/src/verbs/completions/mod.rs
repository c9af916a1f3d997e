//! `pct completions`. Each shell's script asks pct itself, so it knows today's verbs and sessions.

use std::collections::BTreeSet;

use anyhow::Result;
use clap::{Arg, Command, CommandFactory};

use super::Context;
use super::call::Cli;
use crate::exit::Exit;
use crate::render::print;

#[derive(Clone, Copy, clap::ValueEnum)]
enum CompletionShell {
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
    shell: CompletionShell,
    /// The words after `pct`, of which the last is to be completed
    #[arg(last = true, hide = true)]
    words: Vec<String>,
}

impl CompletionShell {
    fn script(self) -> &'static str {
        match self {
            Self::Bash => include_str!("pct.bash"),
            Self::Zsh => include_str!("pct.zsh"),
            Self::Fish => include_str!("pct.fish"),
        }
    }
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let Some((prefix, earlier_words)) = self.words.split_last() else {
            print::text(self.shell.script())?;
            return Ok(Exit::SUCCESS);
        };
        let mut pct = Cli::command();
        pct.build();
        for word in CompletionPoint::after(&pct, earlier_words).candidates(prefix, context) {
            if word.starts_with(prefix) && !word.contains(char::is_control) {
                print::line(word)?;
            }
        }
        Ok(Exit::SUCCESS)
    }
}

/// Where in a call the word to complete stands.
struct CompletionPoint<'a> {
    /// The verb, or pct itself while there is none.
    command: &'a Command,
    /// The option that still lacks its value.
    open_option: Option<&'a Arg>,
    has_operand: bool,
}

impl<'a> CompletionPoint<'a> {
    fn after(pct: &'a Command, words: &[String]) -> Self {
        let mut point = Self { command: pct, open_option: None, has_operand: false };
        // bash makes a word of the sign in `--session=`.
        for word in words.iter().filter(|word| *word != "=") {
            if point.open_option.is_some() {
                point.open_option = None;
            } else if word.starts_with('-') {
                point.open_option = point.option(word).filter(|option| option.get_action().takes_values());
            } else if let Some(verb) = point.command.find_subcommand(word) {
                point.command = verb;
            } else {
                point.has_operand = true;
            }
        }
        point
    }

    /// What may come here. Where there is nothing, the shells offer files.
    fn candidates(&self, prefix: &str, context: &Context) -> BTreeSet<String> {
        if let Some(option) = self.open_option {
            return values(option, context);
        }
        let is_in_shell_command = self.has_operand && self.command.get_positionals().any(Arg::is_trailing_var_arg_set);
        if is_in_shell_command {
            return BTreeSet::new();
        }
        if let Some((flag, _)) = prefix.split_once('=')
            && let Some(option) = self.option(flag)
        {
            return values(option, context).iter().map(|value| format!("{flag}={value}")).collect();
        }
        if prefix.starts_with('-') {
            let options = self.command.get_arguments().filter(|option| !option.is_hide_set());
            return options.filter_map(Arg::get_long).map(|long| format!("--{long}")).collect();
        }
        let verbs = self.command.get_subcommands().filter(|verb| !verb.is_hide_set());
        let mut words: BTreeSet<String> = verbs.map(|verb| verb.get_name().into()).collect();
        if !self.has_operand
            && let Some(operand) = self.command.get_positionals().next()
        {
            words.extend(values(operand, context));
        }
        words
    }

    fn option(&self, word: &str) -> Option<&'a Arg> {
        self.command.get_arguments().find(|option| {
            option.get_long().is_some_and(|long| word == format!("--{long}"))
                || option.get_short().is_some_and(|short| word == format!("-{short}"))
        })
    }
}

fn values(argument: &Arg, context: &Context) -> BTreeSet<String> {
    let sessions = match argument.get_id().as_str() {
        // An ended session still has its logs.
        "session" => context.sessions.all(),
        "live_name" => context.sessions.list(),
        _ => return argument.get_possible_values().iter().map(|value| value.get_name().into()).collect(),
    };
    // An error would garble the line that the person is typing, and the verb itself reports it afterwards.
    sessions.unwrap_or_default().iter().map(|client| client.name().to_string()).collect()
}
