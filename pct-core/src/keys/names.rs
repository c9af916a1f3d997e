//! The names of keys.

use std::fmt;
use std::str::FromStr;

use super::{Key, KeyCode, with_control};

/// Each key's own name comes first.
const NAMES: &[(KeyCode, &[&str])] = &[
    (KeyCode::Character('\r'), &["Enter", "Return", "Ret", "CR"]),
    (KeyCode::Character('\t'), &["Tab"]),
    (KeyCode::Character('\x1b'), &["Escape", "Esc"]),
    (KeyCode::Character('\x7f'), &["BSpace", "Backspace", "BS"]),
    (KeyCode::Character(' '), &["Space", "Spacebar"]),
    (KeyCode::BackTab, &["BTab", "BackTab"]),
    (KeyCode::Cursor('A'), &["Up", "ArrowUp"]),
    (KeyCode::Cursor('B'), &["Down", "ArrowDown"]),
    (KeyCode::Cursor('C'), &["Right", "ArrowRight"]),
    (KeyCode::Cursor('D'), &["Left", "ArrowLeft"]),
    (KeyCode::Cursor('H'), &["Home"]),
    (KeyCode::Cursor('F'), &["End"]),
    (KeyCode::Numbered(2), &["IC", "Insert", "Ins"]),
    (KeyCode::Numbered(3), &["DC", "Delete", "Del"]),
    (KeyCode::Numbered(5), &["PageUp", "PPage", "PgUp"]),
    (KeyCode::Numbered(6), &["PageDown", "NPage", "PgDn", "PgDown"]),
    (KeyCode::Function('P'), &["F1"]),
    (KeyCode::Function('Q'), &["F2"]),
    (KeyCode::Function('R'), &["F3"]),
    (KeyCode::Function('S'), &["F4"]),
    (KeyCode::Numbered(15), &["F5"]),
    (KeyCode::Numbered(17), &["F6"]),
    (KeyCode::Numbered(18), &["F7"]),
    (KeyCode::Numbered(19), &["F8"]),
    (KeyCode::Numbered(20), &["F9"]),
    (KeyCode::Numbered(21), &["F10"]),
    (KeyCode::Numbered(23), &["F11"]),
    (KeyCode::Numbered(24), &["F12"]),
    (KeyCode::Keypad('\r', 'M'), &["KPEnter"]),
    (KeyCode::Keypad('*', 'j'), &["KP*"]),
    (KeyCode::Keypad('+', 'k'), &["KP+"]),
    (KeyCode::Keypad('-', 'm'), &["KP-"]),
    (KeyCode::Keypad('.', 'n'), &["KP."]),
    (KeyCode::Keypad('/', 'o'), &["KP/"]),
    (KeyCode::Keypad('0', 'p'), &["KP0"]),
    (KeyCode::Keypad('1', 'q'), &["KP1"]),
    (KeyCode::Keypad('2', 'r'), &["KP2"]),
    (KeyCode::Keypad('3', 's'), &["KP3"]),
    (KeyCode::Keypad('4', 't'), &["KP4"]),
    (KeyCode::Keypad('5', 'u'), &["KP5"]),
    (KeyCode::Keypad('6', 'v'), &["KP6"]),
    (KeyCode::Keypad('7', 'w'), &["KP7"]),
    (KeyCode::Keypad('8', 'x'), &["KP8"]),
    (KeyCode::Keypad('9', 'y'), &["KP9"]),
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
    let mut control = false;
    let mut meta = false;
    let mut shift = false;
    loop {
        if let Some(rest) = name.strip_prefix('^')
            && !rest.is_empty()
        {
            control = true;
            name = rest;
        }
        let Some((modifier, rest)) = name.split_once(['-', '+']) else { break };
        match modifier.to_ascii_lowercase().as_str() {
            _ if rest.is_empty() => break,
            "c" | "ctrl" | "control" => control = true,
            "m" | "a" | "meta" | "alt" | "option" => meta = true,
            "s" | "shift" => shift = true,
            _ => break,
        }
        name = rest;
    }
    // Each key gets one spelling here, so that equal keys compare equal.
    let code = match code(name)? {
        KeyCode::Character('\t') if shift => {
            shift = false;
            KeyCode::BackTab
        }
        KeyCode::Character(raw @ '\0'..' ') if !matches!(raw, '\r' | '\t' | '\x1b') => {
            control = true;
            KeyCode::Character(char::from(raw as u8 + b'@').to_ascii_lowercase())
        }
        KeyCode::Character(character) if control => {
            with_control(character)?;
            KeyCode::Character(character.to_ascii_lowercase())
        }
        KeyCode::Character(letter) if letter.is_alphabetic() && shift => {
            shift = false;
            KeyCode::Character(only(letter.to_uppercase())?)
        }
        // What Shift does to a digit or a sign depends on the keyboard.
        KeyCode::Character(sign) if shift && !matches!(sign, '\0'..=' ' | '\x7f') => return None,
        other => other,
    };
    Some(Key { code, control, meta, shift })
}

fn code(name: &str) -> Option<KeyCode> {
    if let Some(character) = only(name.chars()) {
        return Some(KeyCode::Character(character));
    }
    let joined = name.replace(['_', '-', ' '], "");
    let is_it = |known: &&str| known.eq_ignore_ascii_case(name) || known.eq_ignore_ascii_case(&joined);
    NAMES.iter().find(|(_, names)| names.iter().any(is_it)).map(|(code, _)| *code)
}

/// The character, if there is exactly one.
fn only(mut characters: impl Iterator<Item = char>) -> Option<char> {
    let first = characters.next()?;
    characters.next().is_none().then_some(first)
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
            (None, KeyCode::Character(character)) => write!(f, "{character}"),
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
