//! The prefix key, and the keys that may follow it.

use pct_core::keys::{Key, PASTE_END, PASTE_START};
use pct_core::screen::Modes;

/// What a person asks of pct itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PrefixCommand {
    Detach,
    Repaint,
}

pub(super) struct Prefix {
    /// What the key sends, in each of the modes that a program may set.
    forms: Vec<Vec<u8>>,
    /// The prefix, if it was the last key.
    held: Option<Vec<u8>>,
    /// The last bytes, in which a paste's marker may have begun.
    recent: [u8; PASTE_END.len()],
    in_paste: bool,
}

impl Prefix {
    pub(super) fn new(key: Option<&Key>) -> Self {
        let mut application = Modes::default();
        application.application_cursor = true;
        application.application_keypad = true;
        let forms = key.iter().flat_map(|key| [key.encode(Modes::default()), key.encode(application)]).collect();
        Self { forms, held: None, recent: Default::default(), in_paste: false }
    }

    /// Appends the keys that are for the session to `out`. Those after a detach are dropped.
    pub(super) fn filter(&mut self, mut keys: &[u8], out: &mut Vec<u8>) -> Option<PrefixCommand> {
        let mut command = None;
        while let Some(&byte) = keys.first() {
            let prefix = self.forms.iter().find(|form| !self.in_paste && keys.starts_with(form));
            keys = &keys[prefix.map_or(1, Vec::len)..];
            match (self.held.take(), prefix, byte) {
                (None, Some(prefix), _) => self.held = Some(prefix.clone()),
                (Some(held), Some(_), _) => out.extend(held),
                (Some(_), None, b'd') => return Some(PrefixCommand::Detach),
                (Some(_), None, b'r') => command = Some(PrefixCommand::Repaint),
                (held, None, _) => {
                    out.extend(held.into_iter().flatten().chain([byte]));
                    self.recent.rotate_left(1);
                    self.recent[PASTE_END.len() - 1] = byte;
                    self.in_paste = self.recent == PASTE_START || (self.in_paste && self.recent != PASTE_END);
                }
            }
        }
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filter(key: &str, reads: &[&str]) -> (String, Option<PrefixCommand>) {
        let mut prefix = Prefix::new(Some(&key.parse().unwrap()));
        let mut out = Vec::new();
        let command = reads.iter().find_map(|keys| prefix.filter(keys.as_bytes(), &mut out));
        (String::from_utf8(out).unwrap(), command)
    }

    #[test]
    fn the_prefix_and_d_detach_however_they_arrive() {
        assert_eq!(filter("C-b", &["ls\x02dmore"]), ("ls".into(), Some(PrefixCommand::Detach)));
        assert_eq!(filter("F12", &["\x1b[24~", "d"]), (String::new(), Some(PrefixCommand::Detach)));
    }

    #[test]
    fn the_prefix_twice_is_sent_once_and_no_other_key_is_lost() {
        assert_eq!(filter("C-b", &["\x02", "\x02d\x02x"]), ("\x02d\x02x".into(), None));
    }

    #[test]
    fn a_paste_cannot_detach() {
        let pasted = ("\x1b[200~\x02d\x1b[201~".into(), Some(PrefixCommand::Detach));
        assert_eq!(filter("C-b", &["\x1b[20", "0~\x02d\x1b[2", "01~\x02d"]), pasted);
    }
}
