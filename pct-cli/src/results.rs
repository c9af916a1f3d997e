//! Waiting for a command, printing its result, and turning that into an exit status.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::Result;
use pct_pty::{Attach, Client, Console, Error, Event, Follow, Parting, State, Summary, Wait};

use crate::context::Context;
use crate::exit::Exit;
use crate::print;

const JSON_MAX_OUTPUT: usize = 30_000;

// The options of the verbs that print output.
#[derive(clap::Args)]
pub struct OutputFlags {
    /// Keep at most N characters: the head, the error lines and the tail [default: all; with --json 30000; 0: all]
    #[arg(long, value_name = "N")]
    max_output: Option<usize>,
    /// Do not mask secrets
    #[arg(long)]
    pub no_redact: bool,
}

impl OutputFlags {
    pub fn max_output(&self) -> usize {
        self.max_output.unwrap_or(JSON_MAX_OUTPUT)
    }

    /// Prints the result: as JSON, as an excerpt, or else as it comes.
    pub fn deliver(&self, follow: Follow, context: &Context<'_>) -> Result<Summary> {
        let summary = if context.common.json {
            let outcome = follow.outcome()?;
            print::json(&outcome)?;
            return Ok(outcome.summary);
        } else if self.max_output.is_some_and(|limit| limit > 0) {
            let outcome = follow.outcome()?;
            print::text(&outcome.output)?;
            outcome.summary
        } else {
            stream(follow)?
        };
        point_out_losses(&summary, context);
        Ok(summary)
    }
}

/// Says on standard error what JSON has in `outputMissing`, `note` and `notes`.
pub fn point_out_losses(summary: &Summary, context: &Context<'_>) {
    if summary.output_missing {
        let causes = "too old to keep, a full disk, or a damaged file";
        print::note(context.common.aim(&format!("some output is missing ({causes}); `pct screen` shows the newest")));
    }
    if summary.state == State::Lost {
        print::note(format!("command {} is lost: {}", summary.id, summary.note.as_deref().unwrap_or_default()));
    }
    summary.notes.iter().for_each(print::note);
}

fn stream(follow: Follow) -> Result<Summary> {
    let mut summary = follow.summary();
    for event in follow {
        match event? {
            Event::Output(text) => print::text(&text)?,
            Event::Finished(last) => summary = *last,
            _ => {}
        }
    }
    Ok(summary)
}

// The options of the verbs that wait for a command.
#[derive(clap::Args)]
pub struct WaitFlags {
    /// Return after this many seconds, with status 124; the command is never killed
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    timeout: Option<Duration>,
    /// Return once the output matches this regular expression
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    until: Option<String>,
    /// Go on waiting when the command asks for input
    #[arg(long)]
    ignore_questions: bool,
    #[command(flatten)]
    pub output: OutputFlags,
}

/// Why the caller waits, which decides what an unfinished command means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Result,
    Input,
}

impl WaitFlags {
    pub fn wait(&self) -> Wait {
        let wait =
            Wait::new().timeout(self.timeout).max_output(self.output.max_output()).redact(!self.output.no_redact);
        self.until.iter().fold(wait.questions(!self.ignore_questions), Wait::until)
    }

    /// Prints the result of the wait that `begin` starts, and gives the exit status for it.
    pub fn conclude(
        &self,
        purpose: Purpose,
        context: &Context<'_>,
        begin: impl FnOnce(Wait) -> Result<Follow, Error>,
    ) -> Result<Exit> {
        let began = Instant::now();
        let summary = self.output.deliver(begin(self.wait())?, context)?;
        if !context.common.json {
            explain(&summary, context);
        }
        Ok(self.exit(&summary, purpose, began))
    }

    /// As [`conclude`](Self::conclude), but a person at a terminal sees colours, and types to the command.
    pub fn attend(
        &self,
        client: &Client,
        context: &Context<'_>,
        begin: impl FnOnce(Wait) -> Result<Follow, Error>,
    ) -> Result<Exit> {
        let is_plain = !context.common.json && self.output.max_output.is_none_or(|limit| limit == 0);
        let is_dumb = || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        if !is_plain || !io::stdout().is_terminal() || !Console::has_keyboard() || is_dumb() {
            return self.conclude(Purpose::Result, context, begin);
        }
        let (began, options) = (Instant::now(), Attach::new().prefix(context.config().unwrap_or_default().detach_key));
        match client.attend(&options, || begin(self.wait().questions(false)))? {
            Parting::Finished(summary) => {
                point_out_losses(&summary, context);
                explain(&summary, context);
                Ok(self.exit(&summary, Purpose::Result, began))
            }
            Parting::Signalled(status) => Ok(Exit(status)),
            _ => {
                print::text("\n")?;
                print::note(context.common.aim("the command goes on; `pct wait` comes back to it"));
                Ok(Exit::TIMED_OUT)
            }
        }
    }

    fn exit(&self, summary: &Summary, purpose: Purpose, began: Instant) -> Exit {
        let has_timed_out = self.timeout.is_some_and(|timeout| began.elapsed() >= timeout);
        match (summary.state, summary.exit_code) {
            _ if summary.matched => Exit::SUCCESS,
            (_, Some(0)) if self.until.is_some() => Exit::FAILURE,
            (_, Some(code)) => Exit(code),
            (State::WaitingInput, _) if purpose == Purpose::Result => Exit::WAITING_INPUT,
            (State::Running, _) if has_timed_out => Exit::TIMED_OUT,
            (State::WaitingInput | State::Running, _) => Exit::SUCCESS,
            _ => Exit::REFUSED,
        }
    }
}

/// Says on standard error what JSON would have said in its keys.
fn explain(summary: &Summary, context: &Context<'_>) {
    let id = summary.id;
    let (fact, next) = match summary.state {
        State::WaitingInput => ("waits for input", "answer with `pct type TEXT` or `pct key KEY`, or see `pct screen`"),
        State::Running if !summary.matched => ("is still running", "`pct wait` waits for it, and `pct stop` ends it"),
        State::Done if summary.shell_restarted => {
            ("is over, and the shell was restarted", "only its directory and exported variables were kept")
        }
        _ => return,
    };
    print::note(format!("command {id} {fact}; {}", context.common.aim(next)));
}

pub fn seconds(text: &str) -> Result<Duration, Error> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| Error::usage(format!("{text:?} is not a number of seconds"), "write one such as 30 or 0.5"))
}
