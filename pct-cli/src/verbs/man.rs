//! `pct man`: one page for all verbs, from the definitions that make `--help`.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::call::Cli;
use super::help;
use crate::exit::Exit;
use crate::render::print;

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

/// One of [`Man`]'s methods, each of which writes a section.
type Section = fn(&Man, &mut dyn Write) -> io::Result<()>;

impl Args {
    pub fn execute(self) -> Result<Exit> {
        print::text(&with_literal_characters(&page()?))?;
        Ok(Exit::SUCCESS)
    }
}

fn page() -> Result<String> {
    let mut pct = Cli::command();
    pct.build();
    // roff drops an empty argument, and the version would then be taken for the date.
    let man = manual_of(pct.clone()).title("PCT").date(" ");
    let mut page = render(&man, Man::render_title)?;
    // Without hyphenation and justification, a flag stays in one piece.
    page += &Roff::new().control("nh", []).control("ad", ["l"]).render();
    page += &render(&man, Man::render_name_section)?;
    page += &render(&man, Man::render_synopsis_section)?;
    page += &render(&man, Man::render_options_section)?;
    page += &paragraphs(help::EXAMPLES);
    for (heading, verbs) in help::groups(&pct) {
        page += &Roff::new().control("SH", [heading.to_uppercase().as_str()]).render();
        for verb in verbs {
            page += &subsection(verb)?;
        }
    }
    page += &glossary("EXIT STATUS", &STATUSES);
    page += &glossary("ENVIRONMENT", &VARIABLES);
    Ok(page)
}

/// clap_mangen would give each verb a page of its own. Here that page's sections become one subsection.
fn subsection(verb: &Command) -> Result<String> {
    let with_own_options = verb.clone().mut_args(|option| {
        let is_hidden = option.is_hide_set() || option.is_global_set() || option.get_id() == "help";
        option.hide(is_hidden)
    });
    let man = manual_of(with_own_options);
    let mut text = Roff::new().control("SS", [verb.get_name()]).render();
    for section in [Man::render_synopsis_section, Man::render_description_section, Man::render_options_section] {
        for line in render(&man, section)?.lines() {
            text += if line.starts_with(".SH") { ".PP" } else { line };
            text.push('\n');
        }
    }
    if let Some(examples) = verb.get_after_help() {
        text += &paragraphs(&examples.to_string());
    }
    Ok(text)
}

/// The synopsis is that of `--help`, because clap_mangen's own lists options without their values.
fn manual_of(mut command: Command) -> Man {
    let usage = command.render_usage().to_string();
    Man::new(command.override_usage(usage.trim_start_matches("Usage: ").to_owned()))
}

fn render(man: &Man, section: Section) -> Result<String> {
    let mut bytes = Vec::new();
    section(man, &mut bytes)?;
    Ok(String::from_utf8(bytes)?)
}

/// Text in which indented lines are examples, which are never wrapped.
fn paragraphs(text: &str) -> String {
    let mut roff = Roff::new();
    roff.control("PP", []);
    for line in text.lines() {
        if line.is_empty() {
            roff.control("PP", []);
        } else if line.starts_with(' ') {
            roff.control("nf", []).text([roman(line)]).control("fi", []);
        } else {
            roff.text([roman(line)]);
        }
    }
    roff.render()
}

fn glossary(heading: &str, entries: &[(&str, &str)]) -> String {
    let mut roff = Roff::new();
    roff.control("SH", [heading]);
    for &(term, meaning) in entries {
        roff.control("TP", []).text([bold(term)]).text([roman(meaning)]);
    }
    roff.render()
}

/// Names the characters that roff would replace with look-alikes or misread, so that an example can be pasted.
fn with_literal_characters(page: &str) -> String {
    let mut literal = String::with_capacity(page.len());
    for character in page.chars() {
        match character {
            '`' => literal += "\\(ga",
            '~' => literal += "\\(ti",
            _ if character.is_ascii() => literal.push(character),
            _ => literal += &format!("\\[u{:04X}]", u32::from(character)),
        }
    }
    literal
}
