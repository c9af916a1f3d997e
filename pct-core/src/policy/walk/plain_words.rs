//! One command of plain words: the only text that means the same to pct and to a shell that is not bash.

use crate::policy::Syntax;

/// What a plain word may hold in one shell, besides letters and digits.
struct PlainCharacters {
    bare: &'static str,
    quotes: &'static str,
    /// What it may hold between quotes, besides the bare characters.
    quoted: &'static str,
}

/// The first word that is not plain.
pub(super) fn first_special_word(text: &str, syntax: Syntax) -> Option<&str> {
    let plain = match syntax {
        Syntax::PowerShell => PlainCharacters { bare: "-_./\\:=+~*?", quotes: "\"'", quoted: " " },
        Syntax::Cmd => PlainCharacters { bare: "-_./\\:=+~*?", quotes: "\"", quoted: " " },
        Syntax::Bash | Syntax::OtherUnix => {
            PlainCharacters { bare: "-_./:=+~,@%", quotes: "\"'", quoted: " *?#^|&;<>()[]{}" }
        }
    };
    let mut rest = text.trim_end_matches(['\r', '\n']).trim_start_matches(' ');
    while !rest.is_empty() {
        match plain.skip_word(rest) {
            Some(after) if after.is_empty() || after.starts_with(' ') => rest = after.trim_start_matches(' '),
            _ => return rest.split(' ').next(),
        }
    }
    None
}

impl PlainCharacters {
    /// What follows the plain characters, or the plain quoted word, that `text` starts with.
    fn skip_word<'a>(&self, text: &'a str) -> Option<&'a str> {
        let is_bare = |c: char| c.is_alphanumeric() || self.bare.contains(c);
        match text.chars().next()? {
            // zsh turns `=name` into a path.
            '=' => None,
            quote if self.quotes.contains(quote) => {
                let (inside, after) = text[1..].split_once(quote)?;
                let is_plain = inside.chars().all(|c| is_bare(c) || self.quoted.contains(c));
                // A backslash before the quote escapes it for some Windows programs, and PowerShell 5.1 drops "".
                let is_unambiguous = !inside.ends_with('\\') && !inside.is_empty();
                (is_plain && is_unambiguous).then_some(after)
            }
            _ => Some(text.trim_start_matches(is_bare)),
        }
    }
}
