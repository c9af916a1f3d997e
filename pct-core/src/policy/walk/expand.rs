//! Turns words into arguments: variables, substitutions, braces, `~` and globs.
//!
//! Between those stages a word is a *pattern*: text in which a backslash takes away a character's special meaning.

use std::rc::Rc;

use super::{Arg, WalkResult, Walker, braces, glob};
use crate::policy::syntax::{Part, SimpleCommand, SyntaxNode, Word, is_name};
use crate::policy::{is_in, show};

/// Variables that hold no secret, and whose value the host may know.
const INHERITED: &str = "HOME USER LOGNAME PATH SHELL LANG LC_ALL";
const MAX_VARIABLES: usize = 64;
const MAX_VALUE: usize = 4096;

impl Walker<'_> {
    pub(super) fn args(&mut self, words: &[Word]) -> WalkResult<Vec<Arg>> {
        let mut args = Vec::new();
        for word in words {
            let expanded = self.expand(word)?;
            self.charge_for(&expanded)?;
            for arg in &expanded {
                self.require_known(arg);
            }
            args.extend(expanded);
        }
        Ok(args)
    }

    /// A word in a place where it is neither split nor globbed.
    pub(super) fn text(&mut self, word: &Word) -> WalkResult<Arg> {
        let mut whole = Arg::new("", true);
        for part in word {
            let value = self.part(part)?;
            self.require_known(&value);
            whole.known &= value.known;
            whole.text += &value.text;
        }
        Ok(whole)
    }

    fn require_known(&mut self, arg: &Arg) {
        if !arg.known {
            self.report_unlisted(format!("the value of {} cannot be known before it runs", show(&arg.text)));
        }
    }

    pub(super) fn assigned(&self, name: &str) -> Option<&Arg> {
        self.shell.variables.iter().find(|(known, _)| &**known == name).map(|(_, value)| &**value)
    }

    pub(super) fn assign(&mut self, name: &str, value: Arg) {
        let variables = &mut self.shell.variables;
        variables.retain(|(known, _)| &**known != name);
        if variables.len() < MAX_VARIABLES && value.text.len() <= MAX_VALUE {
            variables.push((name.into(), Rc::new(Arg { glob: None, ..value })));
        }
    }

    /// Takes note of `NAME=VALUE`, so that blocks see through the variable.
    pub(super) fn assign_from(&mut self, assignment: &Arg) {
        if let Some((name, value)) = assignment.text.split_once('=')
            && is_name(name)
        {
            let value = match value.strip_prefix('~') {
                Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                    format!("{}{rest}", self.host.home().display())
                }
                _ => value.into(),
            };
            self.assign(name, Arg::new(value, assignment.known));
        }
    }

    fn variable(&self, name: &str) -> Option<String> {
        if let Some(value) = self.assigned(name) {
            return value.known.then(|| value.text.clone());
        }
        match (name, &self.shell.dirs[..]) {
            ("PWD", [dir]) => dir.to_str().map(String::from),
            _ if is_in(INHERITED, name) => self.host.variable(name),
            _ => None,
        }
    }

    fn part(&mut self, part: &Part) -> WalkResult<Arg> {
        let or_source = |value: Option<String>, source: &str| match value {
            Some(value) => Arg::new(value, true),
            None => Arg::new(source, false),
        };
        let value = match part {
            Part::Bare(text) | Part::Quoted(text) => Arg::new(text, true),
            // Whichever number it is, it is no flag and names no blocked path.
            Part::Variable { name, .. } if name == "?" || name == "$" => Arg::new("0", true),
            Part::Variable { name, .. } => match self.assigned(name) {
                Some(value) => value.clone(),
                None => or_source(self.variable(name), &format!("${name}")),
            },
            Part::Output { script, source, .. } => {
                self.subshell(|walker| walker.node(script))?;
                let same_as = match only_word(script) {
                    Some("pwd") => self.variable("PWD"),
                    Some("whoami") => self.variable("USER"),
                    _ => None,
                };
                or_source(same_as, source)
            }
            Part::Pipe(script) => {
                self.concurrently(|walker| walker.node(script))?;
                Arg::new("/dev/fd/63", true)
            }
            Part::Computed { inner, source } => {
                self.nested(|walker| {
                    for part in inner {
                        walker.part(part)?;
                    }
                    Ok(())
                })?;
                Arg::new(source, false)
            }
        };
        self.charge(value.text.len() / 64)?;
        Ok(value)
    }

    fn expand(&mut self, word: &Word) -> WalkResult<Vec<Arg>> {
        let mut pattern = String::new();
        let mut known = true;
        for part in word {
            let value = self.part(part)?;
            known &= value.known;
            let is_split = matches!(part, Part::Variable { quoted: false, .. } | Part::Output { quoted: false, .. });
            if is_split && value.known {
                known &= !value.text.contains(['*', '?', '[', '\\']);
                if word.len() == 1 {
                    return Ok(value.text.split_ascii_whitespace().map(|field| Arg::new(field, known)).collect());
                }
                known &= !value.text.is_empty() && !value.text.contains(char::is_whitespace);
            }
            match part {
                Part::Bare(_) => pattern.push_str(&value.text),
                _ => pattern.push_str(&glob::escape(&value.text)),
            }
        }
        let Some(patterns) = braces::expand(&pattern) else {
            return Ok(vec![Arg::new(glob::unescape(&pattern), false)]);
        };
        let has_quotes = word.iter().any(|part| !matches!(part, Part::Bare(_)));
        if patterns != [pattern.as_str()] {
            self.charge(patterns.len() * (1 + pattern.len() / 64))?;
            // Braces come first, so `$a{b,c}` reads other variables than `$a`.
            let extends_name = |pair: &[Part]| match pair {
                [Part::Variable { quoted: false, .. }, Part::Bare(next)] => !next.starts_with('/'),
                _ => false,
            };
            known &= !word.windows(2).any(extends_name) && !pattern.contains('$');
            // An empty result vanishes unless it was quoted, and `NAME=~` is no longer expanded.
            known &= !(pattern.contains("=~") || (has_quotes && patterns.iter().any(String::is_empty)));
        }
        let expands_tilde = match &word[..] {
            [Part::Bare(first), rest @ ..] => first.contains('~') && (rest.is_empty() || first.contains('/')),
            _ => false,
        };
        let mut args = Vec::new();
        for pattern in patterns.into_iter().filter(|pattern| !pattern.is_empty() || has_quotes || word.is_empty()) {
            let matches = match self.tilde(&pattern, expands_tilde) {
                Some(expanded) => self.glob(&expanded, known, glob::GlobRules::Unix)?,
                None => self.glob(&pattern, false, glob::GlobRules::Unix)?,
            };
            args.extend(matches);
        }
        Ok(args)
    }

    /// Expands the `~` at the start of a pattern or after its `NAME=`. `None` for one that is not surely home.
    fn tilde(&self, pattern: &str, is_unquoted: bool) -> Option<String> {
        let name = pattern.split_once('=').map(|(name, _)| name).filter(|name| is_name(name));
        let (start, value) = pattern.split_at(name.map_or(0, |name| name.len() + 1));
        match value.strip_prefix('~') {
            _ if name.is_some() && value.contains(":~") => None,
            None => Some(pattern.into()),
            Some(rest) if is_unquoted && (rest.is_empty() || rest.starts_with('/')) => {
                let home = self.variable("HOME").or_else(|| self.host.home().to_str().map(String::from))?;
                Some([start, &glob::escape(&home), rest].concat())
            }
            Some(_) => None,
        }
    }

    pub(super) fn glob(&mut self, pattern: &str, known: bool, rules: glob::GlobRules) -> WalkResult<Vec<Arg>> {
        let literal = glob::unescape(pattern);
        if !glob::has_wildcard(pattern) {
            return Ok(vec![Arg::new(literal, known)]);
        }
        let found = glob::expand(pattern, &self.shell.dirs, self.host, rules);
        self.charge(found.work)?;
        let source = Some(Rc::from(literal.as_str()));
        let known = known && found.is_complete;
        let texts = if found.paths.is_empty() { vec![literal] } else { found.paths };
        Ok(texts.into_iter().map(|text| Arg { text, known, glob: source.clone() }).collect())
    }
}

/// The command of a script that is a single bare word.
fn only_word(script: &SyntaxNode) -> Option<&str> {
    let SyntaxNode::Sequence(nodes) = script else { return None };
    let [SyntaxNode::Command(SimpleCommand { assignments, words, redirects })] = &nodes[..] else { return None };
    match &words[..] {
        [word] if assignments.is_empty() && redirects.is_empty() => match &word[..] {
            [Part::Bare(name)] => Some(name),
            _ => None,
        },
        _ => None,
    }
}
