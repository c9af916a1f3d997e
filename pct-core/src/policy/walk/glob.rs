//! File name patterns. Where shells differ, a pattern matches more names here, never fewer.

use std::path::PathBuf;

use super::super::Host;

/// How many names one pattern may look at, and match.
const MAX_NAMES: usize = 50_000;
const MAX_MATCHES: usize = 10_000;
const MAX_LENGTH: usize = 1024;
const NAMES_PER_WORK: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    Unix,
    /// Case is ignored, and a leading dot hides nothing.
    Windows,
}

pub(super) struct Found {
    pub paths: Vec<String>,
    pub is_complete: bool,
    pub work: usize,
}

pub(super) fn escape(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for c in text.chars() {
        if matches!(c, '\\' | '*' | '?' | '[' | ']' | '{' | '}' | ',' | '~' | '!' | '^' | '-') {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

pub(super) fn unescape(pattern: &str) -> String {
    if pattern.contains('\\') { characters(pattern).map(|(c, _)| c).collect() } else { pattern.into() }
}

pub(super) fn has_wildcard(pattern: &str) -> bool {
    let closes = pattern.contains(']');
    characters(pattern).any(|(c, special)| special && (c == '*' || c == '?' || (c == '[' && closes)))
}

/// Each character, and whether it keeps its special meaning.
fn characters(pattern: &str) -> impl Iterator<Item = (char, bool)> {
    let mut chars = pattern.chars();
    std::iter::from_fn(move || match chars.next()? {
        '\\' => Some((chars.next().unwrap_or('\\'), false)),
        c => Some((c, true)),
    })
}

/// The paths that match from any of `dirs`, written as the pattern is.
pub(super) fn expand(pattern: &str, dirs: &[PathBuf], host: &dyn Host, manner: Manner) -> Found {
    let mut found = Found { paths: Vec::new(), is_complete: pattern.len() <= MAX_LENGTH, work: 0 };
    let mut names_left = MAX_NAMES;
    for dir in dirs.iter().filter(|_| pattern.len() <= MAX_LENGTH) {
        let mut paths = vec![String::new()];
        for (index, component) in pattern.split('/').enumerate() {
            let slash = if index == 0 { "" } else { "/" };
            found.work += paths.len();
            if !has_wildcard(component) {
                paths.iter_mut().for_each(|path| path.extend([slash, &unescape(component)]));
                continue;
            }
            let tokens = tokens(component);
            found.is_complete &= !["[:", "[.", "[="]
                .iter()
                .any(|class| component.split_once('[').is_some_and(|(_, set)| set.contains(class)));
            let shows_hidden = manner == Manner::Windows || component.starts_with('.');
            for parent in std::mem::take(&mut paths) {
                let mut names = host.list(&dir.join([&parent, slash].concat()), names_left);
                names_left -= names.len().min(names_left);
                found.work += names.len() * (1 + tokens.len() / 16) / NAMES_PER_WORK;
                if component.starts_with('.') {
                    // As before bash 5.2.
                    names.extend([".".into(), "..".into()]);
                }
                names.retain(|name| (shows_hidden || !name.starts_with('.')) && matches(&tokens, name, manner));
                paths.extend(names.iter().map(|name| [&parent, slash, name].concat()));
            }
            found.is_complete &= names_left > 0 && paths.len() <= MAX_MATCHES;
            paths.truncate(MAX_MATCHES);
        }
        // A name that is not UTF-8 cannot be looked up again from its text.
        found.is_complete &= !paths.iter().any(|path| path.contains(char::REPLACEMENT_CHARACTER));
        found.paths.extend(paths.into_iter().filter(|path| host.exists(&dir.join(path))));
    }
    found.paths.sort_unstable();
    found.paths.dedup();
    found
}

enum Token {
    Star,
    Any,
    Literal(char),
    Set { negated: bool, ranges: Vec<(char, char)> },
}

fn tokens(component: &str) -> Vec<Token> {
    let chars: Vec<_> = characters(component).collect();
    let (mut rest, mut tokens) = (&chars[..], Vec::new());
    while let [first, after @ ..] = rest {
        let (token, after) = match first {
            ('*', true) => (Token::Star, after),
            ('?', true) => (Token::Any, after),
            ('[', true) => set(after).unwrap_or((Token::Literal('['), after)),
            (c, _) => (Token::Literal(*c), after),
        };
        tokens.push(token);
        rest = after;
    }
    tokens
}

fn set(inside: &[(char, bool)]) -> Option<(Token, &[(char, bool)])> {
    let negated = matches!(inside.first()?, ('!' | '^', true));
    let (mut rest, mut ranges) = (&inside[usize::from(negated)..], Vec::new());
    loop {
        rest = match rest {
            [(']', true), after @ ..] if !ranges.is_empty() => return Some((Token::Set { negated, ranges }, after)),
            // A class such as [:alpha:] depends on the locale, so it stands for anything.
            [('[', true), (':' | '.' | '=', _), ..] => return Some((Token::Star, &[])),
            [(low, _), ('-', true), (high, special), after @ ..] if (*high, *special) != (']', true) => {
                ranges.push((*low, *high));
                after
            }
            [(c, _), after @ ..] => {
                ranges.push((*c, *c));
                after
            }
            [] => return None,
        };
    }
}

fn matches(tokens: &[Token], name: &str, manner: Manner) -> bool {
    let name: Vec<char> = name.chars().collect();
    let (mut token, mut at, mut retry) = (0, 0, None);
    while let Some(&c) = name.get(at) {
        let fits = match tokens.get(token) {
            Some(Token::Star) => {
                token += 1;
                retry = Some((token, at + 1));
                continue;
            }
            Some(Token::Any) => true,
            Some(Token::Literal(wanted)) => {
                *wanted == c || (manner == Manner::Windows && wanted.eq_ignore_ascii_case(&c))
            }
            Some(Token::Set { negated, ranges }) => {
                ranges.iter().any(|(low, high)| (*low..=*high).contains(&c)) != *negated
            }
            None => false,
        };
        (token, at) = match retry {
            _ if fits => (token + 1, at + 1),
            Some((after_star, from)) => {
                retry = Some((after_star, from + 1));
                (after_star, from)
            }
            None => return false,
        };
    }
    tokens[token..].iter().all(|token| matches!(token, Token::Star))
}
