//! Brace expansion: `a{b,c}` and `{1..5}`.

const MAX_RESULTS: usize = 1024;
const MAX_LENGTH: usize = 2048;
const MAX_BRACES: usize = 32;

/// `None` if there would be too many results, or bash's quirks would decide them.
pub(super) fn expand(pattern: &str) -> Option<Vec<String>> {
    let braces = opening_braces(pattern).count();
    if braces == 0 {
        return Some(vec![pattern.into()]);
    }
    if braces > MAX_BRACES || pattern.len() > MAX_LENGTH {
        return None;
    }
    let mut done = Vec::new();
    let mut open = vec![pattern.to_owned()];
    while let Some(word) = open.pop() {
        let first_group = opening_braces(&word).find_map(|start| group(&word, start));
        match first_group {
            Some(BraceGroup { start, end, choices }) => {
                open.extend(choices.iter().rev().map(|choice| [&word[..start], choice, &word[end..]].concat()));
            }
            None if has_odd_group(&word) || has_odd_range(&word) => return None,
            None => done.push(word),
        }
        if done.len() + open.len() > MAX_RESULTS {
            return None;
        }
    }
    Some(done)
}

/// Whether `{`, `,` and `}` come in this order. bash finds a group in `{a}b,c}` too, where [`group`] does not.
fn has_odd_group(word: &str) -> bool {
    let mut characters = unescaped(word).map(|(_, c)| c);
    ['{', ',', '}'].iter().all(|wanted| characters.any(|c| c == *wanted))
}

/// Whether braces hold a `..` that [`range`] did not take, such as one with a step.
fn has_odd_range(word: &str) -> bool {
    let mut insides = opening_braces(word).filter_map(|start| word[start..].split_once('}'));
    insides.any(|(text, _)| text.contains(".."))
}

fn opening_braces(pattern: &str) -> impl Iterator<Item = usize> {
    unescaped(pattern).filter(|&(_, c)| c == '{').map(|(at, _)| at)
}

/// The characters that are not escaped.
fn unescaped(pattern: &str) -> impl Iterator<Item = (usize, char)> {
    let mut escaped = false;
    pattern.char_indices().filter(move |(_, c)| {
        let was_escaped = escaped;
        escaped = !was_escaped && *c == '\\';
        !was_escaped
    })
}

struct BraceGroup {
    start: usize,
    /// The place after its closing brace.
    end: usize,
    choices: Vec<String>,
}

/// The group that opens at `start`.
fn group(word: &str, start: usize) -> Option<BraceGroup> {
    let inside = &word[start + 1..];
    let mut depth = 0;
    let mut from = 0;
    let mut choices = Vec::new();
    for (at, c) in unescaped(inside) {
        let end = start + at + 2;
        match c {
            '{' => depth += 1,
            '}' if depth > 0 => depth -= 1,
            '}' if choices.is_empty() => return Some(BraceGroup { start, end, choices: range(&inside[..at])? }),
            ',' | '}' if depth == 0 => {
                choices.push(inside[from..at].into());
                from = at + 1;
                if c == '}' {
                    return Some(BraceGroup { start, end, choices });
                }
            }
            _ => {}
        }
    }
    None
}

fn range(text: &str) -> Option<Vec<String>> {
    let (first, last) = text.split_once("..")?;
    if let (&[first], &[last]) = (first.as_bytes(), last.as_bytes())
        && ([first, last].iter().all(u8::is_ascii_lowercase) || [first, last].iter().all(u8::is_ascii_uppercase))
    {
        let letters = steps(first.into(), last.into()).into_iter().filter_map(char::from_u32);
        return Some(letters.map(String::from).collect());
    }
    let is_padded = [first, last].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if is_padded { first.len().max(last.len()) } else { 0 };
    let numbers = steps(first.parse().ok()?, last.parse().ok()?);
    Some(numbers.iter().map(|number| format!("{number:0width$}")).collect())
}

/// The numbers from `first` up or down to `last`. Of too many it gives just enough to be over the limit.
fn steps(first: u32, last: u32) -> Vec<u32> {
    let mut steps: Vec<u32> = (first.min(last)..=first.max(last)).take(MAX_RESULTS + 1).collect();
    if first > last {
        steps.reverse();
    }
    steps
}
