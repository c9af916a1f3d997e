//! Quoting for the shells that descend from sh.

/// Words that mean something else at the start of a command, in one shell or another.
const KEYWORDS: [&str; 21] = [
    "begin", "case", "coproc", "do", "done", "elif", "else", "end", "esac", "fi", "for", "foreach", "function", "if",
    "in", "repeat", "select", "switch", "then", "until", "while",
];

pub(super) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// `words` as a command, with `quote` applied to those that would not stand for themselves.
pub(super) fn join(words: &[&str], quote: impl Fn(&str) -> String) -> String {
    let words = words.iter().enumerate().map(|(at, &word)| {
        let has_plain_characters = word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:+=".contains(c));
        // zsh expands `=name` to the path of that program.
        let expands = word.starts_with('=');
        let is_syntax = at == 0 && (word.contains('=') || KEYWORDS.contains(&word));
        let is_plain = !word.is_empty() && has_plain_characters && !expands && !is_syntax;
        if is_plain { word.to_owned() } else { quote(word) }
    });
    words.collect::<Vec<_>>().join(" ")
}
