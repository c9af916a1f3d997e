//! Matching a pattern against output as it arrives.

use pct_core::{Error, ErrorCode, limits};
use regex::{Regex, RegexBuilder};

/// A match may span reads if it is no longer than this.
const OVERLAP: usize = 16 << 10;

pub(super) struct Until {
    pattern: Regex,
    recent: String,
    has_matched: bool,
}

impl Until {
    pub(super) fn new(pattern: &str) -> Result<Self, Error> {
        Ok(Self { pattern: compile(pattern)?, recent: String::new(), has_matched: false })
    }

    pub(super) fn has_matched(&self) -> bool {
        self.has_matched
    }

    /// Whether the output has matched, now that `settled` has been added to it and `held` follows for the moment.
    pub(super) fn matches(&mut self, settled: &str, held: &str) -> bool {
        if self.has_matched {
            return true;
        }
        let cut = self.recent.floor_char_boundary(self.recent.len().saturating_sub(OVERLAP));
        self.recent.drain(..cut);
        // The first character is only context, so that `^` cannot match where a line was cut.
        let start = if cut > 0 { self.recent.ceil_char_boundary(1) } else { 0 };
        self.recent.push_str(settled);
        let length = self.recent.len();
        self.recent.push_str(held);
        self.has_matched = self.pattern.is_match_at(&self.recent, start);
        self.recent.truncate(length);
        self.has_matched
    }
}

pub(super) fn compile(pattern: &str) -> Result<Regex, Error> {
    const SIMPLER: &str = "use a simpler pattern";
    limits::check("the pattern", pattern.len(), limits::PATTERN, SIMPLER)?;
    match RegexBuilder::new(pattern).multi_line(true).size_limit(limits::COMPILED_PATTERN).build() {
        Ok(regex) => Ok(regex),
        Err(regex::Error::CompiledTooBig(_)) => {
            Err(Error::new(ErrorCode::TooLarge, "the pattern is too complex", SIMPLER))
        }
        Err(cause) => {
            let cause = cause.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            let hint = "put a backslash before each of ()[]{}.*+?|^$\\ that is meant as text";
            Err(Error::usage(format!("bad pattern {pattern:?}: {cause}"), hint))
        }
    }
}
