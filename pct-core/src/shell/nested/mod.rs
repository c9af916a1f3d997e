//! Running a command at the prompt of a shell that has no hooks, and may be on another machine.
//!
//! Everything goes through the keyboard: a probe that tells the syntax, a line that reads a script from the terminal, and
//! that script. Only the two short lines meet the shell's line editor.

use super::Dialect;
use crate::command::Discipline;
use crate::keys::CTRL_U;
use crate::marks::Nonce;
pub use crate::marks::nested::{Signal, Syntax};

/// A terminal on macOS drops what makes a line longer than 1,023 bytes.
const MAX_LINE: usize = 900;
/// Reads the script's lines from the terminal and prints their text. Whatever precedes a line's colon is dropped, since
/// the terminal's answer to a query may have landed there.
const READ_SCRIPT: &str = r#"while IFS= read -r l && l=${l#*:} && [ -n "$l" ]; do \printf %b "$l"; done"#;

/// Whether the probe may be typed at this line. It must never be taken for a password or for the answer to a question.
pub fn may_be_a_prompt(line: &str, discipline: Option<Discipline>) -> bool {
    const INTERPRETERS: [&str; 5] = [">>>", "...", "(gdb)", "(lldb)", "(Pdb)"];
    let line = line.trim();
    let is_classic = line.ends_with(['$', '#', '%', '>']) && !INTERPRETERS.contains(&line);
    match discipline {
        Some(Discipline { canonical: true, echo }) => echo && is_classic,
        // Themes end in anything, so under a line editor or ssh only what looks like a question is ruled out.
        _ => {
            let lower = line.to_lowercase();
            let offers_choices = lower.contains("? ") || ["y/n", "yes/no"].iter().any(|pair| lower.contains(pair));
            let asks = line.is_empty() || line.ends_with([':', '?', '：', '？']) || offers_choices;
            is_classic || !(asks || INTERPRETERS.contains(&line))
        }
    }
}

/// The keys that make a shell answer [`Signal::Here`]. Only fish reads the two backslashes as one.
pub fn probe(nonce: Nonce) -> String {
    let erase_line = char::from(CTRL_U);
    format!("{erase_line} printf '\\033]6973;%s;N;%s\\007' {nonce} '\\\\' >&2\r")
}

/// The keys that make it read a script and run it.
pub fn loader(syntax: Syntax, nonce: Nonce) -> String {
    let run = match syntax {
        Syntax::Posix => format!("\\eval \"$({READ_SCRIPT})\""),
        Syntax::Fish => format!("eval (command sh -c '{READ_SCRIPT}' | string collect)"),
    };
    format!(" printf '\\033]6973;%s;N;L\\007' {nonce} >&2; {run}\r")
}

/// The keys that give the loader a script which runs `command`.
pub fn script(syntax: Syntax, nonce: Nonce, serial: u64, command: &str) -> String {
    let (dialect, driver) = match syntax {
        Syntax::Posix => (Dialect::Sh, include_str!("inside.sh")),
        Syntax::Fish => (Dialect::Fish, include_str!("inside.fish")),
    };
    let settings = [("inner_nonce", nonce.to_string()), ("serial", serial.to_string()), ("text", command.to_owned())];
    let mut script = settings.map(|(name, value)| dialect.assign(name, &value)).concat();
    // Comments are left out, because an interactive zsh only knows them under an option.
    script.extend(driver.split_inclusive('\n').filter(|line| !line.trim_start().starts_with('#')));
    as_lines(&script)
}

/// The keys that answer [`Signal::Over`]. A shell that runs them does nothing.
pub fn sentinel(nonce: Nonce) -> String {
    format!("\n true {nonce}\n")
}

/// `text` as short lines of printable ASCII for `printf %b`, with an empty one at the end. Each starts with a colon, which
/// also keeps ssh from reading a `~` as its escape character.
fn as_lines(text: &str) -> String {
    let mut lines = String::from(":");
    let mut line_start = 0;
    for byte in text.bytes() {
        if lines.len() - line_start >= MAX_LINE {
            line_start = lines.len();
            lines.push_str("\n:");
        }
        match byte {
            b'\\' => lines.push_str(r"\\"),
            b'\n' => lines.push_str(r"\n"),
            b' '..=b'~' => lines.push(byte.into()),
            _ => lines.push_str(&format!("\\0{byte:03o}")),
        }
    }
    lines + "\n:\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_typed_as_short_harmless_lines() {
        assert_eq!(as_lines("a\\\n\x03é"), ":a\\\\\\n\\0003\\0303\\0251\n:\n");
        let typed = script(Syntax::Posix, Nonce(1), 1, &"\n~.\x04構".repeat(2000));
        assert!(typed.lines().all(|line| line.starts_with(':') && line.len() < 1000));
        assert!(typed.bytes().all(|byte| matches!(byte, b'\n' | b' '..=b'~')));
    }

    #[test]
    fn the_probe_answers_no_question() {
        let modes = |canonical, echo| Some(Discipline { canonical, echo });
        for line in ["me@far:~$ ", "# ", "far% ", "❯ ", "➜  api git:(main) ✗ ", "me@far ~> "] {
            assert!(may_be_a_prompt(line, modes(false, false)), "{line}");
        }
        for line in ["", "Password: ", "Continue? [Y/n] ", "Delete all [y/N] ", ">>> ", "(gdb) "] {
            assert!(!may_be_a_prompt(line, modes(false, false)), "{line}");
        }
        assert!(may_be_a_prompt("$ ", modes(true, true)));
        assert!(!may_be_a_prompt("$ ", modes(true, false)) && !may_be_a_prompt("Your name ", modes(true, true)));
    }
}
