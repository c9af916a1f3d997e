//! `pct man`: one page for all verbs, from the definitions that make `--help`.

use anyhow::Result;
use clap::{Arg, Command, CommandFactory};

use crate::cli::Cli;
use crate::exit::Exit;
use crate::{help, print};

const STATUSES: [(&str, &str); 5] = [
    ("the command's own", "It has ended."),
    ("0", "The verb succeeded, or --until matched."),
    ("123", "The command waits for input, and the caller has no terminal to answer from."),
    ("124", "The command is still running."),
    ("125", "pct refused or failed, and says why."),
];
const VARIABLES: [(&str, &str); 3] = [
    ("PCT_HOME", "The folder for the config, logs and sockets, in place of the platform's own."),
    ("PCT_SESSION", "Set inside a session, to its name."),
    ("PCT_REMOTE_PROGRAM", "What --host runs on the other machine, if pct is not in its PATH."),
];

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct man | man -l -\n  pct man > ~/.local/share/man/man1/pct.1")]
pub struct Args {}

impl Args {
    pub fn execute(self) -> Result<Exit> {
        let mut pct = Cli::command();
        pct.build();
        let mut page = format!(".TH PCT 1 \"\" \"pct {}\"\n.nh\n.ad l\n.SH NAME\n", env!("CARGO_PKG_VERSION"));
        page += &format!("pct \\- {}\n.SH SYNOPSIS\n{}\n.SH OPTIONS\n", about(&pct), synopsis(&pct));
        page.extend(pct.get_arguments().map(argument));
        page += &notes(help::EXAMPLES);
        for (heading, verbs) in help::groups(&pct) {
            page += &format!(".SH \"{}\"\n", heading.to_uppercase());
            page.extend(verbs.into_iter().map(verb));
        }
        for (heading, items) in [("EXIT STATUS", &STATUSES[..]), ("ENVIRONMENT", &VARIABLES)] {
            page += &format!(".SH \"{heading}\"\n");
            page.extend(items.iter().map(|(term, meaning)| item(term, meaning)));
        }
        print::text(&page)?;
        Ok(Exit::SUCCESS)
    }
}

fn verb(verb: &Command) -> String {
    let mut text = format!(".SS {}\n{}\n.PP\n{}.\n", verb.get_name(), synopsis(verb), about(verb));
    let is_own = |it: &&Arg| !it.is_global_set() && !it.is_hide_set() && it.get_id() != "help";
    text.extend(verb.get_arguments().filter(is_own).map(argument));
    text + &notes(&verb.get_after_help().map(ToString::to_string).unwrap_or_default())
}

fn about(command: &Command) -> String {
    escape(&command.get_about().map(ToString::to_string).unwrap_or_default())
}

fn synopsis(command: &Command) -> String {
    format!("\\fB{}\\fR", escape(command.clone().render_usage().to_string().trim_start_matches("Usage: ")))
}

fn argument(argument: &Arg) -> String {
    let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let mut meaning = argument.get_help().map(ToString::to_string).unwrap_or_default();
    let values: Vec<String> = argument.get_possible_values().iter().map(|value| value.get_name().into()).collect();
    if !values.is_empty() {
        meaning += &format!(" ({})", values.join(", "));
    }
    item(&format!("{short}{argument}"), &meaning)
}

fn item(term: &str, meaning: &str) -> String {
    format!(".TP\n\\fB{}\\fR\n{}\n", escape(term), escape(meaning))
}

/// Paragraphs, in which indented lines are shown as they are.
fn notes(text: &str) -> String {
    let line = |line: &str| match line {
        "" => ".PP\n".into(),
        _ if line.starts_with(' ') => format!(".nf\n{}\n.fi\n", escape(line)),
        _ => format!("{}\n", escape(line)),
    };
    format!(".PP\n{}", text.lines().map(line).collect::<String>())
}

/// Keeps roff from obeying the text or curling its quotes, so that an example can be pasted.
fn escape(text: &str) -> String {
    let character = |character: char| match character {
        '\\' => "\\e".into(),
        '-' => "\\-".into(),
        '\'' => "\\(aq".into(),
        '`' => "\\(ga".into(),
        '~' => "\\(ti".into(),
        '\n' => "\n\\&".into(),
        _ if character.is_ascii() => character.to_string(),
        _ => format!("\\[u{:04X}]", u32::from(character)),
    };
    format!("\\&{}", text.chars().map(character).collect::<String>())
}
