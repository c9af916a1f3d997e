//! An entry of an allow or block list.

use std::sync::OnceLock;

use fancy_regex::{Expr, Regex, RegexBuilder};

const BACKTRACK_LIMIT: usize = 100_000;

/// An entry of an allow or block list. It applies to each simple command of a script.
#[derive(Debug, Clone)]
pub struct CommandPattern {
    pattern: String,
    description: String,
    regex: Option<LazyRegex>,
}

/// host-terminal-mcp's generated file holds a dozen regexes, and compiling them costs more than running a command.
#[derive(Debug, Clone)]
struct LazyRegex {
    /// Text that every match contains.
    literals: Vec<String>,
    compiled: OnceLock<Option<Regex>>,
}

impl CommandPattern {
    pub(super) fn new(pattern: &str, description: &str, is_regex: bool) -> Result<Self, String> {
        let regex = if is_regex { Some(LazyRegex::new(pattern)?) } else { None };
        Ok(Self { pattern: pattern.into(), description: description.into(), regex })
    }

    /// The leading words of a command, or a regex that matches from its start.
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// What the entry is for; may be empty.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Whether [`pattern`](Self::pattern) is a regex.
    pub fn is_regex(&self) -> bool {
        self.regex.is_some()
    }

    /// How many of a command's leading words the pattern covers: 0 if it does not match, and `None` if it is a regex
    /// that could not be run to its end.
    pub fn matched_words(&self, words: &[&str]) -> Option<usize> {
        let Some(regex) = &self.regex else { return Some(self.leading_words(words)) };
        let line = words.join(" ");
        if !regex.literals.iter().all(|literal| line.contains(literal)) {
            return Some(0);
        }
        let compiled = regex.compiled.get_or_init(|| compile(&self.pattern).ok()).as_ref()?;
        let Some(found) = compiled.find(&line).ok()? else { return Some(0) };
        let mut covered = 0;
        let mut word_start = 0;
        while covered < words.len() && word_start < found.end() {
            word_start += words[covered].len() + 1;
            covered += 1;
        }
        Some(covered.max(1))
    }

    /// How many words a pattern that is no regex covers. A word with a space in it has to be quoted in the pattern.
    fn leading_words(&self, words: &[&str]) -> usize {
        let mut rest = self.pattern.trim();
        for (index, word) in words.iter().enumerate() {
            let end = match rest.chars().next() {
                Some(quote @ ('"' | '\'')) => rest[1..].strip_prefix(word).and_then(|end| end.strip_prefix(quote)),
                _ if word.contains(char::is_whitespace) || word.is_empty() => None,
                _ => rest.strip_prefix(word),
            };
            match end {
                Some("") => return index + 1,
                Some(end) if end.starts_with(char::is_whitespace) => rest = end.trim_start(),
                _ => break,
            }
        }
        0
    }
}

impl PartialEq for CommandPattern {
    fn eq(&self, other: &Self) -> bool {
        self.pattern == other.pattern && self.description == other.description && self.is_regex() == other.is_regex()
    }
}

impl Eq for CommandPattern {}

impl LazyRegex {
    fn new(pattern: &str) -> Result<Self, String> {
        let invalid = |error| format!("{pattern:?} is not a valid regex: {error}");
        let tree = Expr::parse_tree(pattern).map_err(invalid)?;
        // These are the forms that can parse and still fail to compile.
        let may_not_compile = ["[", "{", "(?", "\\p", "\\P"].iter().any(|form| pattern.contains(form));
        let compiled =
            if may_not_compile { OnceLock::from(Some(compile(pattern).map_err(invalid)?)) } else { OnceLock::new() };
        let mut literals = Vec::new();
        if let Expr::Concat(parts) = &tree.expr {
            let runs = parts.split(|part| literal(part).is_none());
            literals.extend(runs.map(|run| run.iter().filter_map(literal).collect::<String>()));
        }
        Ok(Self { literals, compiled })
    }
}

fn literal(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Literal { val, casei: false } => Some(val),
        _ => None,
    }
}

fn compile(pattern: &str) -> Result<Regex, fancy_regex::Error> {
    RegexBuilder::new(&format!(r"\A(?:{pattern})")).backtrack_limit(BACKTRACK_LIMIT).build()
}
