//! Sorts a command's arguments into flags, paths and text, by a table of its flags.
//!
//! A table is written as words:
//!
//! | Word | Means |
//! |---|---|
//! | `-a`, `--all` | a flag; a long one may have `=text` attached |
//! | `-U?` | a flag that may have text attached |
//! | `-t=` | a flag with text, attached or in the next argument |
//! | `-n=N`, `-f=PATH` | likewise, with a number or a path |
//! | `-e=ANY` | likewise, with text that may look like a flag |
//! | `--arg=PAIR` | a flag with two arguments of text |
//! | `-NUM` | a dash and digits |
//! | `--no-*` | any negated flag |
//! | `*` | any flag at all |

use super::is_in;

const LONGEST_BUNDLE: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// `-abc` is three flags, and `--` ends the flags.
    Bundled,
    /// As `Bundled`, and the first operand ends the flags too.
    Leading,
    /// `-name` is one flag.
    Words,
    /// As `Words`, in any case.
    PowerShell,
    /// `/s`, in any case.
    Cmd,
}

#[derive(Debug, Default)]
pub(super) struct Arguments<'a> {
    flags: Vec<String>,
    pub operands: Vec<&'a str>,
    /// The values of flags that are or may be paths.
    pub paths: Vec<&'a str>,
    /// The first bundle that ends in text, as `-Ibuild` does. To tree, that text is more flags.
    pub attached_text: Option<&'a str>,
    /// The first argument that the table does not account for.
    pub unknown: Option<&'a str>,
}

impl<'a> Arguments<'a> {
    pub fn read(args: &[&'a str], table: &[&'static str], style: Style) -> Self {
        let mut found = Self::default();
        let rest = &mut args.iter().copied();
        while let Some(arg) = rest.next() {
            let is_flag = arg.len() > 1 && arg.starts_with(if style == Style::Cmd { '/' } else { '-' });
            match style {
                Style::Leading if !is_flag => found.operands.extend([arg].into_iter().chain(&mut *rest)),
                _ if !is_flag => found.operands.push(arg),
                Style::Bundled | Style::Leading if arg == "--" => found.operands.extend(&mut *rest),
                Style::Bundled | Style::Leading if !arg.starts_with("--") => found.bundle(arg, table, rest),
                Style::PowerShell | Style::Cmd => {
                    let (flag, value) = split(arg, ':');
                    found.flag(arg, &flag.to_ascii_lowercase(), value, table, rest);
                }
                _ => {
                    let (flag, value) = split(arg, '=');
                    found.flag(arg, flag, value, table, rest);
                }
            }
        }
        found
    }

    /// Whether one of these flags, written with spaces between them, is present.
    pub fn has(&self, flags: &str) -> bool {
        self.flags.iter().any(|flag| is_in(flags, flag))
    }

    fn bundle(&mut self, arg: &'a str, table: &[&'static str], rest: &mut impl Iterator<Item = &'a str>) {
        for (at, letter) in arg.char_indices().skip(1) {
            let flag = if letter.is_ascii_digit() && lookup(table, "-NUM").is_some() {
                "-NUM".into()
            } else {
                format!("-{letter}")
            };
            let takes_value = lookup(table, &flag).is_some_and(|kind| !kind.is_empty());
            let attached = Some(&arg[at + letter.len_utf8()..]).filter(|value| takes_value && !value.is_empty());
            self.flag(arg, &flag, attached, table, rest);
            if attached.is_some_and(|value| value.contains(char::is_alphabetic)) {
                self.attached_text.get_or_insert(arg);
            }
            if at > LONGEST_BUNDLE {
                self.unknown.get_or_insert(arg);
            }
            if takes_value || self.unknown == Some(arg) {
                return;
            }
        }
    }

    fn flag(
        &mut self,
        arg: &'a str,
        flag: &str,
        attached: Option<&'a str>,
        table: &[&'static str],
        rest: &mut impl Iterator<Item = &'a str>,
    ) {
        self.flags.push(flag.into());
        let fits = match lookup(table, flag) {
            None => {
                if self.paths.last() != Some(&arg) {
                    self.paths.push(arg);
                }
                let negates = flag.starts_with("--no-") && !flag.starts_with("--no-no");
                lookup(table, "*").is_some() || (negates && lookup(table, "--no-*").is_some())
            }
            Some("" | "?") => true,
            Some("=PAIR") => rest.nth(1).is_some(),
            Some(kind) => attached.or_else(|| rest.next()).is_none_or(|value| {
                let looks_like_flag = attached.is_none() && value.starts_with('-') && value.len() > 1;
                let is_number = |text: &str| text.chars().all(|c| c.is_ascii_digit() || "+-.".contains(c));
                match kind {
                    "=ANY" => true,
                    "=N" => is_number(value) && value != "--",
                    // If this version of the program gives the flag no value, the value would count as a flag.
                    _ => {
                        self.paths.extend((kind == "=PATH").then_some(value));
                        !looks_like_flag || value.as_bytes()[1].is_ascii_digit()
                    }
                }
            }),
        };
        if !fits {
            self.unknown.get_or_insert(arg);
        }
    }
}

fn split(arg: &str, separator: char) -> (&str, Option<&str>) {
    arg.split_once(separator).map_or((arg, None), |(flag, value)| (flag, Some(value)))
}

/// What follows a flag's name in the table.
fn lookup(table: &[&'static str], flag: &str) -> Option<&'static str> {
    let entries = table.iter().flat_map(|words| words.split_ascii_whitespace());
    let mut kinds = entries.filter_map(|entry| entry.strip_prefix(flag));
    kinds.find(|kind| kind.is_empty() || kind.starts_with(['=', '?']))
}
