//! Words: quotes, escapes and expansions.

use super::{Node, Parser, Part, Word, ends_word, is_name};

/// How far to look for the `))` that tells arithmetic from two subshells.
const ARITHMETIC_LOOKAHEAD: usize = 1024;

impl<'a> Parser<'a> {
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
        self.count_piece();
        if let [Part::Bare(text)] = &word[..]
            && text.starts_with('{')
            && self.rest.starts_with(['<', '>'])
        {
            self.fault("a redirection assigns to a variable");
        }
        (!word.is_empty()).then_some(word)
    }

    /// Reads an escape, a quotation or an expansion, if one starts here.
    fn special(&mut self, word: &mut Word) -> bool {
        if self.eat("\\") {
            match self.next() {
                Some('\n') => {}
                Some(escaped) => push_quoted(word, escaped.encode_utf8(&mut [0; 4])),
                None => self.fault("a backslash ends the text"),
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
        self.count_piece();
        true
    }

    /// Reads the inside of double quotes, or with no `end`, of a here-document.
    pub(super) fn interpolated(&mut self, word: &mut Word, end: Option<char>) {
        loop {
            push_quoted(word, self.take_until(|c| Some(c) == end || "\\$`".contains(c)));
            if self.eat("\\\n") {
            } else if self.eat("\\") {
                match self.peek().filter(|c| Some(*c) == end || "\\$`".contains(*c)) {
                    Some(escaped) => {
                        self.next();
                        push_quoted(word, escaped.encode_utf8(&mut [0; 4]));
                    }
                    None => push_quoted(word, "\\"),
                }
            } else if !self.expansion(word, true) {
                return;
            }
        }
    }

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
        self.count_piece();
        true
    }

    fn dollar(&mut self, start: &'a str, quoted: bool) -> Option<Part> {
        Some(match self.peek() {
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
                    self.fault("$$ runs into another expansion");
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
        })
    }

    fn parameter(&mut self, start: &'a str, quoted: bool) -> Part {
        let inside = &self.rest[1..];
        let (name, after) = inside.split_at(inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(0));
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
                if parser.rest.starts_with("<(") && open == '{' {
                    parser.eat("<(");
                    inner.push(Part::Pipe(parser.substitution()));
                } else if !parser.special(&mut inner) {
                    match parser.next() {
                        Some(c) if c == open && open != '{' => level += 1,
                        Some(c) if c == close => level -= 1,
                        Some(_) => {}
                        None => return parser.fault(&format!("a closing {close} is missing")),
                    }
                }
            }
        });
        Part::Computed { inner, source: self.since(start).into() }
    }

    /// Reads commands up to and including a `)`.
    fn substitution(&mut self) -> Node {
        let start = self.rest;
        let outer = (std::mem::take(&mut self.heredocs), std::mem::replace(&mut self.in_substitution, true));
        let script = self.nested(|parser| parser.list(&[")"]));
        self.close(")");
        self.check_heredocs_ended();
        (self.heredocs, self.in_substitution) = outer;
        // Versions of bash disagree on where such a here-document starts.
        if !self.heredocs.is_empty() && self.since(start).contains('\n') {
            self.fault("a substitution runs into a here-document");
        }
        script
    }

    fn backticks(&mut self, quoted: bool) -> Node {
        let mut text = String::new();
        loop {
            text.push_str(self.take_until(|c| c == '`' || c == '\\'));
            if !self.eat("\\") {
                break;
            }
            match self.next() {
                Some(c) if "$`\\".contains(c) || (quoted && c == '"') => text.push(c),
                Some('\n') => {}
                other => text.extend(['\\'].into_iter().chain(other)),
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
                Some('c') => self.fault("\\c is not supported"),
                Some(c) => match "abeEfnrtv\\'\"?".find(c) {
                    Some(index) => text.push(char::from(b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?"[index])),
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
            self.fault("an escape in $'...' is not ASCII");
        }
        value.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER)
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
