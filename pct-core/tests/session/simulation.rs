//! A driver with a virtual clock, which notes the effects instead of carrying them out.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use pct_core::command::{CommandId, Discipline, KernelWait};
use pct_core::marks::{Mark, Nonce};
use pct_core::screen::Modes;
use pct_core::session::{
    Completion, Effect, Foreground, Inspection, KeyPress, Loss, Probe, ProbeStep, ProgramCommand, PromptLine, Sample,
    SessionMachine, ShellImage, ShellTraits,
};
use pct_core::shell::Dialect;

const NESTED_NONCE: Nonce = Nonce(7);
pub const PROMPT: &str = "$ ";

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// What the system would say if it were asked.
#[derive(Clone, Debug)]
pub struct World {
    pub kernel: KernelWait,
    pub discipline: Discipline,
    pub cursor_line: String,
    pub foreground: Foreground,
    pub takeover: Option<String>,
    pub has_unread_input: bool,
    pub has_piped_output: Option<bool>,
    pub can_spawn: bool,
    pub can_write: bool,
}

impl Default for World {
    /// A job has the terminal, and is at work.
    fn default() -> Self {
        Self {
            kernel: KernelWait::Elsewhere,
            discipline: Discipline { canonical: true, echo: true },
            cursor_line: String::new(),
            foreground: Foreground { shell: ShellImage::Hooked, shell_has_terminal: false, is_line_editor: false },
            takeover: None,
            has_unread_input: false,
            has_piped_output: Some(false),
            can_spawn: true,
            can_write: true,
        }
    }
}

impl World {
    /// The line editor of `shell` waits for a key.
    pub fn at_prompt_of(shell: ShellImage) -> Self {
        Self {
            kernel: KernelWait::Reading,
            discipline: Discipline { canonical: false, echo: false },
            cursor_line: PROMPT.into(),
            foreground: Foreground { shell, shell_has_terminal: true, is_line_editor: true },
            ..Self::default()
        }
    }

    pub fn reading(prompt: &str) -> Self {
        Self { kernel: KernelWait::Reading, cursor_line: prompt.into(), ..Self::default() }
    }
}

/// How far a command has got, going by the effects.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Recorded,
    Begun,
    Finished(Completion),
}

pub struct Simulation {
    pub machine: SessionMachine,
    pub now: Instant,
    pub world: World,
    /// Every effect so far.
    pub effects: Vec<Effect>,
    pub commands: BTreeMap<CommandId, Fate>,
}

impl Simulation {
    /// A shell that is still in its start-up files.
    pub fn starting(dialect: Dialect) -> Self {
        Self::with(ShellTraits { dialect: Some(dialect), prints_marks: false, reads_startup_files: true })
    }

    pub fn with(traits: ShellTraits) -> Self {
        // Only the differences between times matter.
        let now = Instant::now();
        let machine = SessionMachine::new(traits, CommandId::FIRST, NESTED_NONCE, now);
        Self { machine, now, world: World::default(), effects: Vec::new(), commands: BTreeMap::new() }
    }

    pub fn at_prompt(dialect: Dialect) -> Self {
        let mut simulation = Self::starting(dialect);
        simulation.prompt(0);
        simulation.effects.clear();
        simulation
    }

    /// A bash that runs a program's command.
    pub fn running() -> (Self, CommandId) {
        let mut simulation = Self::at_prompt(Dialect::Bash);
        let id = simulation.submit("work");
        simulation.mark(Mark::Start(id));
        simulation.effects.clear();
        (simulation, id)
    }

    pub fn update<T>(&mut self, change: impl FnOnce(&mut SessionMachine, Instant) -> T) -> T {
        let result = change(&mut self.machine, self.now);
        while let Some(effect) = self.machine.poll_effect() {
            self.answer(&effect);
            self.track(&effect);
            self.effects.push(effect);
        }
        result
    }

    pub fn submit(&mut self, text: &str) -> CommandId {
        self.update(|machine, now| machine.handle_submit(command(text), now))
    }

    pub fn mark(&mut self, mark: Mark) {
        self.update(|machine, now| machine.handle_mark(mark, now));
    }

    /// The marks with which a shell ends a command and shows its prompt.
    pub fn prompt(&mut self, code: i32) {
        self.mark(Mark::End(code));
        self.mark(Mark::Ready);
    }

    pub fn output(&mut self, text: &str) {
        let shown = self.update(|machine, now| machine.handle_output(text.as_bytes(), now));
        if !shown.is_empty() {
            self.effects.push(Effect::Show(shown.to_vec()));
        }
    }

    /// A nested shell prints the mark with this body.
    pub fn nested_mark(&mut self, body: &str) {
        self.output(&format!("\x1b]6973;{NESTED_NONCE};N;{body}\x07"));
    }

    pub fn exit(&mut self, code: i32) {
        self.update(|machine, now| machine.handle_exit(code, now));
    }

    /// A person presses keys.
    pub fn press(&mut self, keys: &str) {
        let bare = PromptLine { to_cursor: PROMPT.into(), row: PROMPT.trim_end().into() };
        let press = KeyPress {
            keys: keys.as_bytes(),
            is_password: self.world.discipline.hides_line(),
            has_input_ready: self.world.has_unread_input,
            free_prompt: self.machine.is_at_free_prompt().then_some(bare),
        };
        self.update(|machine, now| machine.handle_key_press(press, now));
    }

    /// Lets time pass, and keeps each deadline on the way.
    pub fn pass(&mut self, time: Duration) {
        let end = self.now + time;
        while let Some(deadline) = self.machine.deadline().filter(|&deadline| deadline <= end) {
            self.now = self.now.max(deadline);
            self.update(|machine, now| machine.handle_timeout(now));
        }
        self.now = end;
    }

    /// Runs a whole probe, during which nothing else happens.
    pub fn probe(&mut self) {
        let mut probe = self.update(Probe::begin);
        loop {
            match self.step_probe(&mut probe) {
                ProbeStep::Sleep(deadline) => self.pass(deadline - self.now),
                ProbeStep::Done => return,
                _ => {}
            }
        }
    }

    /// Takes a probe's next step, unless that is to sleep.
    pub fn step_probe(&mut self, probe: &mut Probe) -> ProbeStep {
        let step = self.update(|machine, now| probe.poll(machine, now));
        let World { kernel, foreground, .. } = self.world;
        match step {
            ProbeStep::Sample => probe.handle_sample(self.sample().as_ref(), &self.machine, self.now),
            ProbeStep::Inspect => {
                let takeover = self.world.takeover.clone().filter(|_| self.machine.lifecycle().is_starting());
                let inspection = Inspection { foreground, cursor_line: self.world.cursor_line.clone(), takeover };
                self.update(|machine, now| probe.handle_inspection(inspection, machine, now));
            }
            ProbeStep::CheckTriggeredShell => {
                self.update(|machine, now| probe.handle_triggered_shell(foreground, kernel, machine, now));
            }
            ProbeStep::Sleep(_) | ProbeStep::Flush | ProbeStep::Done => {}
        }
        step
    }

    /// The command's exit code or loss, once it has ended.
    pub fn result(&self, id: CommandId) -> Option<Result<i32, Loss>> {
        self.completion(id).map(|completion| completion.result.clone())
    }

    pub fn completion(&self, id: CommandId) -> Option<&Completion> {
        match self.commands.get(&id)? {
            Fate::Finished(completion) => Some(completion),
            Fate::Recorded | Fate::Begun => None,
        }
    }

    /// All that was typed into the terminal.
    pub fn typed(&self) -> String {
        let mut typed = Vec::new();
        for effect in &self.effects {
            if let Effect::Type(keys) = effect {
                typed.extend_from_slice(keys);
            }
        }
        String::from_utf8(typed).unwrap()
    }

    /// All that went to the journal.
    pub fn shown(&self) -> String {
        let mut shown = Vec::new();
        for effect in &self.effects {
            if let Effect::Show(bytes) | Effect::ShowAnswered(bytes) = effect {
                shown.extend_from_slice(bytes);
            }
        }
        String::from_utf8(shown).unwrap()
    }

    pub fn count(&self, is_wanted: impl Fn(&Effect) -> bool) -> usize {
        self.effects.iter().filter(|effect| is_wanted(effect)).count()
    }

    fn sample(&self) -> Option<Sample> {
        if self.world.kernel == KernelWait::Elsewhere || self.world.has_unread_input {
            return None;
        }
        Some(Sample {
            kernel: self.world.kernel,
            discipline: Some(self.world.discipline),
            translates_output: true,
            has_timer: false,
            screen: Modes::default(),
            cursor_line: self.world.cursor_line.clone(),
            foreground: self.world.foreground,
        })
    }

    fn answer(&mut self, effect: &Effect) {
        let now = self.now;
        match effect {
            Effect::WriteRequest { .. } => {
                let result = if self.world.can_write { Ok(()) } else { Err("the disk is full".into()) };
                self.machine.handle_request_written(result, now);
            }
            Effect::SpawnShell { .. } if !self.world.can_spawn => {
                self.machine.handle_spawn_failure("the shell is gone".into(), now);
            }
            Effect::AdoptShell => {
                let dialect = match self.world.foreground.shell {
                    ShellImage::Successor(dialect) => dialect,
                    ShellImage::Hooked | ShellImage::Other => self.machine.dialect().unwrap(),
                };
                self.machine.handle_hooks_written(dialect, b"load the hooks\r", now);
            }
            Effect::CheckTypeAhead => self.machine.handle_type_ahead(self.world.has_unread_input, now),
            Effect::CheckPipedOutput => self.machine.handle_piped_output(self.world.has_piped_output, now),
            _ => {}
        }
    }

    /// Checks in every test that ids are consecutive, and that a command begins and finishes once at most, in that order.
    fn track(&mut self, effect: &Effect) {
        match effect {
            Effect::Record(command) => self.track_record(command.id),
            Effect::RecordTyped(id) => self.track_record(*id),
            Effect::Begin(id) => assert_eq!(self.commands.insert(*id, Fate::Begun), Some(Fate::Recorded)),
            Effect::Finish(completion) => {
                let before = self.commands.insert(completion.id, Fate::Finished(completion.clone()));
                assert!(matches!(before, Some(Fate::Recorded | Fate::Begun)), "{completion:?} follows {before:?}");
            }
            Effect::Question { id, .. } => assert_eq!(self.result(*id), None),
            _ => {}
        }
    }

    fn track_record(&mut self, id: CommandId) {
        assert_eq!(id.get(), self.commands.len() as u64 + 1);
        self.commands.insert(id, Fate::Recorded);
    }
}

pub fn command(text: &str) -> ProgramCommand {
    ProgramCommand { text: text.into(), ..ProgramCommand::default() }
}
