//! Checks of JSON results, and of things that take a while to happen.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::HANG_TIMEOUT;

/// Checks that `value` has each key of `expected`, with the same value, and returns `value` for further checks.
#[track_caller]
pub fn assert_fields(value: Value, expected: Value) -> Value {
    for (key, expected) in expected.as_object().unwrap() {
        assert_eq!(value.get(key), Some(expected), "{key} in {:.2000}", value.to_string());
    }
    value
}

/// The string in a JSON value, which has to be one.
#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}"))
}

/// Polls for something that has no event to wait on.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !has_happened() {
        assert!(began.elapsed() < HANG_TIMEOUT, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
