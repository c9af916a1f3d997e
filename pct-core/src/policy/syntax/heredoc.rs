//! Here-documents: announced on one line, read after it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Parser, Part, Word};

pub(super) struct Pending {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Word>>,
}

impl Parser<'_> {
    pub(super) fn open_heredoc(&mut self, word: &Word, source: &str, strips_tabs: bool) -> Rc<OnceCell<Word>> {
        if source.contains(['$', '`', '\n', '(']) || source.contains(char::is_control) {
            self.fault("a here-document's delimiter is not a plain word");
        }
        let texts = word.iter().map(|part| match part {
            Part::Bare(text) | Part::Quoted(text) => text,
            _ => source,
        });
        let (body, expands) = (Rc::default(), !source.contains(['\'', '"', '\\']));
        self.heredocs.push(Pending { delimiter: texts.collect(), expands, strips_tabs, body: Rc::clone(&body) });
        body
    }

    pub(super) fn read_heredocs(&mut self) {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let text = self.heredoc_text(&heredoc);
            let mut word = Word::new();
            if heredoc.expands {
                self.embedded(&text, |parser| parser.interpolated(&mut word, None));
            } else {
                word.push(Part::Quoted(text));
            }
            heredoc.body.get_or_init(|| word);
        }
    }

    pub(super) fn check_heredocs_ended(&mut self) {
        if !std::mem::take(&mut self.heredocs).is_empty() {
            self.fault("a here-document has no body");
        }
    }

    fn heredoc_text(&mut self, heredoc: &Pending) -> String {
        let mut text = String::new();
        while !self.rest.is_empty() {
            if heredoc.strips_tabs {
                self.take_until(|c| c != '\t');
            }
            let start = self.rest;
            let line = self.heredoc_line(heredoc.expands);
            match line.strip_prefix(&heredoc.delimiter) {
                Some("") => return text,
                // Inside a substitution, bash also takes `EOF)` for the end.
                Some(after) if self.in_substitution && after.contains(')') => {
                    self.rest = start.strip_prefix(&heredoc.delimiter).unwrap_or(start);
                    break;
                }
                _ => text.extend([&line, "\n"]),
            }
        }
        self.fault(&format!("a here-document has no line {:.24} to end it", heredoc.delimiter));
        text
    }

    fn heredoc_line(&mut self, joins: bool) -> String {
        let mut line = String::new();
        loop {
            let piece = self.take_until(|c| c == '\n');
            let backslashes = piece.len() - piece.trim_end_matches('\\').len();
            if !(self.eat("\n") && joins && backslashes % 2 == 1) {
                return line + piece;
            }
            line.push_str(&piece[..piece.len() - 1]);
        }
    }
}
