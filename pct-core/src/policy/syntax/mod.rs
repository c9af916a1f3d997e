//! Bash syntax, read for a guard and not for an interpreter.
//!
//! The parser never backtracks and never gives up. After a syntax error it notes the fault and reads on, because bash
//! runs the lines before the error, and a blocked command must be found wherever it is. The tree keeps only what
//! decides a verdict: which commands may run, and whether their effect on the shell lasts.
//!
//! brush-parser 0.4 is the crate for this job, but it cannot take hostile text: it panics on `99999999999>x`, does not
//! return from `cat <<'' `, takes exponential time over nested `case`, and reads `( ( sudo ls ) )` as arithmetic.

mod commands;
mod heredoc;
mod words;

use std::cell::OnceCell;
use std::rc::Rc;

/// How deeply constructs may nest. It bounds the recursion of everything that handles the tree.
pub(super) const MAX_DEPTH: usize = 40;
const MAX_NODES: usize = 100_000;

#[derive(Debug)]
pub(super) enum SyntaxNode {
    Command(SimpleCommand),
    /// One after the other.
    Sequence(Vec<SyntaxNode>),
    /// The first, then each of the rest on a condition.
    Chain(Box<SyntaxNode>, Vec<(ChainOperator, SyntaxNode)>),
    Pipeline(Vec<SyntaxNode>),
    Subshell(Box<SyntaxNode>),
    Background(Box<SyntaxNode>),
    /// It may not run at all.
    Branch(Box<SyntaxNode>),
    While(Box<SyntaxNode>),
    For {
        name: String,
        values: Vec<Word>,
        body: Box<SyntaxNode>,
    },
    Function {
        name: String,
        body: Box<SyntaxNode>,
    },
    /// Words that are expanded and not run, such as the subject of `case`.
    Words(Vec<Word>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ChainOperator {
    And,
    Or,
}

#[derive(Debug, Default)]
pub(super) struct SimpleCommand {
    pub assignments: Vec<Word>,
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
}

impl SimpleCommand {
    /// A file that cannot be opened keeps the command from running.
    pub fn may_not_start(&self) -> bool {
        self.redirects.iter().any(|redirect| matches!(redirect, Redirect::Read(_)))
    }
}

#[derive(Debug)]
pub(super) enum Redirect {
    Read(Word),
    Write(Word),
    /// `>&` or `<&`: a descriptor, or else a file to write.
    Duplicate(Word),
    /// A here-string or a here-document, whose body comes after the end of the line.
    Text(Rc<OnceCell<Word>>),
}

pub(super) type Word = Vec<Part>;

#[derive(Debug)]
pub(super) enum Part {
    /// Subject to brace, tilde and glob expansion.
    Bare(String),
    Quoted(String),
    Variable {
        name: String,
        quoted: bool,
    },
    /// `$(...)` or backticks.
    Output {
        script: SyntaxNode,
        source: String,
        quoted: bool,
    },
    /// `<(...)` or `>(...)`.
    Pipe(SyntaxNode),
    /// Arithmetic, an array or a parameter with operators, with the expansions inside it.
    Computed {
        inner: Word,
        source: String,
    },
}

#[derive(Debug)]
pub(super) struct Script {
    pub root: SyntaxNode,
    /// The first thing that bash would reject, or might read in another way.
    pub fault: Option<String>,
}

/// The text is too large or too deeply nested to be read to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the command is too large or too deeply nested to check; put it in a script file, or split it")]
pub struct TooComplex;

/// Reads a script that is itself nested `depth` levels deep.
pub(super) fn parse(text: &str, depth: usize) -> Result<Script, TooComplex> {
    let mut parser = BashParser::new(text, depth, 0);
    let root = parser.list(&[]);
    parser.check_heredocs_ended();
    if parser.overflowed {
        return Err(TooComplex);
    }
    Ok(Script { root, fault: parser.fault })
}

struct BashParser<'a> {
    rest: &'a str,
    depth: usize,
    nodes_read: usize,
    overflowed: bool,
    fault: Option<String>,
    heredocs: Vec<heredoc::PendingHeredoc>,
    in_substitution: bool,
}

impl<'a> BashParser<'a> {
    fn new(rest: &'a str, depth: usize, nodes_read: usize) -> Self {
        Self { rest, depth, nodes_read, overflowed: false, fault: None, heredocs: Vec::new(), in_substitution: false }
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    /// Steps over `text` if it comes next, and says whether it did.
    fn eat(&mut self, text: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(text) else { return false };
        self.rest = rest;
        true
    }

    fn take_until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(stop).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// The text that has been read since `self.rest` was `start`.
    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn note_fault(&mut self, fault: &str) {
        if self.fault.is_none() {
            self.fault = Some(fault.into());
        }
    }

    /// Steps over `closer`, which has to come next.
    fn close(&mut self, closer: &str) {
        if !self.eat(closer) {
            self.note_fault(&format!("a closing {closer} is missing"));
        }
    }

    /// Gives up on a text that is over the limits. Emptying the input ends every loop of the parser.
    fn overflow(&mut self) {
        self.overflowed = true;
        self.rest = "";
    }

    fn count_node(&mut self) {
        self.nodes_read += 1;
        if self.nodes_read > MAX_NODES {
            self.overflow();
        }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.overflow();
        }
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads text that had to be unescaped first, under the same limits.
    fn embedded<T>(&mut self, text: &str, read: impl FnOnce(&mut BashParser) -> T) -> T {
        let mut inner = BashParser::new(text, self.depth, self.nodes_read);
        let result = inner.nested(read);
        inner.check_heredocs_ended();
        self.nodes_read = inner.nodes_read;
        if let Some(fault) = &inner.fault {
            self.note_fault(fault);
        }
        if inner.overflowed {
            self.overflow();
        }
        result
    }
}

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
