//! `pct approve`.

use std::io::{self, IsTerminal};

use anyhow::Result;
use pct_pty::gate::{Answer, Question};
use pct_pty::{Error, ErrorCode, guarding};

use super::Context;
use crate::exit::Exit;
use crate::render::{print, text};

#[derive(clap::Args)]
#[command(after_help = "Shows each pending request and asks about it. It needs a terminal of your own, outside any \
pct session.\n\nExamples:\n  pct approve\n  pct approve --list")]
pub struct Args {
    /// Only show what is pending
    #[arg(long)]
    list: bool,
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let is_asking = !self.list && !context.flags.json;
        check_person(context, is_asking)?;
        let gate = context.gate(None);
        let requests = gate.pending_requests()?;
        if context.flags.json {
            print::json(&requests)?;
            return Ok(Exit::SUCCESS);
        }
        if requests.is_empty() {
            print::line("Nothing is waiting for approval.")?;
        }
        for (index, request) in requests.iter().enumerate() {
            let age = text::duration(request.age().as_secs().max(1) * 1000);
            print::line(format!("[{} of {}, {age} ago] {}\n", index + 1, requests.len(), request.question))?;
            if is_asking && let Some(answer) = ask(&request.question)? {
                gate.settle(request, answer)?;
                print::line(format!("{}\n", confirmation(answer)))?;
            }
        }
        Ok(Exit::SUCCESS)
    }
}

/// A model can type into every pct session, so an answer from inside one may not be a person's.
fn check_person(context: &Context, is_asking: bool) -> Result<(), Error> {
    let refuse = |message| Error::new(ErrorCode::Denied, message, "open a terminal of your own, and run this there");
    if guarding::is_under_pct(&context.sessions)? {
        return Err(refuse("approvals cannot be given from inside a pct session"));
    }
    if is_asking && !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
        return Err(refuse("approvals need a person at a terminal"));
    }
    Ok(())
}

/// With no answer, the request is left for later.
fn ask(question: &Question) -> io::Result<Option<Answer>> {
    let always = if question.offers_always() { " a = always," } else { "" };
    loop {
        print::text(&format!("y = once,{always} n = no, Enter = later: "))?;
        let mut line = String::new();
        io::stdin().read_line(&mut line)?;
        match line.trim().to_lowercase().as_str() {
            "" => return Ok(None),
            "y" | "yes" => return Ok(Some(Answer::Yes)),
            "a" | "always" if question.offers_always() => return Ok(Some(Answer::Always)),
            "n" | "no" => return Ok(Some(Answer::No)),
            _ => {}
        }
    }
}

fn confirmation(answer: Answer) -> &'static str {
    match answer {
        Answer::Yes => "Permitted once, if it is tried again within ten minutes.",
        Answer::Always => "Added to approved_commands. It can be tried again.",
        _ => "Refused.",
    }
}
