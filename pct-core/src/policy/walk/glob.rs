//! File name patterns. Where shells differ, a pattern matches more names here, never fewer.

use std::path::PathBuf;

use crate::policy::Host;

/// How many names one pattern may look at, and match.
const MAX_NAMES: usize = 50_000;
const MAX_MATCHES: usize = 10_000;
const MAX_LENGTH: usize = 1024;
const NAMES_PER_WORK: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum GlobRules {
    Unix,
    /// Case is ignored, and a leading dot hides nothing.
    Windows,
}

pub(super) struct GlobMatches {
    pub paths: Vec<String>,
    pub is_complete: bool,
    /// What it cost, in the units of [`MAX_WORK`](super::MAX_WORK).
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
pub(super) fn expand(pattern: &str, dirs: &[PathBuf], host: &dyn Host, rules: GlobRules) -> GlobMatches {
    if pattern.len() > MAX_LENGTH {
        return GlobMatches { paths: Vec::new(), is_complete: false, work: 0 };
    }
    let mut found = GlobMatches { paths: Vec::new(), is_complete: true, work: 0 };
    let mut names_left = MAX_NAMES;
    for dir in dirs {
        let mut paths = vec![String::new()];
        for (index, component) in pattern.split('/').enumerate() {
            let slash = if index == 0 { "" } else { "/" };
            found.work += paths.len();
            if !has_wildcard(component) {
                for path in &mut paths {
                    path.push_str(slash);
                    path.push_str(&unescape(component));
                }
                continue;
            }
            let tokens = tokens(component);
            found.is_complete &= !has_class(component);
            let shows_hidden = rules == GlobRules::Windows || component.starts_with('.');
            for parent in std::mem::take(&mut paths) {
                let mut names = host.list(&dir.join([&parent, slash].concat()), names_left);
                names_left -= names.len().min(names_left);
                found.work += names.len() * (1 + tokens.len() / 16) / NAMES_PER_WORK;
                if component.starts_with('.') {
                    // Before version 5.2, bash matches these two as well.
                    names.extend([".".into(), "..".into()]);
                }
                names.retain(|name| (shows_hidden || !name.starts_with('.')) && matches(&tokens, name, rules));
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

/// Whether a set in `component` holds a class such as `[:alpha:]`.
fn has_class(component: &str) -> bool {
    let Some((_, set)) = component.split_once('[') else { return false };
    ["[:", "[.", "[="].iter().any(|class| set.contains(class))
}

enum GlobToken {
    Star,
    Any,
    Literal(char),
    Set { negated: bool, ranges: Vec<(char, char)> },
}

fn tokens(component: &str) -> Vec<GlobToken> {
    let chars: Vec<_> = characters(component).collect();
    let mut rest = &chars[..];
    let mut tokens = Vec::new();
    while let [first, after @ ..] = rest {
        let (token, after) = match first {
            ('*', true) => (GlobToken::Star, after),
            ('?', true) => (GlobToken::Any, after),
            ('[', true) => set(after).unwrap_or((GlobToken::Literal('['), after)),
            (c, _) => (GlobToken::Literal(*c), after),
        };
        tokens.push(token);
        rest = after;
    }
    tokens
}

fn set(inside: &[(char, bool)]) -> Option<(GlobToken, &[(char, bool)])> {
    let negated = matches!(inside.first()?, ('!' | '^', true));
    let mut rest = &inside[usize::from(negated)..];
    let mut ranges = Vec::new();
    loop {
        rest = match rest {
            [(']', true), after @ ..] if !ranges.is_empty() => {
                return Some((GlobToken::Set { negated, ranges }, after));
            }
            // A class such as [:alpha:] depends on the locale, so it stands for anything.
            [('[', true), (':' | '.' | '=', _), ..] => return Some((GlobToken::Star, &[])),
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

fn matches(tokens: &[GlobToken], name: &str, rules: GlobRules) -> bool {
    let name: Vec<char> = name.chars().collect();
    let mut token = 0;
    let mut at = 0;
    // The token after the last star, and the place to try it at if the star takes one more character.
    let mut retry = None;
    while let Some(&c) = name.get(at) {
        let fits = match tokens.get(token) {
            Some(GlobToken::Star) => {
                token += 1;
                retry = Some((token, at + 1));
                continue;
            }
            Some(GlobToken::Any) => true,
            Some(GlobToken::Literal(wanted)) => {
                *wanted == c || (rules == GlobRules::Windows && wanted.eq_ignore_ascii_case(&c))
            }
            Some(GlobToken::Set { negated, ranges }) => {
                ranges.iter().any(|(low, high)| (*low..=*high).contains(&c)) != *negated
            }
            None => false,
        };
        if fits {
            token += 1;
            at += 1;
        } else if let Some((after_star, from)) = retry {
            token = after_star;
            at = from;
            retry = Some((after_star, from + 1));
        } else {
            return false;
        }
    }
    tokens[token..].iter().all(|token| matches!(token, GlobToken::Star))
}
