//! The tools that run something: judging it, finding it a free shell, and starting it there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pct_pty::permissions::{Basis, Decision, Syntax, shell_of};
use pct_pty::{Client, Error, ErrorCode, Follow, Run, SessionName, Status, Summary, Wait};
use serde::Deserialize;
use serde_json::{Value, json};

use super::input::Keyboard;
use super::{Call, Halt, NoArguments, Reply, optional, parse};
use crate::guard::audit::{self, Approver, Audit};
use crate::guard::question::Question;
use crate::guard::{Rules, directory_error};
use crate::mcp::reply;
use crate::mcp::shells::Shell;

/// A command that has only just started gets this long to end, since a fork would take about as long.
const GRACE: Duration = Duration::from_millis(50);
/// How often other callers may get to a session first.
const ATTEMPTS: usize = 64;
const ELSEWHERE: &str = "get_permission_status lists the allowed directories, and change_directory goes to one";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Execute {
    command: String,
    #[serde(default, deserialize_with = "optional")]
    working_directory: Option<PathBuf>,
    #[serde(default, deserialize_with = "optional")]
    session: Option<SessionName>,
    timeout: Option<f64>,
    #[serde(default, deserialize_with = "optional")]
    until: Option<String>,
}

pub fn execute_command(call: &Call, arguments: &Value) -> Reply {
    let request: Execute = parse(arguments)?;
    if request.command.trim().is_empty() {
        return Err(Error::usage("the command is empty", "give the shell text to run").into());
    }
    pct_core::limits::check_command(&request.command)?;
    let (rules, wait) = (call.rules()?, call.wait(request.timeout, request.until.as_deref())?);
    let mut judge =
        Judge { call, rules: &rules, request: &request, approved: None, subject: Value::Null, notes: vec![] };
    let Started { client, follow, note } =
        start(call, &rules, request.session.as_ref(), &wait, |shell| judge.admit(&shell.status))?;
    let summary = follow.summary();
    let approver = judge.approved.map(|(_, approver)| approver);
    // The session knows secrets that this process does not, so its text of the command is the one to log.
    let started = json!({ "command": summary.command, "session": summary.session, "id": summary.id });
    call.audit("run", [judge.subject, started, json!({ "approvedBy": approver })]);
    let outcome = call.finish(&client, follow);
    match &outcome {
        Ok(outcome) if outcome.exit_code.is_some() => record_exit(&call.guard.audit, outcome),
        _ => record_exit_later(call.guard.audit.clone(), client, summary),
    }
    judge.notes.extend(note);
    Ok(reply::outcome(outcome?, &judge.notes, &call.guard.mask))
}

/// Judges one call's command, again each time that it is offered another shell.
struct Judge<'a> {
    call: &'a Call,
    rules: &'a Rules,
    request: &'a Execute,
    approved: Option<(Question, Approver)>,
    /// The last verdict, for the audit log.
    subject: Value,
    notes: Vec<String>,
}

impl Judge<'_> {
    fn admit(&mut self, status: &Status) -> Result<Run, Halt> {
        let (Execute { command, working_directory, .. }, policy) = (self.request, &self.rules.policy);
        let cwd = Path::new(&status.cwd);
        let wanted = working_directory.as_deref().unwrap_or(cwd);
        let real = policy.check_directory(wanted, cwd).map_err(|refused| {
            let subject = json!({ "command": command, "decision": Decision::Deny, "reason": refused.to_string() });
            self.call.audit("refused", [subject]);
            directory_error(&refused, ELSEWHERE)
        })?;
        // A shell that came in through a link goes back through it on `cd ..`.
        let verdict = policy.judge(command, if working_directory.is_some() { &real } else { cwd });
        self.subject = audit::judged(command, &real, &verdict);
        match verdict.decision {
            Decision::Allow => {}
            Decision::Ask => self.get_approval(Question::run(command, real.clone())?)?,
            Decision::Deny => {
                self.call.audit("refused", [self.subject.take()]);
                let hint = match verdict.basis {
                    Basis::Blocked => "if it is needed, ask the user to run it themselves",
                    _ => "use a command from get_permission_status, or ask for mode ask with set_permission_mode",
                };
                let message = format!("Command not allowed: {}", verdict.reason);
                return Err(Error::new(ErrorCode::Denied, message, hint).into());
            }
        }
        let run = Run::new(command).phase(Keyboard::of(&verdict).label());
        Ok(if working_directory.is_some() { run.cwd(real) } else { run })
    }

    fn get_approval(&mut self, question: Question) -> Result<(), Halt> {
        if self.approved.as_ref().is_some_and(|(approved, _)| *approved == question) {
            return Ok(());
        }
        let (approver, answer) = self.call.approval(&question, &self.subject)?;
        if matches!(approver, Approver::Elicitation) {
            self.call.connection.grants.lock().commands.insert(self.request.command.clone());
        }
        self.notes.extend(self.call.guard.remember(&question, answer));
        self.approved = Some((question, approver));
        Ok(())
    }
}

struct Started {
    client: Client,
    follow: Follow,
    /// Says that the session is a new fork.
    note: Option<String>,
}

/// Starts what `admit` gives, in the named session or else in a free default one.
///
/// The session takes it only if nothing has run there since `admit` looked, so a verdict is never for another directory.
fn start(
    call: &Call,
    rules: &Rules,
    name: Option<&SessionName>,
    wait: &Wait,
    mut admit: impl FnMut(&Shell) -> Result<Run, Halt>,
) -> Result<Started, Halt> {
    let _choosing = name.is_none().then(|| call.connection.choosing.lock());
    let (mut note, mut refused_after) = (None, None);
    for _ in 0..ATTEMPTS {
        let shell = call.start(name, &rules.config)?;
        check_syntax(&shell.status, rules)?;
        let run = admit(&shell)?;
        let latest = shell.status.latest.as_ref().map(|latest| latest.id);
        let here = Some((shell.status.session.clone(), latest));
        // Refused twice with nothing running: a person is typing, or others wait for their turn.
        let is_taken = shell.status.running().is_some() || refused_after == here;
        if has_just_ended(&shell) {
            continue;
        } else if is_taken && name.is_none() {
            let fork = call.fork(&shell, &rules.config)?;
            *call.connection.default.lock() = Some(fork);
            let sequel = if call.connection.is_one_request {
                "; name it as session to go on there"
            } else {
                ", which is now the default"
            };
            note = Some(format!("{} is busy, so this ran in a copy of it{sequel}", shell.client.name()));
            continue;
        }
        match shell.client.stream(run.only_after(latest), wait) {
            Err(error) if error.code == ErrorCode::Busy && !is_taken => refused_after = here,
            follow => {
                call.connection.used.lock().insert(shell.status.session);
                return Ok(Started { client: shell.client, follow: follow?, note });
            }
        }
    }
    Err(Error::new(ErrorCode::Busy, "other callers keep taking the session", "name a session of your own").into())
}

fn has_just_ended(shell: &Shell) -> bool {
    let Some(running) = shell.status.running() else { return false };
    let Some(left) = GRACE.checked_sub(Duration::from_millis(running.duration_ms)) else { return false };
    let wait = Wait::new().timeout(left).max_output(1);
    shell.client.wait(running.id, &wait).is_ok_and(|outcome| outcome.exit_code.is_some())
}

/// A verdict holds only for the syntax that it was read in.
fn check_syntax(status: &Status, rules: &Rules) -> Result<(), Error> {
    let configured = shell_of(&rules.config);
    if Syntax::of(&status.shell) == Syntax::of(configured) {
        return Ok(());
    }
    let message = format!("{} runs {}, and the config's shell is {configured}", status.session, status.shell);
    Err(Error::new(ErrorCode::Config, message, "end it with stop_command and close, or name another session"))
}

fn record_exit(audit: &Audit, summary: &Summary) {
    let Summary { session, id, state, exit_code, duration_ms, .. } = summary;
    let entry =
        json!({ "session": session, "id": id, "state": state, "exitCode": exit_code, "durationMs": duration_ms });
    audit.record("exit", [entry]);
}

/// A session runs one command at a time, so there are no more of these threads than sessions.
fn record_exit_later(audit: Audit, client: Client, summary: Summary) {
    let wait = Wait::new().since(summary.cursor).questions(false).redact(false).max_output(1);
    let watch = move || client.wait(summary.id, &wait).map(|outcome| record_exit(&audit, &outcome));
    if let Err(cause) = std::thread::Builder::new().spawn(watch) {
        crate::print::note(format!("the audit log will miss an exit code: {cause}"));
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ChangeDirectory {
    path: PathBuf,
}

pub fn change_directory(call: &Call, arguments: &Value) -> Reply {
    let (ChangeDirectory { path }, rules) = (parse(arguments)?, call.rules()?);
    if path.as_os_str().is_empty() {
        return Err(Error::usage("the path is empty", "name a directory").into());
    }
    // A stateless client would not come back to a fork, so for it only the default session itself will do.
    let name = call.connection.is_one_request.then(|| call.start(None, &rules.config)).transpose()?;
    let name = name.as_ref().map(|shell| shell.client.name());
    let Started { client, follow, note } = start(call, &rules, name, &call.wait(None, None)?, |shell| {
        let dir = rules.policy.check_directory(&path, Path::new(&shell.status.cwd)).map_err(|refused| {
            call.audit("refused", [json!({ "directory": path, "reason": refused.to_string() })]);
            directory_error(&refused, "get_permission_status lists the allowed directories")
        })?;
        let verb = match Syntax::of(&shell.status.shell) {
            Syntax::PowerShell => "Set-Location -LiteralPath",
            Syntax::Cmd => "cd /d",
            _ => "cd",
        };
        Ok(Run::new(format!("{verb} {}", shell.client.dialect()?.quote(&dir.to_string_lossy()))))
    })?;
    let outcome = call.finish(&client, follow)?;
    if outcome.exit_code != Some(0) {
        return Ok(reply::outcome(outcome, note.as_slice(), &call.guard.mask));
    }
    call.audit("directory", [json!({ "directory": outcome.cwd, "session": outcome.session })]);
    let aside = note.as_ref().map(|note| format!("\n[{note}]")).unwrap_or_default();
    let text = format!("Changed directory to: {}{aside}", outcome.cwd);
    Ok(reply::success(text, json!({ "session": outcome.session, "cwd": outcome.cwd, "notes": note.as_slice() })))
}

pub fn get_current_directory(call: &Call, arguments: &Value) -> Reply {
    let (NoArguments {}, config) = (parse(arguments)?, call.guard.config()?);
    let Status { session, cwd, .. } = call.start(None, &config)?.status;
    Ok(reply::success(&cwd, json!({ "session": session, "cwd": cwd })))
}
