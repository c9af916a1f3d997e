//! Finds the literal values that a command's text gives to variables.
//!
//! This is a search, not a parse: an assignment also counts inside quotes, as in `ssh host 'TOKEN=... run'`.

/// Room for the largest private keys.
const MAX_VALUE: usize = 16 * 1024;
const MAX_NAME: usize = 128;

/// The names that are `wanted`, each with its value.
pub(super) fn assignments(text: &str, wanted: fn(&str) -> bool) -> impl Iterator<Item = (&str, String)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + text[at..].find(is_in_name)?;
            let name_len = text[start..].find(|character| !is_in_name(character)).unwrap_or(text.len() - start);
            at = start + name_len;
            let before = &text[..start];
            let name = &text[start..at];
            let Some((value, quoting)) = value_text(before, &text[at..]) else { continue };
            if name.len() > MAX_NAME || !wanted(name) {
                continue;
            }
            let value = &value[..value.floor_char_boundary(MAX_VALUE)];
            let enclosing = before.chars().next_back().filter(|quote| matches!(quote, '"' | '\''));
            let (literal, len) = literal(value, quoting, enclosing);
            at = text.ceil_char_boundary(at + len);
            if let Some(literal) = literal
                && !is_source_code(before, name, &literal)
            {
                return Some((name, literal));
            }
        }
    })
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Commands often write programs, where `api_key=api_key` gives no secret. Masking that name would garble the source.
fn is_source_code(before: &str, name: &str, value: &str) -> bool {
    let is_variable = !name.contains(char::is_lowercase) || before.ends_with("export ") || is_after_env(before);
    let could_be_secret = value.contains(char::is_numeric) && !value.contains([',', '[']);
    !is_variable && !before.ends_with('-') && !could_be_secret
}

fn is_after_env(before: &str) -> bool {
    before.as_bytes().last_chunk::<5>().is_some_and(|end| end.eq_ignore_ascii_case(b"$env:"))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Posix,
    PowerShell,
}

/// The text from the value on, if a name between `before` and `after` is being assigned to.
fn value_text<'a>(before: &str, after: &'a str) -> Option<(&'a str, Quoting)> {
    if is_after_env(before) || before.ends_with('$') {
        let value = after.trim_start_matches(' ').strip_prefix('=')?.trim_start_matches(' ');
        return value.starts_with(['"', '\'']).then_some((value, Quoting::PowerShell));
    }
    if let Some(value) = after.strip_prefix('=') {
        return Some((value, Quoting::Posix));
    }
    // What is left is `set -x NAME value` and the like.
    if !before.ends_with(' ') {
        return None;
    }
    let value = after.strip_prefix(' ')?;
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(48))..];
    let verb = near.rsplit([' ', '\n', '\t', ';', '(']).find(|word| !word.is_empty() && !word.starts_with('-'))?;
    matches!(verb, "set" | "setenv" | "setx").then(|| (value.trim_start_matches(' '), Quoting::Posix))
}

/// The first word of `text` without its quotes, or `None` if the shell would expand a part of it, and the number of
/// bytes that were read. `enclosing` is the quote of a string that the assignment starts.
fn literal(text: &str, quoting: Quoting, enclosing: Option<char>) -> (Option<String>, usize) {
    let escape = if quoting == Quoting::Posix { '\\' } else { '`' };
    let mut value = String::new();
    let mut quote = None;
    // The length of the value before an open quote. If none closes it, it ended a string around the assignment.
    let mut unquoted = 0;
    let mut characters = text.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        let next = characters.peek().map(|&(_, next)| next);
        match (quote, character) {
            (None, _) if Some(character) == enclosing => return (Some(value), at),
            (None, '"' | '\'') if !value.is_empty() && next.is_none_or(ends_word) => return (Some(value), at),
            (None, '"' | '\'') => {
                quote = Some(character);
                unquoted = value.len();
            }
            (Some(open), _) if character == open => quote = None,
            (Some('\''), _) => value.push(character),
            (None, _) if character == escape => {
                value.extend(next);
                characters.next();
            }
            (Some(_), _) if character == escape && matches!(next, Some('"' | '$' | '`' | '\\')) => {
                value.extend(next);
                characters.next();
            }
            (None, '$') if next == Some('\'') => {}
            (_, '$') if next.is_some_and(|next| next.is_ascii_alphanumeric() || "_{(".contains(next)) => {
                return (None, at);
            }
            (_, '`') | (None, '(') => return (None, at),
            (None, _) if ends_word(character) => return (Some(value), at),
            _ => value.push(character),
        }
    }
    if quote.is_some() {
        value.truncate(unquoted);
    }
    (Some(value), text.len())
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || matches!(character, ';' | '&' | '|' | '<' | '>' | ')')
}
