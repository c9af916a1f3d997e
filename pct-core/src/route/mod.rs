//! Reading a chat message, in Chinese or English: whether it asks for work, in which projects, and whether that work
//! is to be committed. The word lists are in `words.txt`.
//!
//! ```
//! use pct_core::route::{self, Intent};
//!
//! let message = "in api: fix the login, then commit; in web: add search";
//! assert_eq!(route::intent(message), Intent::Action("fix"));
//! let tasks = route::tasks(message, |_| false);
//! assert_eq!((tasks[1].project, tasks[1].instruction), (Some("web"), "add search"));
//! assert!(route::wishes(tasks[0].instruction).commit);
//! ```

mod lexicon;
mod tasks;
mod wishes;

pub use tasks::{Task, tasks};
pub use wishes::{Wishes, wishes};

/// What a message asks for, with the words that show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Intent {
    /// It says not to execute anything.
    Forbidden(&'static str),
    /// It starts by calling on Codex.
    Addressed(&'static str),
    /// It asks about a concept.
    Question(&'static str),
    /// It has an action verb.
    Action(&'static str),
    /// It has none of those.
    Chat,
}

/// The first of [`Intent`]'s variants that fits `message`.
pub fn intent(message: &str) -> Intent {
    let text = lexicon::fold(message);
    let find = |list| lexicon::list(list).find(|word| lexicon::contains(&text, word));
    find("forbid")
        .map(Intent::Forbidden)
        .or_else(|| address(message).map(|(word, _)| Intent::Addressed(word)))
        .or_else(|| find("question").map(Intent::Question))
        .or_else(|| find("action").map(Intent::Action))
        .unwrap_or(Intent::Chat)
}

/// The words with which `message` calls on Codex, and the rest of it.
fn address(message: &str) -> Option<(&'static str, &str)> {
    let message = message.trim_start();
    lexicon::list("address").find_map(|word| {
        let (_, rest) = message.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word))?;
        // "codex.rs is broken" calls on nobody, while Chinese needs no space after the name.
        let is_apart = match word.is_ascii() {
            true => rest.starts_with(char::is_whitespace),
            false => !rest.starts_with(|c: char| c.is_ascii_alphanumeric()),
        };
        is_apart.then(|| (word, rest.trim_start_matches(|c: char| c.is_whitespace() || ":：,，".contains(c))))
    })
}
