//! One command of plain words: the only text that means the same to pct and to a shell that is not bash.

use super::super::Syntax;

/// The text from the first word that is not plain.
pub(super) fn first_special_word(text: &str, syntax: Syntax) -> Option<&str> {
    let (bare, quotes, in_quotes) = match syntax {
        Syntax::PowerShell => ("-_./\\:=+~*?", "\"'", " "),
        Syntax::Cmd => ("-_./\\:=+~*?", "\"", " "),
        Syntax::Bash | Syntax::OtherUnix => ("-_./:=+~,@%", "\"'", " *?#^|&;<>()[]{}"),
    };
    let is_bare = |c: char| c.is_alphanumeric() || bare.contains(c);
    let mut rest = text.trim_end_matches(['\r', '\n']).trim_start_matches(' ');
    while !rest.is_empty() {
        let after = match rest.chars().next().filter(|c| quotes.contains(*c)) {
            // A backslash before the quote escapes it for some Windows programs, and PowerShell 5.1 drops "".
            Some(quote) => rest[1..]
                .split_once(quote)
                .filter(|(inside, _)| inside.chars().all(|c| is_bare(c) || in_quotes.contains(c)))
                .filter(|(inside, _)| !inside.ends_with('\\') && !inside.is_empty())
                .map(|(_, after)| after),
            // zsh turns `=name` into a path.
            None if rest.starts_with('=') => None,
            None => Some(rest.trim_start_matches(is_bare)),
        };
        match after {
            Some(after) if after.is_empty() || after.starts_with(' ') => rest = after.trim_start_matches(' '),
            _ => return rest.split(' ').next(),
        }
    }
    None
}
