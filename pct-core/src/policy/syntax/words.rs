//! Words: quotes, escapes and expansions.

use super::{BashParser, Part, SyntaxNode, Word, ends_word, is_name};
use crate::vt::ascii::{BEL, BS, ESC, FF, VT};

/// How far to look for the `))` that tells arithmetic from two subshells.
const ARITHMETIC_LOOKAHEAD: usize = 1024;

impl<'a> BashParser<'a> {
    pub(super) fn word(&mut self) -> Option<Word> {
        self.skip_blanks();
        let mut word = Word::new();
        while let Some(c) = self.peek() {
            if self.eat("<(") || self.eat(">(") {
                word.push(Part::Pipe(self.substitution()));
            } else if ends_word(c) {
                break;
            } else if !self.special(&mut word) {
                push_bare(&mut word, self.take_until(|c| ends_word(c) || "\\'\"$`".contains(c)));
            }
        }
        self.count_node();
        if let [Part::Bare(text)] = &word[..]
            && text.starts_with('{')
            && self.rest.starts_with(['<', '>'])
        {
            self.note_fault("a redirection assigns to a variable");
        }
        (!word.is_empty()).then_some(word)
    }

    /// Reads an escape, a quotation or an expansion, if one starts here.
    fn special(&mut self, word: &mut Word) -> bool {
        if self.eat("\\") {
            match self.next() {
                Some('\n') => {}
                Some(escaped) => push_quoted(word, escaped.encode_utf8(&mut [0; 4])),
                None => self.note_fault("a backslash ends the text"),
            }
        } else if self.eat("'") {
            push_quoted(word, self.take_until(|c| c == '\''));
            self.close("'");
        } else if self.eat("\"") {
            self.interpolated(word, Some('"'));
            self.close("\"");
        } else {
            return self.expansion(word, false);
        }
        self.count_node();
        true
    }

    /// Reads the inside of double quotes, or with no `end`, of a here-document.
    pub(super) fn interpolated(&mut self, word: &mut Word, end: Option<char>) {
        let is_special = |c: char| Some(c) == end || "\\$`".contains(c);
        loop {
            push_quoted(word, self.take_until(is_special));
            if self.eat("\\\n") {
                continue;
            }
            if self.eat("\\") {
                match self.peek() {
                    Some(escaped) if is_special(escaped) => {
                        self.next();
                        push_quoted(word, escaped.encode_utf8(&mut [0; 4]));
                    }
                    _ => push_quoted(word, "\\"),
                }
            } else if !self.expansion(word, true) {
                return;
            }
        }
    }

    /// Reads an expansion if one starts here, and says whether it did.
    fn expansion(&mut self, word: &mut Word, quoted: bool) -> bool {
        let start = self.rest;
        if self.eat("`") {
            let script = self.backticks(quoted);
            word.push(Part::Output { script, source: self.since(start).into(), quoted });
        } else if self.eat("$") {
            while self.eat("\\\n") {}
            word.extend(self.dollar(start, quoted));
        } else {
            return false;
        }
        self.count_node();
        true
    }

    /// Reads what follows a `$`. Before a double quote the `$` means nothing, and gives no part.
    fn dollar(&mut self, start: &'a str, quoted: bool) -> Option<Part> {
        let part = match self.peek() {
            Some('(') if self.at_arithmetic() => self.arithmetic(start),
            Some('(') => {
                self.next();
                Part::Output { script: self.substitution(), source: self.since(start).into(), quoted }
            }
            Some('{') => self.parameter(start, quoted),
            Some('[') => self.computed(start, '[', ']'),
            Some('\'') if !quoted => Part::Quoted(self.ansi_c()),
            Some('"') if !quoted => return None,
            Some(c) if c.is_ascii_digit() || "?$!#@*-".contains(c) => {
                self.next();
                // bash's parser and its expander disagree on which `$` these belong to.
                if c == '$' && self.rest.starts_with(['(', '{', '[', '\'', '\\', '$']) {
                    self.note_fault("$$ runs into another expansion");
                }
                Part::Variable { name: c.into(), quoted }
            }
            Some(c) if c.is_ascii_alphabetic() || c == '_' => {
                let mut name = String::new();
                loop {
                    name.push_str(self.take_until(|c| !c.is_ascii_alphanumeric() && c != '_'));
                    if !self.eat("\\\n") {
                        break Part::Variable { name, quoted };
                    }
                }
            }
            _ => Part::Quoted("$".into()),
        };
        Some(part)
    }

    fn parameter(&mut self, start: &'a str, quoted: bool) -> Part {
        let inside = &self.rest[1..];
        let name_len = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(0);
        let (name, after) = inside.split_at(name_len);
        if is_name(name) && after.starts_with('}') {
            self.rest = &after[1..];
            return Part::Variable { name: name.into(), quoted };
        }
        // Since bash 5.3, `${ commands; }` is a substitution.
        if inside.starts_with([' ', '\t', '\n', '|']) {
            self.rest = &inside[1..];
            let script = self.nested(|parser| parser.list(&["}"]));
            self.close("}");
            return Part::Output { script, source: self.since(start).into(), quoted };
        }
        self.computed(start, '{', '}')
    }

    pub(super) fn at_arithmetic(&self) -> bool {
        let Some(inside) = self.rest.strip_prefix("((") else { return false };
        let mut open = 0;
        for (at, byte) in inside.bytes().enumerate().take(ARITHMETIC_LOOKAHEAD) {
            match byte {
                b'(' => open += 1,
                b')' if open == 0 => return inside[at..].starts_with("))"),
                b')' => open -= 1,
                _ => {}
            }
        }
        false
    }

    pub(super) fn arithmetic(&mut self, start: &'a str) -> Part {
        self.computed(start, '(', ')')
    }

    /// Reads from an `open` to its `close`, keeping the expansions between them.
    fn computed(&mut self, start: &'a str, open: char, close: char) -> Part {
        let mut inner = Word::new();
        self.next();
        self.nested(|parser| {
            let mut level = 1;
            while level > 0 {
                if open == '{' && parser.eat("<(") {
                    inner.push(Part::Pipe(parser.substitution()));
                } else if !parser.special(&mut inner) {
                    match parser.next() {
                        Some(c) if c == open && open != '{' => level += 1,
                        Some(c) if c == close => level -= 1,
                        Some(_) => {}
                        None => {
                            parser.note_fault(&format!("a closing {close} is missing"));
                            break;
                        }
                    }
                }
            }
        });
        Part::Computed { inner, source: self.since(start).into() }
    }

    /// Reads commands up to and including a `)`.
    fn substitution(&mut self) -> SyntaxNode {
        let start = self.rest;
        let outer_heredocs = std::mem::take(&mut self.heredocs);
        let was_in_substitution = self.in_substitution;
        self.in_substitution = true;
        let script = self.nested(|parser| parser.list(&[")"]));
        self.close(")");
        self.check_heredocs_ended();
        self.heredocs = outer_heredocs;
        self.in_substitution = was_in_substitution;
        // Versions of bash disagree on where such a here-document starts.
        if !self.heredocs.is_empty() && self.since(start).contains('\n') {
            self.note_fault("a substitution runs into a here-document");
        }
        script
    }

    fn backticks(&mut self, quoted: bool) -> SyntaxNode {
        let mut text = String::new();
        loop {
            text.push_str(self.take_until(|c| c == '`' || c == '\\'));
            if !self.eat("\\") {
                break;
            }
            match self.next() {
                Some(c) if "$`\\".contains(c) || (quoted && c == '"') => text.push(c),
                Some('\n') => {}
                Some(other) => text.extend(['\\', other]),
                None => text.push('\\'),
            }
        }
        self.close("`");
        self.embedded(&text, |parser| parser.list(&[]))
    }

    /// Reads `'...'` after a `$`.
    fn ansi_c(&mut self) -> String {
        self.next();
        let mut text = String::new();
        loop {
            text.push_str(self.take_until(|c| c == '\'' || c == '\\'));
            if !self.eat("\\") {
                break;
            }
            if self.rest.starts_with(|c: char| c.is_digit(8)) {
                text.push(self.code_point(8, 3));
                continue;
            }
            match self.next() {
                Some('x') => text.push(self.code_point(16, 2)),
                Some('u') => text.push(self.code_point(16, 4)),
                Some('U') => text.push(self.code_point(16, 8)),
                Some('c') => self.note_fault("\\c is not supported"),
                Some(c) => match ansi_c_escape(c) {
                    Some(byte) => text.push(char::from(byte)),
                    None => text.extend(['\\', c]),
                },
                None => {}
            }
        }
        self.close("'");
        // bash ends the string at a NUL.
        text.truncate(text.find('\0').unwrap_or(text.len()));
        text
    }

    fn code_point(&mut self, radix: u32, most: usize) -> char {
        let length = self.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        let value = u32::from_str_radix(digits, radix).ok().map(|value| if radix == 8 { value % 256 } else { value });
        if value.is_none_or(|value| value > 0x7f) {
            self.note_fault("an escape in $'...' is not ASCII");
        }
        value.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER)
    }
}

/// What a backslash and `letter` stand for in `$'...'`.
fn ansi_c_escape(letter: char) -> Option<u8> {
    match letter {
        'a' => Some(BEL),
        'b' => Some(BS),
        'e' | 'E' => Some(ESC),
        'f' => Some(FF),
        'n' => Some(b'\n'),
        'r' => Some(b'\r'),
        't' => Some(b'\t'),
        'v' => Some(VT),
        '\\' | '\'' | '"' | '?' => Some(letter as u8),
        _ => None,
    }
}

fn push_bare(word: &mut Word, text: &str) {
    match word.last_mut() {
        Some(Part::Bare(last)) => last.push_str(text),
        _ => word.push(Part::Bare(text.into())),
    }
}

fn push_quoted(word: &mut Word, text: &str) {
    match word.last_mut() {
        Some(Part::Quoted(last)) => last.push_str(text),
        _ => word.push(Part::Quoted(text.into())),
    }
}
