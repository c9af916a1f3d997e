//! Here-documents: announced on one line, read after it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{BashParser, Part, Word};

pub(super) struct PendingHeredoc {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Word>>,
}

impl BashParser<'_> {
    pub(super) fn open_heredoc(&mut self, word: &Word, source: &str, strips_tabs: bool) -> Rc<OnceCell<Word>> {
        if source.contains(['$', '`', '\n', '(']) || source.contains(char::is_control) {
            self.note_fault("a here-document's delimiter is not a plain word");
        }
        let texts = word.iter().map(|part| match part {
            Part::Bare(text) | Part::Quoted(text) => text,
            _ => source,
        });
        let body = Rc::default();
        let expands = !source.contains(['\'', '"', '\\']);
        self.heredocs.push(PendingHeredoc { delimiter: texts.collect(), expands, strips_tabs, body: Rc::clone(&body) });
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
        if !self.heredocs.is_empty() {
            self.heredocs.clear();
            self.note_fault("a here-document has no body");
        }
    }

    fn heredoc_text(&mut self, heredoc: &PendingHeredoc) -> String {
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
        self.note_fault(&format!("a here-document has no line {:.24} to end it", heredoc.delimiter));
        text
    }

    /// Reads one line. With `joins`, a backslash at its end joins the next line to it.
    fn heredoc_line(&mut self, joins: bool) -> String {
        let mut line = String::new();
        loop {
            let piece = self.take_until(|c| c == '\n');
            let backslashes = piece.len() - piece.trim_end_matches('\\').len();
            let has_line_end = self.eat("\n");
            let goes_on = has_line_end && joins && backslashes % 2 == 1;
            if !goes_on {
                return line + piece;
            }
            line.push_str(&piece[..piece.len() - 1]);
        }
    }
}
