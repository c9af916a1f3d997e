//! The command line: the options that all verbs share, and how a refusal is reported.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use pct_pty::{Error, ErrorCode};
use serde_json::json;

use crate::context::Context;
use crate::exit::Exit;
use crate::verbs::Verb;
use crate::{help, host, print};

/// The persistent code terminal: a shell for each project that outlives its callers
#[derive(Parser)]
#[command(name = "pct", version, subcommand_value_name = "VERB")]
pub struct Cli {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every verb")]
pub struct Common {
    /// The session with this name, in place of the project's
    #[arg(short, long, global = true, value_name = "NAME", value_parser = parse::<pct_pty::SessionName>)]
    pub session: Option<pct_pty::SessionName>,
    /// The session of this project, by directory or name
    #[arg(long, global = true, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// Do it on this machine, through your own ssh
    #[arg(long, global = true, value_name = "DEST", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub host: Option<String>,
    /// Print one JSON value, for a refusal too
    #[arg(long, global = true)]
    pub json: bool,
}

/// Parses a value whose error carries its own hint, without clap's wording around it.
pub fn parse<T: std::str::FromStr<Err = Error>>(text: &str) -> Result<T, Error> {
    text.parse()
}

pub fn run() -> Exit {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    host::serve_if_asked(&arguments, call).unwrap_or_else(|| call(&arguments))
}

fn call(arguments: &[OsString]) -> Exit {
    // The grouped help is only put together when help may be due.
    let with_help = |error| help::grouped(Cli::command()).try_get_matches_from(arguments).err().unwrap_or(error);
    match Cli::try_parse_from(arguments).map_err(with_help) {
        Ok(Cli { verb, common }) => {
            let done = match common.host.as_deref().filter(|_| !host::is_far_end()) {
                Some(destination) => host::run(destination, &verb, arguments),
                None => Context::new(&common).map_err(Into::into).and_then(|context| verb.execute(&context)),
            };
            done.unwrap_or_else(|failure| report(&failure, &common))
        }
        Err(error) if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) => {
            let _ = error.print();
            Exit::SUCCESS
        }
        Err(error) if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            let _ = error.print();
            Exit::REFUSED
        }
        Err(error) => refuse(&usage_error(&error, arguments), arguments.iter().any(|word| word == "--json")),
    }
}

fn report(failure: &anyhow::Error, common: &Common) -> Exit {
    if failure.downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return Exit::BROKEN_PIPE;
    }
    let mut error = failure.downcast_ref::<Error>().cloned().unwrap_or_else(|| {
        Error::new(ErrorCode::Other, format!("{failure:#}"), "fix that and try again; `pct doctor` checks the set-up")
    });
    error.hint = common.aim(&error.hint);
    error.remedy = None;
    refuse(&error, common.json)
}

fn refuse(error: &Error, json: bool) -> Exit {
    if json {
        let _ = print::json(&json!({ "error": error }));
    } else {
        print::note(error);
    }
    Exit::REFUSED
}

/// clap's paragraphs as one line.
fn usage_error(error: &clap::Error, arguments: &[OsString]) -> Error {
    if let Some(own) = std::error::Error::source(error).and_then(|source| source.downcast_ref::<Error>()) {
        return own.clone();
    }
    let text = error.render().to_string();
    let cause =
        text.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more information"));
    let message = cause.flat_map(str::split_whitespace).skip(1).collect::<Vec<_>>().join(" ");
    let verb =
        arguments.iter().filter_map(|word| word.to_str()).find(|word| <Verb as clap::Subcommand>::has_subcommand(word));
    Error::usage(message, format!("see `pct {}--help`", verb.map(|verb| format!("{verb} ")).unwrap_or_default()))
}

impl Common {
    /// Makes the calls that a hint suggests reach the session that the caller chose.
    pub fn aim(&self, hint: &str) -> String {
        let mut words: Vec<String> = self.host.iter().flat_map(|host| ["--host".into(), host.clone()]).collect();
        match (&self.session, &self.project) {
            (Some(name), _) => words.extend(["-s".into(), name.to_string()]),
            (None, Some(project)) => words.extend(["--project".into(), project.to_string_lossy().into_owned()]),
            (None, None) if words.is_empty() => return hint.to_owned(),
            (None, None) => {}
        }
        hint.replace("`pct ", &format!("`pct {} ", pct_pty::Dialect::Bash.join(&words)))
    }
}
