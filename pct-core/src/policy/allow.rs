//! The allow list: the default commands in their read-only forms, and the entries of the config.

use super::lists::{self, Reader};
use super::{Listed, Syntax, Typing, show};
use crate::config::{CommandPattern, Config};

#[derive(Clone)]
pub(super) struct AllowList {
    syntax: Syntax,
    has_defaults: bool,
    entries: Vec<CommandPattern>,
}

/// The entry that allows a command, and what may be typed into it.
pub(super) type Allowed<'a> = (&'a str, Typing);

impl AllowList {
    pub fn new(config: &Config, syntax: Syntax) -> Self {
        let entries = config.allowed_commands.iter().flatten().chain(&config.extra_allowed_commands);
        Self { syntax, has_defaults: config.allowed_commands.is_none(), entries: entries.cloned().collect() }
    }

    pub fn listing(&self) -> Vec<Listed> {
        let defaults = lists::readers(self.syntax).filter(|_| self.has_defaults);
        let defaults =
            defaults.flat_map(|reader| reader.patterns().map(|pattern| Listed::new((pattern, reader.about))));
        defaults.chain(self.entries.iter().map(|entry| Listed::new((entry.pattern(), entry.description())))).collect()
    }

    /// What allows this command, or else why nothing does.
    pub fn check(&self, words: &[&str]) -> Result<Allowed<'_>, String> {
        let default = lists::reader_of(words, self.syntax);
        let read_only = default.map(|(name, reader)| match reader.objection(name, words) {
            None => Ok((name, reader.typing)),
            Some(objection) => Err(objection),
        });
        if self.has_defaults
            && let Some(Ok(allowed)) = read_only
        {
            return Ok(allowed);
        }
        let mut is_named = self.has_defaults;
        for entry in &self.entries {
            let covered = entry.matched_words(words).unwrap_or(0);
            if default.is_some_and(|(name, reader)| self.names(entry, &words[..covered], name, reader)) {
                is_named = true;
            } else if covered > 0 {
                let typing = read_only.and_then(Result::ok).map_or(Typing::Nothing, |(_, typing)| typing);
                return Ok((entry.pattern(), typing));
            }
        }
        read_only.filter(|_| is_named).unwrap_or_else(|| {
            let has_subcommands = lists::readers(self.syntax)
                .flat_map(Reader::patterns)
                .any(|pattern| pattern.split_once(' ').is_some_and(|(program, _)| program == words[0]));
            let name = words[..words.len().min(1 + usize::from(has_subcommands))].join(" ");
            Err(format!("{} is not on the allow list", show(&name)))
        })
    }

    /// Whether an entry stands for this default command, and so for its read-only use alone.
    fn names(&self, entry: &CommandPattern, covered: &[&str], name: &str, reader: &Reader) -> bool {
        let is_its_name = |pattern: &str| pattern.split(' ').eq(entry.pattern().split_whitespace());
        reader.patterns().any(|pattern| is_its_name(pattern) && lists::command_of(pattern) == lists::command_of(name))
            || (lists::reader_of(covered, self.syntax).is_some() && reader.objection(name, covered).is_none())
    }
}
