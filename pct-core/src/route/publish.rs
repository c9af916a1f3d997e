//! Whether an instruction asks for its result to be committed or pushed. In doubt, it does not.

use super::lexicon;

const PUNCTUATION: &str = ",.;:!?()\n，。；：！？（）";

/// What is to happen after the work has succeeded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PublishIntent {
    /// A commit.
    pub commit: bool,
    /// A push, which implies the commit.
    pub push: bool,
}

/// What `instruction` asks for. A negation anywhere outweighs a request.
pub fn publish_intent(instruction: &str) -> PublishIntent {
    let text = lexicon::fold(instruction);
    let lists = ["commit", "push", "lead", "tail", "negation", "turn", "neutral"];
    let entries: Vec<_> =
        lists.into_iter().flat_map(|list| lexicon::list(list).map(move |word| (list, word))).collect();
    let is = |list: &str, token: &str| entries.contains(&(list, token));
    let ends_clause = |token: &str| PUNCTUATION.contains(token) || is("turn", token);
    let is_verb = |token: &str| is("commit", token) || is("push", token);
    let tokens = tokens(&text, &entries);
    let mut asked = PublishIntent::default();
    let mut refused = PublishIntent::default();
    let mut is_negated = false;
    for (at, &token) in tokens.iter().enumerate() {
        // A negation holds to the end of its clause.
        is_negated = !ends_clause(token) && (is_negated || is("negation", token));
        let before = at.checked_sub(1).map(|before| tokens[before]);
        let starts_request = before.is_none_or(|word| ends_clause(word) || is("lead", word) || is_verb(word));
        let ends_request = tokens.get(at + 1).is_none_or(|word| ends_clause(word) || is("tail", word) || is_verb(word));
        let follows_negation = before.is_some_and(|word| is("negation", word));
        let found = if is_negated && (ends_request || follows_negation) {
            &mut refused
        } else if starts_request && ends_request {
            &mut asked
        } else {
            continue;
        };
        found.commit |= is("commit", token);
        found.push |= is("push", token);
    }
    let push = asked.push && !refused.push && !refused.commit;
    PublishIntent { commit: push || (asked.commit && !refused.commit), push }
}

/// The longest entry at each place, else one character. Spaces are left out.
fn tokens<'a>(text: &'a str, entries: &[(&str, &str)]) -> Vec<&'a str> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while let Some(character) = text[at..].chars().next() {
        let known = entries.iter().filter(|(_, word)| lexicon::is_at(text, at, word)).map(|(_, word)| word.len());
        // A dot or colon inside a name, as in `push.rs`, ends no clause, so it is kept with the letter after it.
        let is_inner = ".:".contains(character) && text[at + 1..].starts_with(|c: char| c.is_ascii_alphanumeric());
        let end = at + known.max().unwrap_or(character.len_utf8() + usize::from(is_inner));
        if character != ' ' {
            tokens.push(&text[at..end]);
        }
        at = end;
    }
    tokens
}
