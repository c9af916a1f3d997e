//! The variables that a new shell is started with.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use crate::sys;

/// What pct adds to a shell's environment and arguments fits in this: mostly the script that restores its variables.
const OWN_BYTES: usize = 128 << 10;

/// Gives a caller with no locale one in which programs print UTF-8. `ls` would show `?` in a file's name otherwise.
pub(crate) fn add_missing_locale(variables: &mut BTreeMap<OsString, OsString>) {
    let is_set = |name: &str| variables.get(OsStr::new(name)).is_some_and(|value| !value.is_empty());
    if let Some(locale) = sys::UTF8_LOCALE
        && !["LC_ALL", "LC_CTYPE", "LANG"].into_iter().any(is_set)
    {
        variables.insert("LC_CTYPE".into(), locale.into());
    }
}

/// Removes the largest variables until the system would start a program with the rest. A shell can hold more than it
/// can pass on. Returns a note for each.
pub(crate) fn drop_oversized(variables: &mut Vec<(OsString, OsString)>) -> Vec<String> {
    let limits = sys::environment_limits();
    // Each is passed as `NAME=VALUE` and a NUL, and a pointer to it counts towards the total.
    let length = |(name, value): &(OsString, OsString)| name.len() + value.len() + 2;
    let pointers = variables.len() * size_of::<usize>();
    let mut total = variables.iter().map(length).sum::<usize>() + pointers + OWN_BYTES;
    let mut notes = Vec::new();
    while let Some((index, largest)) = variables.iter().map(length).enumerate().max_by_key(|&(_, length)| length) {
        if largest <= limits.one_variable && total <= limits.total {
            break;
        }
        let (name, value) = variables.remove(index);
        total -= largest + size_of::<usize>();
        notes.push(format!(
            "{} is not set in the new shell: at {} bytes it is too large for the system to pass on",
            name.display(),
            value.len()
        ));
    }
    notes
}
