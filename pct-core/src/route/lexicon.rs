//! The word lists, and finding their entries in text.

const WORDS: &str = include_str!("words.txt");

/// The entries of the list with this name.
pub(super) fn list(name: &'static str) -> impl Iterator<Item = &'static str> {
    let lines = WORDS.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix(':'));
    lines.flat_map(|entries| entries.split(',').map(str::trim))
}

/// `text` spelled as the lists are: in lower case, with plain apostrophes and single spaces.
pub(super) fn fold(text: &str) -> String {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.collect::<Vec<_>>().join("\n").to_ascii_lowercase().replace('’', "'")
}

pub(super) fn contains(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| is_at(text, at, word))
}

/// Whether `word` stands at `at`, and is no part of a longer English word.
pub(super) fn is_at(text: &str, at: usize, word: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (before, rest) = text.split_at(at);
    let Some(after) = rest.strip_prefix(word) else { return false };
    let joins = |left: &str, right: &str| left.ends_with(is_letter) && right.starts_with(is_letter);
    !joins(before, word) && !joins(word, after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_spelled_so_that_it_can_match() {
        for line in WORDS.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (name, _) = line.split_once(':').expect(line);
            for entry in list(name) {
                assert!(!entry.is_empty() && fold(entry) == entry, "{name}: {entry:?}");
            }
        }
    }
}
