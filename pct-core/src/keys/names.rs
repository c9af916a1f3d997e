//! The names of keys.

use std::fmt;
use std::str::FromStr;

use super::{Code, Key, with_control};

/// Each key's own name comes first.
const NAMES: &[(Code, &[&str])] = &[
    (Code::Character('\r'), &["Enter", "Return", "Ret", "CR"]),
    (Code::Character('\t'), &["Tab"]),
    (Code::Character('\x1b'), &["Escape", "Esc"]),
    (Code::Character('\x7f'), &["BSpace", "Backspace", "BS"]),
    (Code::Character(' '), &["Space", "Spacebar"]),
    (Code::BackTab, &["BTab", "BackTab"]),
    (Code::Cursor('A'), &["Up", "ArrowUp"]),
    (Code::Cursor('B'), &["Down", "ArrowDown"]),
    (Code::Cursor('C'), &["Right", "ArrowRight"]),
    (Code::Cursor('D'), &["Left", "ArrowLeft"]),
    (Code::Cursor('H'), &["Home"]),
    (Code::Cursor('F'), &["End"]),
    (Code::Numbered(2), &["IC", "Insert", "Ins"]),
    (Code::Numbered(3), &["DC", "Delete", "Del"]),
    (Code::Numbered(5), &["PageUp", "PPage", "PgUp"]),
    (Code::Numbered(6), &["PageDown", "NPage", "PgDn", "PgDown"]),
    (Code::Function('P'), &["F1"]),
    (Code::Function('Q'), &["F2"]),
    (Code::Function('R'), &["F3"]),
    (Code::Function('S'), &["F4"]),
    (Code::Numbered(15), &["F5"]),
    (Code::Numbered(17), &["F6"]),
    (Code::Numbered(18), &["F7"]),
    (Code::Numbered(19), &["F8"]),
    (Code::Numbered(20), &["F9"]),
    (Code::Numbered(21), &["F10"]),
    (Code::Numbered(23), &["F11"]),
    (Code::Numbered(24), &["F12"]),
    (Code::Keypad('\r', 'M'), &["KPEnter"]),
    (Code::Keypad('*', 'j'), &["KP*"]),
    (Code::Keypad('+', 'k'), &["KP+"]),
    (Code::Keypad('-', 'm'), &["KP-"]),
    (Code::Keypad('.', 'n'), &["KP."]),
    (Code::Keypad('/', 'o'), &["KP/"]),
    (Code::Keypad('0', 'p'), &["KP0"]),
    (Code::Keypad('1', 'q'), &["KP1"]),
    (Code::Keypad('2', 'r'), &["KP2"]),
    (Code::Keypad('3', 's'), &["KP3"]),
    (Code::Keypad('4', 't'), &["KP4"]),
    (Code::Keypad('5', 'u'), &["KP5"]),
    (Code::Keypad('6', 'v'), &["KP6"]),
    (Code::Keypad('7', 'w'), &["KP7"]),
    (Code::Keypad('8', 'x'), &["KP8"]),
    (Code::Keypad('9', 'y'), &["KP9"]),
];

/// Text that names no key that a terminal can send.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{name:?} is not a key; name one such as Enter, Escape, Tab, Up, PageDown, F5, C-c, M-x or q, \
     or send text with `pct type`"
)]
pub struct UnknownKey {
    name: String,
}

impl FromStr for Key {
    type Err = UnknownKey;

    fn from_str(name: &str) -> Result<Self, UnknownKey> {
        parse(name).ok_or_else(|| UnknownKey { name: name.chars().take(40).collect() })
    }
}

fn parse(mut name: &str) -> Option<Key> {
    let (mut control, mut meta, mut shift) = (false, false, false);
    loop {
        if let Some(rest) = name.strip_prefix('^').filter(|rest| !rest.is_empty()) {
            (control, name) = (true, rest);
        }
        let Some((modifier, rest)) = name.split_once(['-', '+']).filter(|(_, rest)| !rest.is_empty()) else { break };
        match modifier.to_ascii_lowercase().as_str() {
            "c" | "ctrl" | "control" => control = true,
            "m" | "a" | "meta" | "alt" | "option" => meta = true,
            "s" | "shift" => shift = true,
            _ => break,
        }
        name = rest;
    }
    // One spelling for each key, so that equal keys compare equal.
    let code = match code(name)? {
        Code::Character('\t') if std::mem::take(&mut shift) => Code::BackTab,
        Code::Character(raw @ '\0'..' ') if !matches!(raw, '\r' | '\t' | '\x1b') => {
            control = true;
            Code::Character(char::from(raw as u8 + b'@').to_ascii_lowercase())
        }
        Code::Character(character) if control => {
            with_control(character)?;
            Code::Character(character.to_ascii_lowercase())
        }
        Code::Character(letter) if letter.is_alphabetic() && std::mem::take(&mut shift) => {
            Code::Character(only(letter.to_uppercase())?)
        }
        // What Shift does to a digit or a sign depends on the keyboard.
        Code::Character(sign) if shift && !matches!(sign, '\0'..=' ' | '\x7f') => return None,
        other => other,
    };
    Some(Key { code, control, meta, shift })
}

fn code(name: &str) -> Option<Code> {
    if let Some(character) = only(name.chars()) {
        return Some(Code::Character(character));
    }
    let joined = name.replace(['_', '-', ' '], "");
    let is_it = |known: &&str| known.eq_ignore_ascii_case(name) || known.eq_ignore_ascii_case(&joined);
    NAMES.iter().find(|(_, names)| names.iter().any(is_it)).map(|(code, _)| *code)
}

fn only(mut characters: impl Iterator<Item = char>) -> Option<char> {
    characters.next().filter(|_| characters.next().is_none())
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (held, prefix) in [(self.control, "C-"), (self.meta, "M-"), (self.shift, "S-")] {
            if held {
                f.write_str(prefix)?;
            }
        }
        match (NAMES.iter().find(|(code, _)| *code == self.code), self.code) {
            (Some((_, names)), _) => f.write_str(names[0]),
            (None, Code::Character(character)) => write!(f, "{character}"),
            (None, other) => write!(f, "{other:?}"),
        }
    }
}

impl TryFrom<String> for Key {
    type Error = UnknownKey;

    fn try_from(name: String) -> Result<Self, UnknownKey> {
        name.parse()
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        key.to_string()
    }
}
