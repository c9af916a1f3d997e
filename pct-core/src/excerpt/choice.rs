//! Which of the error lines an excerpt shows, and how it writes them.

use std::ops::RangeInclusive;

use super::errors::{ErrorGroup, KeptLine};
use super::folding::count_label;

/// As in the output of `grep -n`, these follow the number of an error line and that of a line after one.
pub(super) const ERROR_MARK: char = ':';
pub(super) const CONTEXT_MARK: char = '-';

/// A line from the middle of the text, as the excerpt writes it.
pub(super) struct MiddleLine {
    /// Its number in the text, from 1.
    pub number: u64,
    /// It ends with a line feed.
    pub text: String,
    pub chars: usize,
    pub is_error: bool,
    pub is_whole: bool,
}

impl MiddleLine {
    fn new(line: &KeptLine, count: u64, is_error: bool, lines_before: Option<u64>) -> Self {
        let mark = if is_error { ERROR_MARK } else { CONTEXT_MARK };
        let mut text = match lines_before {
            Some(before) => format!("{}{mark}{}", before.saturating_add(line.number), line.text),
            None => line.text.clone(),
        };
        if count > 1 {
            text += &count_label(false, count);
        }
        text.push('\n');
        Self { number: line.number, chars: text.chars().count(), text, is_error, is_whole: !line.clipped }
    }
}

/// Each error line and the lines after it, in the order of the text.
pub(super) struct Candidates(Vec<Vec<MiddleLine>>);

impl Candidates {
    pub fn new(groups: &[ErrorGroup], lines_before: Option<u64>) -> Self {
        let write = |group: &ErrorGroup| {
            let mut lines = vec![MiddleLine::new(&group.error, group.count, true, lines_before)];
            lines.extend(group.context.iter().map(|line| MiddleLine::new(line, 1, false, lines_before)));
            lines
        };
        Self(groups.iter().map(write).collect())
    }

    pub fn count_errors(&self, between: &RangeInclusive<u64>) -> usize {
        self.0.iter().flatten().filter(|line| line.is_error && between.contains(&line.number)).count()
    }

    /// The lines of `between` to show in `room` characters.
    pub fn choose(&self, between: &RangeInclusive<u64>, room: usize) -> Vec<&MiddleLine> {
        let mut groups: Vec<Vec<&MiddleLine>> = Vec::new();
        for group in &self.0 {
            let lines: Vec<_> = group.iter().filter(|line| between.contains(&line.number)).collect();
            if !lines.is_empty() {
                groups.push(lines);
            }
        }
        let error_chars = groups.iter().flatten().filter(|line| line.is_error).map(|line| line.chars).sum();
        match room.checked_sub(error_chars) {
            Some(context_room) => every_error(groups, context_room),
            None => first_and_last(groups, room),
        }
    }
}

/// No error line is given up for the lines after another one. The first errors get theirs first.
fn every_error(groups: Vec<Vec<&MiddleLine>>, mut context_room: usize) -> Vec<&MiddleLine> {
    let mut shown = Vec::new();
    for group in groups {
        let (errors, context): (Vec<_>, Vec<_>) = group.into_iter().partition(|line| line.is_error);
        shown.extend(errors);
        if let Some(left) = context_room.checked_sub(chars(&context)) {
            context_room = left;
            shown.extend(context);
        }
    }
    shown
}

/// The first errors tend to name the cause, so they get two thirds of the room.
fn first_and_last(mut groups: Vec<Vec<&MiddleLine>>, room: usize) -> Vec<&MiddleLine> {
    if let Some(first) = groups.first_mut()
        && chars(first) > room
    {
        first.truncate(1);
    }
    let mut chosen = vec![false; groups.len()];
    let mut used = 0;
    let mut take = |index: usize, limit: usize| {
        let size = chars(&groups[index]);
        if !chosen[index] && used + size <= limit {
            chosen[index] = true;
            used += size;
        }
    };
    for index in 0..groups.len() {
        take(index, if index == 0 { room } else { room / 3 * 2 });
    }
    for index in (0..groups.len()).rev() {
        take(index, room);
    }
    groups.into_iter().zip(chosen).filter(|(_, is_chosen)| *is_chosen).flat_map(|(group, _)| group).collect()
}

fn chars(lines: &[&MiddleLine]) -> usize {
    lines.iter().map(|line| line.chars).sum()
}
