//! The options that git takes before its subcommand.

use std::path::PathBuf;

use super::is_in;

const HARMLESS: &str = "--no-pager -P --no-optional-locks --literal-pathspecs --no-replace-objects --no-advice";
const WITH_VALUE: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix";

pub(super) struct Git<'a> {
    /// `git`, then the subcommand and its arguments.
    pub words: Vec<&'a str>,
    /// The options and their values.
    pub options: &'a [&'a str],
    /// Where `-C` leads, from the current directory.
    pub dir: Option<PathBuf>,
    /// The first option that can change what runs, or on which repository.
    pub risky: Option<&'a str>,
}

impl<'a> Git<'a> {
    pub fn split(words: &'a [&'a str]) -> Self {
        let (mut at, mut dir, mut risky) = (1, None::<PathBuf>, None);
        while let Some(&option) = words.get(at).filter(|word| word.starts_with('-')) {
            match words.get(at + 1) {
                Some(value) if option == "-C" => dir.get_or_insert_default().push(value),
                _ if is_in(HARMLESS, option) => {}
                _ => _ = risky.get_or_insert(option),
            }
            at = words.len().min(at + 1 + usize::from(is_in(WITH_VALUE, option)));
        }
        Self { words: [&words[..1], &words[at..]].concat(), options: &words[1..at], dir, risky }
    }
}
