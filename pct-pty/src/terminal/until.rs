//! Matching a pattern against output as it arrives.

use pct_core::{Error, ErrorCode, limits};
use regex::{Regex, RegexBuilder};

/// A match may span reads if it is no longer than this.
const OVERLAP: usize = 16 << 10;

pub(super) struct Until {
    pattern: Regex,
    recent: String,
}

impl Until {
    pub(super) fn new(pattern: &str) -> Result<Self, Error> {
        Ok(Self { pattern: compile(pattern)?, recent: String::new() })
    }

    /// Whether the output matches, now that `settled` has been added to it and `held` follows for the moment.
    pub(super) fn matches(&mut self, settled: &str, held: &str) -> bool {
        let cut = self.recent.floor_char_boundary(self.recent.len().saturating_sub(OVERLAP));
        self.recent.drain(..cut);
        // The first character is only context, so that `^` cannot match where a line was cut.
        let start = if cut > 0 { self.recent.ceil_char_boundary(1) } else { 0 };
        self.recent.push_str(settled);
        let length = self.recent.len();
        self.recent.push_str(held);
        let is_match = self.pattern.is_match_at(&self.recent, start);
        self.recent.truncate(length);
        is_match
    }
}

pub(super) fn compile(pattern: &str) -> Result<Regex, Error> {
    const SIMPLER: &str = "use a simpler pattern";
    limits::check("the pattern", pattern.len(), limits::PATTERN, SIMPLER)?;
    RegexBuilder::new(pattern).multi_line(true).size_limit(limits::COMPILED_PATTERN).build().map_err(
        |cause| match cause {
            regex::Error::CompiledTooBig(_) => Error::new(ErrorCode::TooLarge, "the pattern is too complex", SIMPLER),
            _ => {
                let cause = cause.to_string();
                let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
                Error::usage(
                    format!("bad pattern {pattern:?}: {cause}"),
                    "put a backslash before each of ()[]{}.*+?|^$\\ that is meant as text",
                )
            }
        },
    )
}
