//! A person's keys. Unlike a program's input they may go to the shell itself, and nothing is typed over them.

use std::time::{Duration, Instant};

use pct_core::command::{Busy, Event};
use pct_core::marks::Mark;
use pct_core::output::printable;
use pct_core::screen::Row;
use pct_core::shell::Dialect;
use pct_core::{Error, limits};

use super::{Engine, Guard, Life, State};

/// A key has had its effect on the screen after this long.
const AT_REST: Duration = Duration::from_secs(1);
/// How long a shell gets to show a fresh prompt.
const PROMPT_PATIENCE: Duration = Duration::from_secs(2);
/// A terminal sends these by itself.
const FOCUS_REPORTS: [&[u8]; 2] = [b"\x1b[I", b"\x1b[O"];
const INTERRUPT: &[u8] = b"\x03";

#[derive(Default)]
pub(super) struct Person {
    /// Whether somebody has come or typed since a shell was last started for them.
    pub wants_shell: bool,
    unread: Unread,
    /// Whether Enter has come since the last key that was typed unseen.
    has_ended_line: bool,
    /// Whether Enter was pressed at the prompt of a shell that cannot say when a person's command starts.
    awaits_line_end: bool,
    pressed_at: Option<Instant>,
    /// The prompt as it was before the first key.
    bare_prompt: Option<PromptLine>,
}

/// What the terminal may hold that nothing has read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Unread {
    #[default]
    Nothing,
    /// A person's keys, which go to the shell as on any terminal.
    Keys,
    /// Keys that were typed unseen, which the shell would show.
    Password,
    /// A program's input, which must never reach the shell.
    ProgramsInput,
}

#[derive(PartialEq)]
struct PromptLine {
    to_cursor: String,
    row: String,
}

impl Person {
    /// A program's command starts only from an empty line, so the keys before it are spent.
    pub(super) fn saw_trigger(&mut self) {
        self.unread = Unread::Nothing;
    }

    pub(super) fn saw_programs_input(&mut self) {
        self.unread = Unread::ProgramsInput;
    }
}

impl Engine {
    pub(super) fn press(&self, state: &mut Guard<'_>, keys: &[u8]) -> Result<(), Error> {
        let hint = "wait until the command has read it";
        limits::check("the unread input", state.keyboard.backlog_len() + keys.len(), limits::INPUT, hint)?;
        if !FOCUS_REPORTS.contains(&keys) {
            if state.lifecycle.at_prompt() && state.lifecycle.busy().is_none() {
                state.person.bare_prompt = Some(state.prompt_line());
            }
            state.person.awaits_line_end |=
                state.shell.dialect() == Some(Dialect::Sh) && state.lifecycle.at_prompt() && keys.contains(&b'\r');
            state.dispatch(Event::Keys(keys));
            let is_password =
                self.pty.modes().map(|modes| modes.discipline()).is_some_and(|it| it.canonical && !it.echo);
            let person = &mut state.person;
            let has_read_password = person.has_ended_line && !self.pty.has_input_ready();
            person.unread = match person.unread {
                Unread::ProgramsInput => Unread::ProgramsInput,
                _ if is_password => Unread::Password,
                // Nothing of the password is left once its whole line has been read.
                Unread::Password if !has_read_password => Unread::Password,
                _ => Unread::Keys,
            };
            person.has_ended_line = keys.ends_with(b"\r") || (person.has_ended_line && !is_password);
            (person.pressed_at, person.wants_shell) = (Some(Instant::now()), true);
            state.asking.saw_input();
            state.handover.since = Instant::now();
        }
        state.keyboard.send(keys);
        Ok(())
    }

    /// Frees a prompt at which keys were pressed and have left nothing, such as Up and Down.
    pub(super) fn reclaim_prompt(&self, state: &mut Guard<'_>) {
        let is_persons = |state: &State| state.lifecycle.busy() == Some(Busy::Person);
        if is_persons(state)
            && state.lifecycle.at_prompt()
            && state.person.pressed_at.is_some_and(|at| at.elapsed() >= AT_REST)
            && Some(state.prompt_line()) == state.person.bare_prompt
        {
            // The line editor may be in any mode, and only an interrupt ends them all.
            state.person.pressed_at = None;
            state.keyboard.send(INTERRUPT);
            self.wait_until(state, PROMPT_PATIENCE, |state| !is_persons(state));
        }
    }
}

impl State {
    /// Throws away the input that a command has left unread, unless all of it is a person's typing ahead.
    pub(super) fn settle_input(&mut self) {
        if std::mem::take(&mut self.person.unread) == Unread::Keys && self.keyboard.has_unread() {
            self.person.unread = Unread::Keys;
            self.dispatch(Event::TypedAhead);
        } else {
            self.keyboard.discard();
        }
    }

    /// Starts a shell for a person who has none, once for each of their keys at most.
    pub(super) fn revive_shell(&mut self) {
        let is_down = self.shell.child.is_none() && self.shell.dialect().is_some() && self.life == Life::Open;
        if is_down && std::mem::take(&mut self.person.wants_shell) {
            self.dispatch(Event::Keys(&[]));
        }
    }

    /// Somebody who typed `exit` in order to leave is told how to.
    pub(super) fn explain_new_shell(&mut self) {
        if let (Some(_), Some(keys)) = (self.person.pressed_at.take(), self.viewers.exit_keys()) {
            let note = format!("\r\n[pct: this is a new shell; {} detaches]\r\n", printable(keys));
            self.capture.push(note.as_bytes());
        }
    }

    /// Starts a person's command at the echo of their Enter, where the shell will not. Returns the bytes after that.
    pub(super) fn take_entered_line<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let Some(at) = self.person.awaits_line_end.then(|| memchr::memchr(b'\n', bytes)).flatten() else {
            return bytes;
        };
        self.person.awaits_line_end = false;
        self.sift(&bytes[..=at]);
        if self.entered_line().is_some_and(|line| !line.trim().is_empty()) {
            self.dispatch(Event::Mark(Mark::Person));
        }
        &bytes[at + 1..]
    }

    /// The line that was just entered, as the screen shows it. A shell does not tell one that its history leaves out.
    pub(super) fn entered_line(&mut self) -> Option<String> {
        let mut snapshot = self.capture.screen.snapshot();
        snapshot.rows.truncate(snapshot.cursor.row);
        let (text, prompt) = (snapshot.joined_text(), &self.person.bare_prompt.as_ref()?.to_cursor);
        Some(text.lines().last()?.strip_prefix(prompt.as_str())?.to_owned())
    }

    fn prompt_line(&mut self) -> PromptLine {
        let snapshot = self.capture.screen.snapshot();
        let row = snapshot.rows.get(snapshot.cursor.row).map(Row::text).unwrap_or_default();
        PromptLine { to_cursor: self.capture.screen.cursor_line(), row: row.trim_end().to_owned() }
    }
}
