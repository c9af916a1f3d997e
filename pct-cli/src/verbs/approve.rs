//! `pct approve`.

use std::io::{self, IsTerminal};

use anyhow::Result;
use pct_pty::config::Edit;
use pct_pty::{Error, ErrorCode, guarding};
use serde_json::json;

use crate::context::Context;
use crate::exit::Exit;
use crate::guard::audit::{Approver, Audit};
use crate::guard::mask::Mask;
use crate::guard::pending::{Pending, Request};
use crate::guard::question::{Answer, Question};
use crate::print;

#[derive(clap::Args)]
#[command(after_help = "Shows each pending request and asks about it. It needs a terminal of your own, outside any \
pct session.\n\nExamples:\n  pct approve\n  pct approve --list")]
pub struct Args {
    /// Only show what is pending
    #[arg(long)]
    list: bool,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let is_asking = !(self.list || context.common.json);
        check_person(context, is_asking)?;
        let pending = Pending::new(context.sessions.places().clone());
        let requests = pending.waiting()?;
        if context.common.json {
            print::json(&requests)?;
            return Ok(Exit::SUCCESS);
        } else if requests.is_empty() {
            print::line("Nothing is waiting for approval.")?;
        }
        for (index, request) in requests.iter().enumerate() {
            let age = print::duration((jiff::Timestamp::now().as_second() - request.at).max(1).unsigned_abs() * 1000);
            print::line(format!("[{} of {}, {age} ago] {}\n", index + 1, requests.len(), request.question.shown()))?;
            if is_asking && let Some(answer) = ask(&request.question)? {
                print::line(format!("{}\n", settle(context, &pending, request, answer)?))?;
            }
        }
        Ok(Exit::SUCCESS)
    }
}

/// A model can reach every pct session's keyboard, so those are not a person's own.
fn check_person(context: &Context<'_>, is_asking: bool) -> Result<(), Error> {
    let message = if guarding::is_under_pct(&context.sessions)? {
        "approvals cannot be given from inside a pct session"
    } else if is_asking && !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
        "approvals need a person at a terminal"
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorCode::Denied, message, "open a terminal of your own, and run this there"))
}

/// None leaves the request for later.
fn ask(question: &Question) -> io::Result<Option<Answer>> {
    let can_last = matches!(question, Question::Run { .. });
    loop {
        let always = if can_last { " a = always," } else { "" };
        print::text(&format!("y = once,{always} n = no, Enter = later: "))?;
        let mut line = String::new();
        io::stdin().read_line(&mut line)?;
        match line.trim().to_lowercase().as_str() {
            "" => return Ok(None),
            "y" | "yes" => return Ok(Some(Answer::Yes)),
            "a" | "always" if can_last => return Ok(Some(Answer::ForGood)),
            "n" | "no" => return Ok(Some(Answer::No)),
            _ => {}
        }
    }
}

fn settle(context: &Context<'_>, pending: &Pending, request: &Request, answer: Answer) -> Result<&'static str, Error> {
    if let (Question::Run { command, .. }, Answer::ForGood) = (&request.question, answer) {
        context.config_file().named(&request.config).edit(Edit::Approve(command))?;
    }
    pending.settle(request, answer == Answer::Yes)?;
    let subject = match &request.question {
        Question::Run { command, directory } => json!({ "command": command, "directory": directory }),
        Question::Loosen { mode, persist } => json!({ "mode": mode, "persist": persist }),
    };
    let (event, approver, told) = match answer {
        Answer::No => ("declined", None, "Refused."),
        Answer::Yes => {
            ("approved", Some(Approver::Terminal), "Permitted once, if it is tried again within ten minutes.")
        }
        Answer::ForGood => ("approved", Some(Approver::Terminal), "Added to approved_commands. It can be tried again."),
    };
    let decision = json!({ "approvedBy": approver, "forGood": answer == Answer::ForGood });
    Audit::new(context.sessions.places().clone(), Mask::of_this_process()).record(event, [subject, decision]);
    Ok(told)
}
