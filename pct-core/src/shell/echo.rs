//! Showing a program's command as though it had been typed.

use memchr::memmem;
use unicode_width::UnicodeWidthStr;

use crate::output::printable;
use crate::vt::ascii::ESC;
use crate::vt::{Sequence, first_sequence};

/// More of a command than this would bury its output.
const MAX_LINES: usize = 40;
const MAX_CHARACTERS: usize = 4000;
/// How a terminal echoes the [trigger key](super::Dialect::TRIGGER_KEY) and Enter.
const ECHOED_TRIGGER_KEY: &[u8] = b"^^^]\r\n";

/// The bytes to show in place of `echo`, which is all that the shell wrote between the trigger and the start mark.
///
/// A prompt that was drawn late is kept; the command replaces the trigger and what follows it.
pub fn show_command(echo: &[u8], trigger: &str, command: &str) -> Vec<u8> {
    let (prompt, replaced) = split_at_trigger(echo, trigger);
    // An editor may have drawn the trigger once already, a character at a time.
    let erase: &[u8] = if trigger.is_empty() || replaced.is_empty() { b"" } else { b"\x1b[J" };
    [prompt, erase, &show_command_at_prompt(replaced, command)].concat()
}

/// Splits `echo` into the prompt, which is kept, and the part that the command replaces.
fn split_at_trigger<'a>(echo: &'a [u8], trigger: &str) -> (&'a [u8], &'a [u8]) {
    if trigger.is_empty() {
        return echo.split_at(memmem::rfind(echo, b"\r\n").unwrap_or(0));
    }
    // Keys that come before the prompt are echoed by the terminal, and again by a line editor if there is one.
    let early = echo.strip_prefix(format!("{trigger}\r\n").as_bytes());
    let early = early.or_else(|| echo.strip_prefix(ECHOED_TRIGGER_KEY));
    let echo = early.unwrap_or(echo);
    // fish 4 marks the end of its prompt, and may draw the trigger a character at a time.
    for mark in [&b"\x1b]133;B\x07"[..], b"\x1b]133;B\x1b\\"] {
        if let Some(at) = memmem::find(echo, mark) {
            return echo.split_at(at + mark.len());
        }
    }
    // An editor may colour each word.
    let first_word = trigger.split_whitespace().next().unwrap_or(trigger).trim_end_matches(';');
    let Some(at) = memmem::find(echo, first_word.as_bytes()) else {
        // Without an editor only the prompt is left, unless the trigger was traced.
        let is_prompt = early.is_some() && memmem::find(echo, b"__pct_").is_none() && mode_switches(echo).count() == 0;
        return echo.split_at(if is_prompt { echo.len() } else { 0 });
    };
    // The trigger starts with a space, which keeps it out of the history.
    let start = if echo[..at].ends_with(b" ") { at - 1 } else { at };
    echo.split_at(start)
}

/// The same where the prompt is on the screen already, so that the command replaces all of `echo`.
pub fn show_command_at_prompt(echo: &[u8], command: &str) -> Vec<u8> {
    let mut shown: Vec<u8> = mode_switches(echo).flatten().copied().collect();
    let mut room = MAX_CHARACTERS;
    let mut lines = command.lines();
    // Only whole lines are left out, and only whole words, so that no secret is shown in part.
    for line in lines.by_ref().take(MAX_LINES) {
        let line = line.replace('\t', "    ");
        let fits = match line.char_indices().nth(room) {
            Some((limit, _)) => line[..limit].rfind(' ').unwrap_or(0),
            None => line.len(),
        };
        shown.extend_from_slice(printable(&line[..fits]).as_bytes());
        if fits < line.len() {
            shown.extend_from_slice(b" ...\r\n");
            return shown;
        }
        room -= line.chars().count();
        shown.extend_from_slice(b"\r\n");
    }
    match lines.next() {
        Some(_) => shown.extend_from_slice(b"...\r\n"),
        None if command.is_empty() => shown.extend_from_slice(b"\r\n"),
        None => {}
    }
    shown
}

/// The bytes that put the start of `command` into the row above the cursor, which they leave where it was.
pub fn show_in_row_above(command: &str, columns: u16) -> Vec<u8> {
    const MORE: &str = "...";
    let mut lines = command.trim().lines();
    let mut shown = String::new();
    let mut is_cut = false;
    for word in lines.next().unwrap_or_default().split_inclusive(' ').map(printable) {
        if shown.width() + word.width() + MORE.len() + 1 >= columns.into() {
            is_cut = true;
            break;
        }
        shown.push_str(&word);
    }
    if (is_cut || lines.next().is_some()) && MORE.len() < columns.into() {
        shown = format!("{} {MORE}", shown.trim_end());
    }
    format!("\x1b[A{}\r\n", shown.trim_start()).into_bytes()
}

/// The sequences in `echo` that set modes of the terminal. The line editor turns its modes off as it hands the terminal
/// over, and that must still happen when the rest of its echo is replaced.
fn mode_switches(echo: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memchr_iter(ESC, echo).filter_map(|at| match first_sequence(&echo[at..]) {
        // The keypad's two modes.
        Sequence::Escape(raw @ [ESC, b'=' | b'>']) => Some(raw),
        Sequence::Csi(csi) if csi.private.is_some() && csi.intermediates.is_empty() => {
            matches!(csi.final_byte, b'h' | b'l' | b'm' | b'u').then_some(csi.raw)
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_follows_a_late_prompt() {
        assert_eq!(show_command(b"one\r\n$ \r\n\x1b[?2004l\r", "", "ls\npwd"), b"one\r\n$ \x1b[?2004lls\r\npwd\r\n");
        assert_eq!(show_command(b"$  go\r\n", " go", "ls"), b"$ \x1b[Jls\r\n");
        assert_eq!(show_command(b" go\r\n$ ", " go", "ls"), b"$ ls\r\n");
        assert_eq!(show_command(b" go on\r\n$  go\x1b[m on\r\n", " go on", "ls"), b"$ \x1b[Jls\r\n");
    }

    #[test]
    fn a_trigger_that_is_drawn_in_pieces_gives_way_too() {
        let prompt = "$ \x1b]133;B\x07";
        let echo = format!(" go\r\n{prompt} \x1b[mg\x1b[mo\r\n");
        assert_eq!(show_command(echo.as_bytes(), " go", "ls"), format!("{prompt}\x1b[Jls\r\n").as_bytes());
    }

    #[test]
    fn one_row_holds_whole_words() {
        assert_eq!(show_in_row_above("ls -l", 20), b"\x1b[Als -l\r\n");
        assert_eq!(show_in_row_above("ls\npwd", 20), b"\x1b[Als ...\r\n");
        assert_eq!(show_in_row_above("echo 构建构建构建构建 x", 20), b"\x1b[Aecho ...\r\n");
    }

    #[test]
    fn a_command_cannot_drive_the_terminal_or_flood_it() {
        assert!(!show_command(b"", "", "echo \x1b[2J").contains(&ESC));
        assert_eq!(show_command(b"", "", &format!("echo {}", "x".repeat(9000))), b"echo ...\r\n");
        assert!(show_command(b"", "", &"x\n".repeat(9000)).ends_with(b"x\r\n...\r\n"));
    }
}
