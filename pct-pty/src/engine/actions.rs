//! Carries out what the command state machine decides.

use std::time::Instant;

use pct_core::Size;
use pct_core::command::{Action, CommandId, Ending, Event, Lifecycle, Origin, Submission, Verdict};
use pct_core::marks::{Mark, Piece};
use pct_core::output::printable;
use pct_core::screen::Screen;
use pct_core::shell::{Dialect, JobNotices, may_use_jobs, show_command};

use super::stalls::WAY_OUT;
use super::submit::Scope;
use super::{Life, State};
use crate::environment;
use crate::options::Role;
use crate::store::{self, Change};
use crate::sys::Pid;

/// A shell that writes more than this after a trigger is doing something else, which must be shown.
const MAX_ECHO: usize = 64 << 10;
/// The code that a shell gives a program that it cannot start.
const CANNOT_START: i32 = 127;
/// The code of a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// The pending command's way into the shell.
pub(super) struct Handover {
    /// The directory for this command only.
    pub cwd: Option<String>,
    pub scope: Scope,
    /// When the shell was last given what it needs to go on: the command, its trigger, or an answer.
    pub since: Instant,
    /// What the shell has written since the trigger, held back so that the command can be shown in its place.
    echo: Option<Vec<u8>>,
    /// Answers the queries in that echo, which some shells wait on.
    stand_in: Option<Screen>,
    /// Whether a query was answered at the prompt, where the answer may have landed on the command line.
    line_is_soiled: bool,
    notices: JobNotices,
    /// The system's newest process id when the command was triggered, if its text may start a job.
    pid_before_jobs: Option<Pid>,
}

impl Handover {
    pub(super) fn new() -> Self {
        Self {
            cwd: None,
            scope: Scope::Shell,
            since: Instant::now(),
            echo: None,
            stand_in: None,
            line_is_soiled: false,
            notices: JobNotices::default(),
            pid_before_jobs: None,
        }
    }
}

impl State {
    /// Takes in a piece of the terminal's output.
    pub(super) fn receive(&mut self, piece: Piece<'_>) {
        match piece {
            Piece::Output(bytes) if self.shell.dialect() == Some(Dialect::Zsh) && self.runs_a_programs_command() => {
                let pid_before = self.handover.pid_before_jobs;
                let bytes = self.handover.notices.filter(bytes, |pid| self.shell.is_job(Pid(pid), pid_before));
                self.sift(&bytes);
            }
            Piece::Output(bytes) => {
                let rest = self.take_entered_line(bytes);
                self.sift(rest);
            }
            Piece::Mark(mark) => {
                let history = self.shell.report.history.clone().filter(|_| mark == Mark::Person);
                if !matches!(mark, Mark::Start(_)) && self.shell.apply_reports() {
                    self.learn_secrets();
                }
                if let Mark::End(_) = mark {
                    self.cancel_drain();
                }
                if mark == Mark::Ready {
                    self.keyboard.note_prompt();
                }
                match mark {
                    Mark::Person => self.shell.report.typed = self.shell.report.typed_command(history.as_deref()),
                    Mark::Ready if !self.shell.prints_marks() => self.shell.pipes.withdraw_release(),
                    Mark::Start(_) | Mark::End(_) | Mark::Ready | Mark::Nested(_) => {}
                }
                self.dispatch(Event::Mark(mark));
                if self.shell.prints_marks() {
                    self.follow_printed_mark(mark);
                }
            }
        }
    }

    pub(super) fn runs_a_programs_command(&self) -> bool {
        let record = self.lifecycle.running().and_then(|id| self.ledger.find(id).ok());
        record.is_some_and(|record| record.submission.origin == Origin::Program)
    }

    pub(super) fn output(&mut self, bytes: &[u8]) {
        self.asking.saw_output();
        let echo = self.handover.echo.as_mut().filter(|echo| echo.len() + bytes.len() <= MAX_ECHO);
        if echo.map(|echo| echo.extend_from_slice(bytes)).is_some() || self.inside.hide(bytes) {
            let stand_in = self.handover.stand_in.get_or_insert_with(|| Screen::new(Size::new(2, 2)));
            stand_in.feed(bytes, &mut self.capture.replies);
        } else {
            self.show_echo();
            self.capture.push(bytes);
        }
        if self.capture.has_dropped() {
            self.viewers.outdate();
        }
        // busybox does not wait for its answer, which would follow the trigger and become the command's input.
        if self.handover.echo.is_some() && self.shell.dialect() == Some(Dialect::Sh) {
            self.capture.replies.clear();
        }
        if !self.capture.replies.is_empty() {
            self.handover.line_is_soiled |= self.lifecycle.at_prompt();
            self.keyboard.reply(&self.capture.replies);
            self.capture.replies.clear();
        }
    }

    pub(super) fn dispatch(&mut self, event: Event<'_>) {
        let mut ended_program = false;
        for action in self.lifecycle.handle(event) {
            match action {
                Action::Spawn => self.respawn(),
                Action::Trigger(id) => self.trigger(id),
                Action::Retract => self.retract(),
                Action::Begin(id) => self.begin(id),
                Action::RecordPerson => {
                    let command = self.shell.report.typed.take().or_else(|| self.entered_line()).unwrap_or_default();
                    let id = self.record(command, Origin::Person, None, None);
                    self.dispatch(Event::PersonBegan(id));
                }
                Action::Finish(id, verdict) => {
                    ended_program =
                        self.ledger.find(id).is_ok_and(|record| record.submission.origin == Origin::Program);
                    self.finish(id, verdict);
                }
                Action::Release => self.release(ended_program),
                Action::Adopt => self.adopt(),
            }
        }
    }

    /// Gives a command its id.
    pub(super) fn record(
        &mut self,
        command: String,
        origin: Origin,
        phase: Option<String>,
        cwd: Option<String>,
    ) -> CommandId {
        self.capture.masks.learn(|secrets| _ = secrets.learn_command(&command));
        self.capture.masks.inspect(&command);
        self.active_at = store::now();
        let cwd = cwd.unwrap_or_else(|| self.shell.cwd());
        let id = self.ledger.add(Submission {
            command,
            origin,
            phase,
            cwd,
            size: self.capture.screen.size(),
            at: self.active_at,
        });
        self.write_state_file(id);
        id
    }

    /// Records the program that takes the place of a shell as the session's command.
    pub(super) fn begin_program(&mut self) {
        let Role::Program(arguments) = &self.shell.blueprint.role else { return };
        let words = [&self.shell.blueprint.program].into_iter().chain(arguments).map(|word| word.to_string_lossy());
        let id = self.record(Dialect::Bash.join(&words.collect::<Vec<_>>()), Origin::Program, None, None);
        self.lifecycle = Lifecycle::for_program(id);
        self.begin(id);
    }

    pub(super) fn learn_secrets(&mut self) {
        let variables = self.shell.variables.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()));
        // The body of an exported function is no secret, whatever its name.
        let variables = variables.filter(|(_, value)| !value.starts_with("() {"));
        if self
            .capture
            .masks
            .learn(|secrets| variables.for_each(|(name, value)| _ = secrets.learn_variable(name, value)))
        {
            self.capture.look_back(&self.folder);
        }
    }

    fn respawn(&mut self) {
        if self.life != Life::Open || self.shell.dialect().is_none() {
            return;
        }
        self.repair();
        self.show_echo();
        self.cancel_drain();
        self.keyboard.discard();
        self.explain_new_shell();
        self.startup_output = self.capture.position();
        self.handover.since = Instant::now();
        for note in environment::drop_oversized(&mut self.shell.variables) {
            self.notes.add(&note);
        }
        if let Err(error) = self.shell.spawn() {
            self.shell.failure = Some(error.to_string());
            self.dispatch(Event::Exited(CANNOT_START));
        }
    }

    fn trigger(&mut self, id: CommandId) {
        const ERASE_LINE: &str = "\x15";
        let (Some(dialect), Ok(record)) = (self.shell.dialect(), self.ledger.find(id)) else { return };
        let Some(text) = self.handover.scope.wrap(&record.submission.command, dialect) else {
            return self.give_up(format!("{} has no subshells", self.shell.program));
        };
        self.handover.pid_before_jobs = if may_use_jobs(&text) { self.shell.newest_pid() } else { None };
        let request = dialect.request(id, &text, self.handover.cwd.as_deref());
        if let Err(cause) = self.shell.write_request(&request) {
            return self.give_up(format!("it could not be written to {}: {cause}", self.folder.path().display()));
        }
        let erase = if std::mem::take(&mut self.handover.line_is_soiled) { ERASE_LINE } else { "" };
        self.handover.echo = (!self.shell.prints_marks()).then(Vec::new);
        self.person.saw_trigger();
        self.handover.since = Instant::now();
        let keys = if self.shell.has_trigger_key { Dialect::TRIGGER_KEY } else { dialect.trigger() };
        self.keyboard.send(format!("{erase}{keys}\r").as_bytes());
    }

    fn retract(&mut self) {
        self.shell.dialect().inspect(|dialect| _ = self.shell.write_request(dialect.no_request()));
        self.show_echo();
    }

    fn show_echo(&mut self) {
        if let Some(echo) = self.handover.echo.take() {
            self.push_answered(&echo);
        }
    }

    /// Shows bytes whose queries have had their answers.
    pub(super) fn push_answered(&mut self, bytes: &[u8]) {
        self.capture.push(bytes);
        self.capture.replies.clear();
    }

    fn begin(&mut self, id: CommandId) {
        if let (Some(echo), Some(dialect), Ok(record)) =
            (self.handover.echo.take(), self.shell.dialect(), self.ledger.find(id))
        {
            let shown = show_command(&echo, dialect.trigger(), &record.submission.command);
            self.push_answered(&shown);
        }
        if self.shell.prints_marks() && self.shell.dialect().is_some() {
            self.label_command(id);
        }
        let accepted_size = self.ledger.find(id).map_or(self.capture.screen.size(), |record| record.submission.size);
        let start = self.capture.begin(&self.folder, accepted_size);
        self.ledger.change(id, &Change::Began(start));
        // PowerShell draws its questions and progress at absolute places on any terminal.
        if self.shell.dialect() == Some(Dialect::PowerShell) && !self.shell.prints_marks() {
            self.state_cursor();
        }
        self.asking.reset();
    }

    pub(super) fn finish(&mut self, id: CommandId, verdict: Verdict) {
        self.leave_inside(id);
        let start = self.ledger.find(id).ok().and_then(|record| record.start);
        let (code, note) = match verdict {
            Verdict::Code(code) | Verdict::ShellDied(code) => (Some(code), None),
            Verdict::ShellReplaced => (Some(0), None),
            Verdict::Interrupted => (Some(INTERRUPTED), None),
            Verdict::Abandoned => (None, Some("the nested shell did not report its end, so it may still run".into())),
            Verdict::ShellFailed(code) => (None, Some(self.explain_failure(code))),
            Verdict::Undelivered => {
                let ignored =
                    || format!("the shell ignores pct's commands; if its start-up files cause that, {WAY_OUT}");
                (None, Some(format!("it never ran: {}", self.shell.failure.take().unwrap_or_else(ignored))))
            }
        };
        // A program or a trap may answer the interrupt by exiting with 0, although the work was not done.
        let code = if code == Some(0) && self.stopped == Some(id) { Some(INTERRUPTED) } else { code };
        let mut notes: Vec<String> = note.iter().map(|reason| printable(reason).into_owned()).collect();
        self.note_stopped_jobs();
        if self.ledger.find(id).is_ok_and(|record| record.submission.origin == Origin::Program) {
            notes.extend(self.notes.take());
        }
        // A shell without hooks has drawn its prompt by the time that it is noticed.
        let is_at_prompt = matches!(verdict, Verdict::ShellReplaced | Verdict::Interrupted | Verdict::Abandoned);
        let last_line = start.filter(|_| is_at_prompt).map(|start| self.capture.last_line(&self.folder, start));
        let (end, dropped) = if start.is_some() { self.capture.finish() } else { (self.capture.position(), false) };
        if start.is_some() && !is_at_prompt {
            self.capture.tidy();
        }
        self.active_at = store::now();
        self.shell.last_code = code.unwrap_or_default();
        let ending = Ending {
            end: last_line.unwrap_or(end),
            cwd: self.shell.cwd(),
            at: self.active_at,
            shell_restarted: std::mem::take(&mut self.shell.restarted),
            output_missing: dropped,
            code,
            note: (!notes.is_empty()).then(|| notes.join("\n")),
        };
        self.ledger.change(id, &Change::Ended(ending));
        self.write_state_file(self.latest().unwrap_or(id));
        self.asking.reset();
    }

    fn explain_failure(&mut self, code: i32) -> String {
        const SHOWN_CHARACTERS: usize = 300;
        if let Some(failure) = self.shell.failure.take() {
            return format!("it never ran: {failure}");
        }
        let mut last = String::new();
        store::JournalReader::new(&self.folder).replay(
            self.startup_output,
            self.capture.end(),
            self.capture.screen.size(),
            |text| {
                text.lines().rfind(|line| !line.trim().is_empty()).inspect(|line| last = (*line).to_owned());
            },
        );
        let last: String =
            pct_core::redact::redact(&last, self.capture.masks.known()).chars().take(SHOWN_CHARACTERS).collect();
        let said = if last.is_empty() { last } else { format!(" ({last})") };
        let failure = format!("it never ran: the shell ended with code {code} while it started{said}");
        if self.shell.blueprint.startup_files {
            format!("{failure}; check its start-up files, or {WAY_OUT}")
        } else {
            failure
        }
    }

    /// The shell is blocked in its hook, so nothing else reads the terminal or changes its modes.
    fn release(&mut self, after_program: bool) {
        self.settle_input();
        // Only the line that loaded the hooks can still be held back.
        if let Some(echo) = self.handover.echo.take() {
            self.push_answered(&pct_core::shell::show_command_at_prompt(&echo, ""));
        }
        self.handover.line_is_soiled = false;
        if !self.shell.dialect().is_some_and(Dialect::sets_own_modes) {
            self.shell.settle_modes(!after_program);
        }
        if self.shell.hooked_image.is_none() {
            self.shell.note_hooked();
        }
        self.shell.pipes.release(&format!("{}\n", self.shell.last_code));
    }

    fn adopt(&mut self) {
        let same = || Some((self.shell.program.clone(), self.shell.dialect()?));
        let Some((program, dialect)) = self.shell.replacement().or_else(same) else { return };
        if let Ok(launch) = self.shell.install_hooks(dialect) {
            self.shell.program = program;
            self.shell.note_hooked();
            self.handover.echo = Some(Vec::new());
            self.handover.since = Instant::now();
            self.keyboard.send(launch.adoption.as_bytes());
        }
    }
}
