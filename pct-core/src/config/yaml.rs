//! YAML as a tree that remembers positions. Scalars stay text, so the command `true` is not a boolean.

use std::collections::HashMap;
use std::rc::Rc;

use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, Span};

use super::BadConfig;
use super::encoding::Encoding;

/// This comes along with text that is copied from a web page, and looks like a space.
pub(super) const NO_BREAK_SPACE: char = '\u{a0}';
const MAX_DEPTH: usize = 16;
/// The parser numbers anchors from 1.
const NO_ANCHOR: usize = 0;

#[derive(Debug, Clone)]
pub(super) struct YamlNode {
    pub value: YamlValue,
    /// All of a scalar; the opening of a list or a map.
    pub span: Span,
}

/// Children are shared, so that aliases of aliases cost nothing.
#[derive(Debug, Clone)]
pub(super) enum YamlValue {
    /// Nothing, `null` or `~`, as it was spelled.
    Null(Rc<str>),
    Text(Rc<str>),
    List(Rc<[YamlNode]>),
    Map(Rc<[(YamlNode, YamlNode)]>),
}

impl YamlNode {
    pub fn line(&self) -> usize {
        self.span.start.line()
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, YamlValue::Null(_))
    }

    pub fn error(&self, problem: impl Into<String>) -> BadConfig {
        BadConfig::new(self.line(), problem)
    }

    pub fn expected(&self, what: &str) -> BadConfig {
        let found = match &self.value {
            YamlValue::Null(_) => "nothing".into(),
            YamlValue::Text(text) => format!("{text:?}"),
            YamlValue::List(_) => "a list".into(),
            YamlValue::Map(_) => "`key: value` (put text that holds `: ` or starts with `{` in quotes)".into(),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    pub fn text(&self) -> Result<&str, BadConfig> {
        match &self.value {
            YamlValue::Text(text) => Ok(text),
            // To anyone who lists directories, a bare `~` is home.
            YamlValue::Null(text) if &**text == "~" => Ok(text),
            _ => Err(self.expected("text")),
        }
    }

    /// The items of a list. A lone scalar is a list of one.
    pub fn items(&self) -> Result<&[YamlNode], BadConfig> {
        match &self.value {
            YamlValue::Null(_) => Ok(&[]),
            YamlValue::Text(_) => Ok(std::slice::from_ref(self)),
            YamlValue::List(items) => Ok(items),
            YamlValue::Map(_) => Err(self.expected("a list, with `- ` before each entry")),
        }
    }

    pub fn entries(&self) -> Result<&[(YamlNode, YamlNode)], BadConfig> {
        let entries = match &self.value {
            YamlValue::Null(_) => return Ok(&[]),
            YamlValue::Map(entries) => entries,
            _ => return Err(self.expected("`key: value` lines")),
        };
        let mut seen = HashMap::new();
        for (key, _) in entries.iter() {
            let name = key.text()?;
            if let Some(first) = seen.insert(name, key.line()) {
                return Err(key.error(format!("{name} is already set on line {first}; keep one of them")));
            }
        }
        Ok(entries)
    }
}

/// A list or a map whose end has not been read yet.
struct OpenCollection {
    span: Span,
    anchor: usize,
    /// The items of a list, or the keys and values of a map in turn.
    nodes: Vec<YamlNode>,
}

pub(super) fn parse(text: &str, encoding: Encoding) -> Result<YamlNode, BadConfig> {
    let mut root = YamlNode { value: YamlValue::Null("".into()), span: Span::default() };
    let mut open: Vec<OpenCollection> = Vec::new();
    let mut anchors: HashMap<usize, YamlValue> = HashMap::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| syntax_error(&error, text))?;
        let fail = |problem: &str| Err(BadConfig::new(span.start.line(), problem));
        let (value, span, anchor) = match event {
            Event::Scalar(scalar, ..) if encoding == Encoding::Legacy && !is_trusted(&scalar, span, text) => {
                return fail("this line is not UTF-8; save the file as UTF-8");
            }
            Event::Scalar(scalar, ScalarStyle::Plain, anchor, _)
                if matches!(&*scalar, "" | "~" | "null" | "Null" | "NULL") =>
            {
                let spelled = if span.is_empty() { "" } else { &scalar };
                (YamlValue::Null(spelled.into()), span, anchor)
            }
            Event::Scalar(scalar, _, anchor, _) => (YamlValue::Text(scalar.into()), span, anchor),
            Event::Alias(anchor) => match anchors.get(&anchor) {
                Some(value) => (value.clone(), span, NO_ANCHOR),
                None => return fail("this alias refers to itself"),
            },
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == MAX_DEPTH => {
                return fail("this is nested too deeply");
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push(OpenCollection { span, anchor, nodes: Vec::new() });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(OpenCollection { span, anchor, nodes }) = open.pop() else { continue };
                let value = match event {
                    Event::SequenceEnd => YamlValue::List(nodes.into()),
                    _ => {
                        let (pairs, _) = nodes.as_chunks();
                        YamlValue::Map(pairs.iter().cloned().map(|[key, value]| (key, value)).collect())
                    }
                };
                (value, span, anchor)
            }
            _ => continue,
        };
        if anchor != NO_ANCHOR {
            anchors.insert(anchor, value.clone());
        }
        let node = YamlNode { value, span };
        if let Some(parent) = open.last_mut() {
            parent.nodes.push(node);
        } else if !node.is_null() {
            if !root.is_null() {
                return Err(node.error("a second document starts here; remove the `---` above it"));
            }
            root = node;
        }
    }
    Ok(root)
}

/// Whether a scalar from a file in an unknown code page got its non-ASCII characters from escapes alone.
fn is_trusted(scalar: &str, span: Span, text: &str) -> bool {
    scalar.is_ascii() || text.chars().skip(span.start.index()).take(span.len()).all(|c| c.is_ascii())
}

fn syntax_error(error: &ScanError, text: &str) -> BadConfig {
    let line = error.marker().line().clamp(1, text.lines().count().max(1));
    let source = text.lines().nth(line - 1).unwrap_or_default();
    let hint = if text.lines().take(line).any(|line| line.contains(NO_BREAK_SPACE)) {
        "; replace the no-break spaces on or above this line with plain ones"
    } else if error.info().contains("tab") {
        "; indent with spaces, not tabs"
    } else if source.contains('\\') && source.contains('"') {
        "; put text that holds a backslash in single quotes"
    } else {
        ""
    };
    BadConfig::new(line, format!("not valid YAML at `{:.60}`: {}{hint}", source.trim(), error.info()))
}
