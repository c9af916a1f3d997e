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

/// One look at a running command.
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

impl Observation<'_> {
    /// Long enough to outlast the gaps in a spinner.
    const SETTLED: Duration = Duration::from_millis(120);
    /// With only text to go by, a pause must be longer to count.
    const STALLED: Duration = Duration::from_millis(500);
    /// How long a remote program gets to react to input.
    const UNANSWERED: Duration = Duration::from_millis(900);

    /// Whether this looks like a wait for input. A caller should see it twice before believing it.
    pub fn is_asking(&self) -> bool {
        let quiet_for = |time: Duration| self.quiet >= if self.unanswered { Self::UNANSWERED } else { time };
        let shows_question = self.alternate_screen || !self.cursor_line.trim().is_empty();
        match (self.kernel, self.discipline) {
            (KernelWait::Elsewhere, _) => false,
            (KernelWait::Reading, _) => true,
            (KernelWait::Polling | KernelWait::Unknown, Some(Discipline { canonical: true, echo: false })) => {
                quiet_for(Self::SETTLED)
            }
            (KernelWait::Polling, _) => shows_question && quiet_for(Self::SETTLED),
            (KernelWait::Unknown, _) => {
                (self.alternate_screen || ends_like_a_prompt(self.cursor_line)) && quiet_for(Self::STALLED)
            }
        }
    }
}

fn ends_like_a_prompt(line: &str) -> bool {
    let line = line.trim_end();
    let is_progress = line
        .strip_suffix(['%', ']', ')'])
        .is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit() || "%=#->. ".contains(c)));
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
        for line in ["", "Building", "Receiving 42%", "[====>  ]", "objects (3/10)"] {
            assert!(!seen(KernelWait::Unknown, line).is_asking(), "{line}");
        }
    }
}
