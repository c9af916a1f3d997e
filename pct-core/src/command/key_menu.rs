//! Telling a watcher that offers keys from a program that needs an answer. Both wait for input.

use super::Discipline;
use super::asking::ends_like_a_prompt;

/// A list of choices is seldom longer, so its question is among this many lines.
const MAX_PARAGRAPH: usize = 16;

/// What the terminal shows of a program that waits for input.
#[derive(Clone, Copy, Debug)]
pub struct WaitingScreen<'a> {
    /// The terminal's modes, where the platform shows them.
    pub discipline: Option<Discipline>,
    /// Whether a full-screen program is showing.
    pub alternate_screen: bool,
    /// The cursor's line, up to the cursor.
    pub cursor_line: &'a str,
    /// The screen's text.
    pub text: &'a str,
}

impl WaitingScreen<'_> {
    /// Whether the program listens for single keys and asks nothing, so that it goes on without an answer.
    pub fn is_key_menu(&self) -> bool {
        if self.alternate_screen {
            return true;
        }
        let reads_keys = self.discipline.is_some_and(|discipline| !discipline.canonical);
        if !reads_keys || ends_like_a_prompt(self.cursor_line) || self.cursor_line.contains("? ") {
            return false;
        }
        let last_lines = self.text.trim_end().lines().rev().take(MAX_PARAGRAPH);
        !last_lines.map(str::trim).take_while(|line| !line.is_empty()).any(heads_a_choice)
    }
}

/// The common prompt libraries put one of these signs before the question that is open.
fn heads_a_choice(line: &str) -> bool {
    line.starts_with("? ") || line.starts_with("◆ ") || line.starts_with("[?] ") || line.ends_with(['?', '？'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading_keys(text: &str) -> WaitingScreen<'_> {
        WaitingScreen {
            discipline: Some(Discipline { canonical: false, echo: false }),
            alternate_screen: false,
            cursor_line: text.rsplit('\n').next().unwrap(),
            text,
        }
    }

    #[test]
    fn a_watcher_offers_keys() {
        for text in [
            "is it even?\n\n PASS  Waiting for file changes...\n       press h to show help, press q to quit\n",
            "Watch Usage: Press w to show more.",
            "› Press r │ reload app\n› Press ? │ show all commands\n",
        ] {
            assert!(reading_keys(text).is_key_menu(), "{text}");
        }
        assert!(WaitingScreen { alternate_screen: true, ..reading_keys("build:") }.is_key_menu());
    }

    #[test]
    fn a_question_is_no_key_menu_however_it_reads_its_answer() {
        for text in [
            "Port 3000 is in use. Use another? › yes",
            "Password:",
            ">>> ",
            "? Pick a target\n❯ web\n  ios\n",
            "│\n◆  Select a framework:\n│  ● Vanilla\n└\n",
        ] {
            assert!(!reading_keys(text).is_key_menu(), "{text}");
        }
        let reading_lines = Some(Discipline { canonical: true, echo: true });
        assert!(!WaitingScreen { discipline: reading_lines, ..reading_keys("") }.is_key_menu());
    }
}
