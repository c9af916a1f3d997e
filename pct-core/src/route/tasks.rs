//! Splitting a message into one task for each project that it names.

use super::{address, lexicon, wishes};

const SEPARATORS: [char; 3] = ['\n', ';', '；'];
const COLONS: [char; 2] = [':', '：'];

/// What to do, and where. Both are pieces of the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Task<'a> {
    /// The project's name, or none for the current one.
    pub project: Option<&'a str>,
    /// The instruction. It is empty if a project was named and nothing else.
    pub instruction: &'a str,
    /// What the message says before its first task, if that asks for no work: a greeting, or a rule for all tasks.
    pub preface: &'a str,
}

/// The tasks of `message`, in order. A part that names no project belongs to the task before it.
///
/// Without spaces, as in `给api修复登录`, a name counts only if `is_project` knows it.
pub fn tasks(message: &str, is_project: impl Fn(&str) -> bool) -> Vec<Task<'_>> {
    let addressed = address(message).map(|(_, rest)| rest);
    let message = addressed.unwrap_or(message);
    let (mut tasks, mut project, mut start, mut at) = (Vec::new(), None, 0, 0);
    let mut close = |project: Option<_>, range: std::ops::Range<usize>| {
        let instruction = message[range].trim_matches(|c: char| c.is_whitespace() || SEPARATORS.contains(&c));
        if project.is_some() || !instruction.is_empty() {
            tasks.push(Task { project, instruction, preface: "" });
        }
    };
    for part in message.split_inclusive(SEPARATORS) {
        if let Some((name, rest)) = heading(part.trim_start(), &is_project) {
            close(project, start..at);
            let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ":：,，".contains(c));
            (project, start) = (Some(name), at + part.len() - rest.len());
        }
        at += part.len();
    }
    close(project, start..message.len());
    if tasks.len() > 1 && tasks[0].project.is_none() && addressed.is_none() && !asks_for_work(tasks[0].instruction) {
        let preface = tasks.remove(0).instruction;
        tasks.iter_mut().for_each(|task| task.preface = preface);
    }
    tasks
}

/// "Don't push anything" has an action verb, and is no task.
fn asks_for_work(text: &str) -> bool {
    let folded = lexicon::fold(text);
    let publishes = |verb| lexicon::list("commit").chain(lexicon::list("push")).any(|other| other == verb);
    wishes(text).commit || lexicon::list("action").any(|verb| !publishes(verb) && lexicon::contains(&folded, verb))
}

/// The project that `part` starts by naming, and the rest of it.
fn heading<'a>(part: &'a str, is_project: &impl Fn(&str) -> bool) -> Option<(&'a str, &'a str)> {
    let (first, after_first) = word(part);
    if lexicon::list("place").any(|place| place.eq_ignore_ascii_case(first)) {
        let (name, rest) = word(after_first.trim_start());
        return (is_name(name) && rest.trim_start().starts_with(COLONS)).then_some((name, rest));
    }
    let after_particle = lexicon::list("particle").find_map(|particle| part.strip_prefix(particle));
    let text = after_particle.map_or(part, str::trim_start);
    let (name, rest) = word(text);
    // In `给api项目修复`, the name ends at the noun or where the script changes.
    let before_noun = lexicon::list("noun").find_map(|noun| name.find(noun));
    let script_change = after_particle.and(name.find(|c: char| !c.is_ascii()));
    let mut cuts = before_noun.into_iter().chain(script_change).map(|at| text.split_at(at));
    let has_noun = after_noun(rest).is_some();
    let is_spaced = after_particle.map_or(has_noun, |after| has_noun || after.starts_with(char::is_whitespace));
    let (name, rest) = match cuts.find(|(name, _)| is_name(name) && is_project(name)) {
        Some(cut) if !has_noun && !is_project(name) => cut,
        _ if is_spaced || (after_particle.is_some() && is_name(name) && is_project(name)) => {
            before_noun.filter(|_| !has_noun && !is_project(name)).map_or((name, rest), |at| text.split_at(at))
        }
        _ => return None,
    };
    is_name(name).then(|| (name, after_noun(rest).unwrap_or(rest)))
}

fn word(text: &str) -> (&str, &str) {
    let ends_word = |c: char| c.is_whitespace() || SEPARATORS.contains(&c) || ":：,，".contains(c);
    text.split_at(text.find(ends_word).unwrap_or(text.len()))
}

fn after_noun(text: &str) -> Option<&str> {
    lexicon::list("noun").find_map(|noun| text.trim_start().strip_prefix(noun))
}

/// `修复 项目 的构建` and `这个 项目` name nothing, while a project may well be called `test`.
fn is_name(word: &str) -> bool {
    let mut others = lexicon::list("action").chain(lexicon::list("pointer"));
    !word.is_empty() && (word.is_ascii() || others.all(|other| other != word))
}
