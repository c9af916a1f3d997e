//! Changes to a config file that leave every other byte as it was.

use saphyr_parser::Marker;

use super::encoding::{self, Encoding};
use super::yaml::{self, YamlNode, YamlValue};
use super::{BadConfig, Config, Mode, keys};

/// A change to a config file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edit<'a> {
    /// Adds this exact text to `approved_commands`.
    Approve(&'a str),
    /// Sets `permission_mode`.
    SetMode(Mode),
}

impl Edit<'_> {
    /// The file's new content, with its comments, layout, line ends and encoding kept.
    ///
    /// The result is read back before it is returned, and must differ from the original by this change alone.
    pub fn apply(self, content: &[u8]) -> Result<Vec<u8>, BadConfig> {
        let (text, encoding) = encoding::decode(content)?;
        let root = yaml::parse(&text, encoding)?;
        let mut wanted = keys::apply(Config::default(), &root)?;
        let newline = ["\r\n", "\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n");
        let file = ConfigText { text: &text, root: &root, newline };
        let (key, drafts) = match self {
            Self::Approve(command) if wanted.approved_commands.iter().any(|known| known == command) => {
                return Ok(content.into());
            }
            Self::Approve(command) => {
                wanted.approved_commands.push(command.into());
                ("approved_commands", file.with_item("approved_commands", &quoted(command, encoding)))
            }
            Self::SetMode(mode) => {
                wanted.permission_mode = mode;
                ("permission_mode", file.with_scalar("permission_mode", &mode.to_string()))
            }
        };
        wanted.approved_commands.sort();
        let is_right = |draft: &[u8]| {
            let Ok(mut config) = Config::default().apply(draft) else { return false };
            config.approved_commands.sort();
            config == wanted
        };
        for draft in &drafts {
            let draft = encoding::encode(draft, encoding);
            if is_right(&draft) {
                return Ok(draft);
            }
        }
        let line = file.entry(key).map_or(1, |(key, _)| key.line());
        Err(BadConfig::new(line, "pct cannot edit this layout safely; make the change by hand").under(key))
    }
}

/// A file's text with its parsed tree. Where a change could go in several places, a method returns a draft of the
/// whole text for each, the tidiest first.
struct ConfigText<'a> {
    text: &'a str,
    root: &'a YamlNode,
    newline: &'static str,
}

impl ConfigText<'_> {
    fn with_scalar(&self, key: &str, scalar: &str) -> Vec<String> {
        match self.entry(key) {
            Some((key, value)) => vec![self.with_value(key, value, scalar)],
            None => self.with_entry(&[format!("{key}: {scalar}")], &format!("{key}: {scalar}")),
        }
    }

    fn with_item(&self, key: &str, item: &str) -> Vec<String> {
        let Some((key, value)) = self.entry(key) else {
            return self.with_entry(&[format!("{key}:"), format!("  - {item}")], &format!("{key}: [{item}]"));
        };
        let start = self.offset(value.span.start);
        match &value.value {
            YamlValue::List(items) if self.text[start..].starts_with('[') => {
                let comma = if items.is_empty() { "" } else { ", " };
                vec![self.splice(start + 1, start + 1, &format!("{item}{comma}"))]
            }
            YamlValue::List(items) => {
                let first = self.lines().nth(items[0].line() - 1).unwrap_or_default();
                let indent = &first[..first.len() - first.trim_start().len()];
                let line = format!("{indent}- {item}");
                vec![self.with_lines(self.last_line_of(key), &[&line]), self.with_lines(key.line(), &[&line])]
            }
            YamlValue::Text(_) => {
                let old = &self.text[start..self.end_of(value)];
                vec![self.with_value(key, value, &format!("[{old}, {item}]"))]
            }
            _ => {
                let line = format!("{}  - {item}", " ".repeat(key.span.start.col()));
                vec![self.with_lines(key.line(), &[line]), self.with_value(key, value, &format!("[{item}]"))]
            }
        }
    }

    fn with_value(&self, key: &YamlNode, value: &YamlNode, new: &str) -> String {
        if matches!(&value.value, YamlValue::Null(spelled) if spelled.is_empty()) {
            let end = self.end_of(key);
            let after = end + self.text[end..].find(':').map_or(0, |colon| colon + 1);
            return self.splice(after, after, &format!(" {new}"));
        }
        self.splice(self.offset(value.span.start), self.end_of(value), new)
    }

    /// Adds a key, written as `block` among `key: value` lines and as `flow` between braces.
    fn with_entry(&self, block: &[String], flow: &str) -> Vec<String> {
        let start = self.offset(self.root.span.start);
        if self.text[start..].starts_with('{') {
            let comma = if self.entries().is_empty() { "" } else { ", " };
            return vec![self.splice(start + 1, start + 1, &format!("{flow}{comma}"))];
        }
        let indent = " ".repeat(self.entries().first().map_or(0, |(key, _)| key.span.start.col()));
        let block: Vec<_> = block.iter().map(|line| format!("{indent}{line}")).collect();
        let mut drafts = vec![self.with_lines(self.lines().count(), &block)];
        if let Some((first_key, _)) = self.entries().first() {
            drafts.push(self.with_lines(first_key.line() - 1, &block));
        }
        drafts.push(self.with_lines(0, &block));
        drafts
    }

    /// Inserts `lines` after the line with the number `after`.
    fn with_lines(&self, after: usize, lines: &[impl AsRef<str>]) -> String {
        let at = self.lines().take(after).map(str::len).sum();
        let unfinished = at > 0 && !self.text[..at].ends_with(['\n', '\r']);
        let mut new = String::new();
        if unfinished {
            new.push_str(self.newline);
        }
        for line in lines {
            new.push_str(line.as_ref());
            new.push_str(self.newline);
        }
        self.splice(at, at, &new)
    }

    /// The last line of a key's value, leaving out the comments that introduce the next key.
    fn last_line_of(&self, key: &YamlNode) -> usize {
        let next = self.entries().iter().map(|(key, _)| key.line()).find(|line| *line > key.line());
        let lines = self.lines().zip(1..next.unwrap_or(usize::MAX));
        let filled = lines.filter(|(line, _)| line.trim_start().starts_with(|c| c != '#'));
        filled.last().map_or(key.line(), |(_, number)| number)
    }

    fn entries(&self) -> &[(YamlNode, YamlNode)] {
        self.root.entries().unwrap_or_default()
    }

    fn entry(&self, name: &str) -> Option<&(YamlNode, YamlNode)> {
        self.entries().iter().find(|(key, _)| key.text() == Ok(name))
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.split_inclusive(if self.text.contains('\n') { '\n' } else { '\r' })
    }

    /// Where a scalar ends. The parser's span of a quoted one includes the comment after it, so this finds the quote.
    fn end_of(&self, scalar: &YamlNode) -> usize {
        let start = self.offset(scalar.span.start);
        let mut chars = self.text[start..].char_indices().peekable();
        if let Some((_, quote @ ('"' | '\''))) = chars.next() {
            while let Some((at, c)) = chars.next() {
                let escapes =
                    if quote == '"' { c == '\\' } else { c == quote && chars.peek() == Some(&(at + 1, quote)) };
                if escapes {
                    chars.next();
                } else if c == quote {
                    return start + at + 1;
                }
            }
        }
        self.offset(scalar.span.end)
    }

    fn offset(&self, marker: Marker) -> usize {
        let line: usize = self.lines().take(marker.line().saturating_sub(1)).map(str::len).sum();
        self.text[line..].char_indices().nth(marker.col()).map_or(self.text.len(), |(at, _)| line + at)
    }

    fn splice(&self, start: usize, end: usize, new: &str) -> String {
        [&self.text[..start], new, &self.text[end..]].concat()
    }
}

/// Any text as a double-quoted scalar on one line.
fn quoted(text: &str, encoding: Encoding) -> String {
    let mut scalar = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => scalar.extend(['\\', c]),
            '\n' => scalar.push_str("\\n"),
            '\t' => scalar.push_str("\\t"),
            ' '..='~' => scalar.push(c),
            _ if c.is_alphanumeric() && encoding != Encoding::Legacy => scalar.push(c),
            '\0'..='\u{ffff}' => scalar.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => scalar.push_str(&format!("\\U{:08x}", u32::from(c))),
        }
    }
    scalar + "\""
}
