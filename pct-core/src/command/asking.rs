//! Whether a command waits for input. `docs/interactive.md` states these rules for users.

use std::time::Duration;

/// What the kernel says that the terminal's foreground processes do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum KernelWait {
    /// None waits on the terminal.
    Elsewhere,
    /// All sleep, and the kernel will not say on what.
    Unknown,
    /// All sleep, and one would wake for the terminal, among other things.
    Polling,
    /// One is blocked reading the terminal.
    Reading,
}

/// How the terminal treats input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Discipline {
    /// Input is handed over a line at a time.
    pub canonical: bool,
    /// Input is shown as it is typed.
    pub echo: bool,
}

impl Discipline {
    /// Whether the terminal collects a line without showing it, as it does for a password.
    pub fn hides_line(self) -> bool {
        self.canonical && !self.echo
    }
}

/// One sample of a running command.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    /// What the kernel says.
    pub kernel: KernelWait,
    /// The terminal's modes, where the platform shows them.
    pub discipline: Option<Discipline>,
    /// The cursor's line, up to the cursor.
    pub cursor_line: &'a str,
    /// Whether a full-screen program is showing.
    pub alternate_screen: bool,
    /// The time since the last output or input.
    pub quiet: Duration,
    /// Whether input was the last thing to happen, so that an answer to it may be on its way.
    pub unanswered: bool,
}

/// What else the terminal shows of a program that may be asking.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Clues {
    /// The cursor is hidden, as it is under a menu.
    pub cursor_hidden: bool,
    /// Bracketed paste is on. A shell's line editor has it on at the prompt, and off while a command runs.
    pub bracketed_paste: bool,
    /// Line ends in the output are still translated. A program that relays another terminal turns that off, and most
    /// that only read keys do not.
    pub translates_output: bool,
    /// The program that polls the terminal also waits for a timer, as one does that redraws its progress.
    pub has_timer: bool,
}

impl Observation<'_> {
    /// Long enough to outlast the gaps in a spinner.
    const SETTLED: Duration = Duration::from_millis(120);
    /// With only text to go by, a pause must be longer to count.
    const STALLED: Duration = Duration::from_millis(500);
    /// How long a remote program gets to react to input.
    const UNANSWERED: Duration = Duration::from_millis(900);
    /// A program that listens for keys and shows no question may be between two steps of its work for this long.
    const IDLE: Duration = Duration::from_secs(2);

    /// Whether this looks like a wait for input. A caller should see it twice before believing it.
    pub fn is_asking(&self) -> bool {
        self.is_asking_given(Clues::default())
    }

    /// As [`is_asking`](Self::is_asking), and also notices menus and prompts of any shape.
    pub fn is_asking_given(&self, clues: Clues) -> bool {
        let Some(needed) = self.quiet_needed(clues) else { return false };
        let may_await_answer = self.unanswered && self.kernel != KernelWait::Reading;
        self.quiet >= if may_await_answer { needed.max(Self::UNANSWERED) } else { needed }
    }

    /// How long this must last to be a question, or none if it is not one.
    fn quiet_needed(&self, clues: Clues) -> Option<Duration> {
        let has_open_line = !self.cursor_line.trim().is_empty();
        let reads_password = self.discipline.is_some_and(Discipline::hides_line);
        let reads_keys = self.discipline.is_some_and(|discipline| !discipline.canonical);
        match self.kernel {
            KernelWait::Elsewhere => None,
            KernelWait::Reading => Some(Duration::ZERO),
            _ if reads_password => Some(Self::SETTLED),
            KernelWait::Polling if self.alternate_screen || has_open_line => Some(Self::SETTLED),
            KernelWait::Polling if reads_keys && clues.cursor_hidden && !clues.has_timer => Some(Self::STALLED),
            KernelWait::Polling if reads_keys && (clues.cursor_hidden || clues.translates_output) => Some(Self::IDLE),
            KernelWait::Polling => None,
            KernelWait::Unknown if reads_keys && clues.bracketed_paste && has_open_line => Some(Self::SETTLED),
            KernelWait::Unknown if self.alternate_screen || ends_like_a_prompt(self.cursor_line) => Some(Self::STALLED),
            KernelWait::Unknown => None,
        }
    }
}

pub(super) fn ends_like_a_prompt(line: &str) -> bool {
    let line = line.trim_end();
    let ends_in_figure = line
        .strip_suffix(['%', ']', ')'])
        .is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit() || "%=#->. ".contains(c)));
    // apt shows `0% [Waiting for headers]`.
    let has_percentage = line.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1] == b'%');
    let is_progress = ends_in_figure || (has_percentage && line.ends_with([']', ')']) && !line.contains('?'));
    !is_progress && line.ends_with([':', '?', '>', '$', '#', '%', ']', ')', '❯', '›', '：', '？'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(kernel: KernelWait, cursor_line: &str) -> Observation<'_> {
        Observation {
            kernel,
            discipline: Some(Discipline { canonical: true, echo: true }),
            cursor_line,
            alternate_screen: false,
            quiet: Duration::from_millis(600),
            unanswered: false,
        }
    }

    #[test]
    fn the_kernel_overrules_the_text() {
        assert!(seen(KernelWait::Reading, "").is_asking());
        assert!(!seen(KernelWait::Elsewhere, "Password: ").is_asking());
    }

    #[test]
    fn a_poll_needs_an_unfinished_line_or_a_full_screen() {
        assert!(!seen(KernelWait::Polling, "").is_asking());
        assert!(seen(KernelWait::Polling, "name ").is_asking());
        assert!(Observation { alternate_screen: true, ..seen(KernelWait::Polling, "") }.is_asking());
        assert!(!Observation { quiet: Duration::ZERO, ..seen(KernelWait::Polling, "name ") }.is_asking());
    }

    #[test]
    fn a_program_that_listens_for_keys_asks_even_with_the_cursor_on_an_empty_line() {
        let keys = Some(Discipline { canonical: false, echo: false });
        let listening = Observation { discipline: keys, ..seen(KernelWait::Polling, "") };
        let idle = Observation { quiet: Duration::from_secs(2), ..listening };
        let menu = Clues { cursor_hidden: true, ..Clues::default() };
        let watcher = Clues { translates_output: true, ..Clues::default() };
        assert!(listening.is_asking_given(menu));
        assert!(!listening.is_asking_given(watcher) && idle.is_asking_given(watcher));
        assert!(!listening.is_asking_given(Clues { has_timer: true, ..menu }));
        // This is how a relay looks, and a spinner that reads no keys.
        assert!(!idle.is_asking());
        assert!(!seen(KernelWait::Polling, "").is_asking_given(menu));
    }

    #[test]
    fn a_remote_line_editor_asks_whatever_its_prompt_ends_in() {
        let keys = Some(Discipline { canonical: false, echo: false });
        let remote = Observation { discipline: keys, ..seen(KernelWait::Unknown, "api git:(main) ✗ ") };
        assert!(remote.is_asking_given(Clues { bracketed_paste: true, ..Clues::default() }));
        assert!(!remote.is_asking_given(Clues { cursor_hidden: true, ..Clues::default() }));
    }

    #[test]
    fn an_old_prompt_is_not_a_new_question_until_input_had_time_to_arrive() {
        assert!(!Observation { unanswered: true, ..seen(KernelWait::Polling, "remote$ ") }.is_asking());
    }

    #[test]
    fn without_the_kernel_modes_and_text_decide() {
        let hidden = Some(Discipline { canonical: true, echo: false });
        assert!(Observation { discipline: hidden, ..seen(KernelWait::Unknown, "") }.is_asking());
        for line in ["Continue? [y/N] ", "Password:", ">>> ", "(gdb) ", "host% "] {
            assert!(seen(KernelWait::Unknown, line).is_asking(), "{line}");
        }
        for line in ["", "Building", "Receiving 42%", "[====>  ]", "objects (3/10)", "0% [Waiting for headers]"] {
            assert!(!seen(KernelWait::Unknown, line).is_asking(), "{line}");
        }
    }
}
