//! Brace expansion: `a{b,c}` and `{1..5}`.

const MAX_RESULTS: usize = 1024;
const MAX_LENGTH: usize = 2048;
const MAX_BRACES: usize = 32;

/// `None` if there would be too many results, or bash's quirks would decide them.
pub(super) fn expand(pattern: &str) -> Option<Vec<String>> {
    let braces = special(pattern).filter(|(_, c)| *c == '{').count();
    if braces == 0 {
        return Some(vec![pattern.into()]);
    }
    if braces > MAX_BRACES || pattern.len() > MAX_LENGTH {
        return None;
    }
    let (mut done, mut open) = (Vec::new(), vec![pattern.to_owned()]);
    while let Some(word) = open.pop() {
        let mut groups = special(&word).filter(|(_, c)| *c == '{').filter_map(|(start, _)| group(&word, start));
        match groups.next() {
            Some((start, end, choices)) => {
                open.extend(choices.iter().rev().map(|choice| [&word[..start], choice, &word[end..]].concat()));
            }
            None => {
                // bash finds a group in `{a}b,c}` too.
                let mut marks = special(&word).map(|(_, c)| c);
                if ['{', ',', '}'].iter().all(|wanted| marks.any(|c| c == *wanted)) || has_odd_range(&word) {
                    return None;
                }
                done.push(word.clone());
            }
        }
        if done.len() + open.len() > MAX_RESULTS {
            return None;
        }
    }
    Some(done)
}

/// Whether braces hold a `..` that [`range`] did not take, such as one with a step.
fn has_odd_range(word: &str) -> bool {
    let mut inside = special(word).filter(|(_, c)| *c == '{').filter_map(|(start, _)| word[start..].split_once('}'));
    inside.any(|(text, _)| text.contains(".."))
}

/// The characters that are not escaped.
fn special(pattern: &str) -> impl Iterator<Item = (usize, char)> {
    let mut escaped = false;
    pattern.char_indices().filter(move |(_, c)| {
        let was_escaped = escaped;
        escaped = !was_escaped && *c == '\\';
        !was_escaped
    })
}

/// The extent and the choices of the group that opens at `start`.
fn group(word: &str, start: usize) -> Option<(usize, usize, Vec<String>)> {
    let inside = &word[start + 1..];
    let (mut depth, mut from, mut choices) = (0, 0, Vec::new());
    for (at, c) in special(inside) {
        match c {
            '{' => depth += 1,
            '}' if depth > 0 => depth -= 1,
            '}' if choices.is_empty() => return Some((start, start + at + 2, range(&inside[..at])?)),
            ',' | '}' if depth == 0 => {
                choices.push(inside[from..at].into());
                from = at + 1;
                if c == '}' {
                    return Some((start, start + at + 2, choices));
                }
            }
            _ => {}
        }
    }
    None
}

fn range(text: &str) -> Option<Vec<String>> {
    let (first, last) = text.split_once("..")?;
    let (mut items, descends): (Vec<String>, _) = match (first.as_bytes(), last.as_bytes()) {
        (&[a], &[b]) if [a, b].iter().all(u8::is_ascii_lowercase) || [a, b].iter().all(u8::is_ascii_uppercase) => {
            ((a.min(b)..=a.max(b)).map(|letter| char::from(letter).into()).collect(), a > b)
        }
        _ => {
            let (a, b): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
            let is_padded = [first, last].iter().any(|end| end.len() > 1 && end.starts_with('0'));
            let width = if is_padded { first.len().max(last.len()) } else { 0 };
            ((a.min(b)..=a.max(b)).take(MAX_RESULTS + 1).map(|n| format!("{n:0width$}")).collect(), a > b)
        }
    };
    if descends {
        items.reverse();
    }
    Some(items)
}
