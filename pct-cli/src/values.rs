//! Parsers for the values of flags and of tools' arguments. Their errors carry their own hints.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use pct_pty::Error;

/// Any of the library's types.
pub fn parse<T: FromStr<Err = Error>>(text: &str) -> Result<T, Error> {
    text.parse()
}

pub fn seconds(text: &str) -> Result<Duration, Error> {
    let duration = text.parse().ok().and_then(from_seconds);
    duration.ok_or_else(|| Error::usage(format!("{text:?} is not a number of seconds"), "write one such as 30 or 0.5"))
}

/// A number of seconds, or numbers with units, as in `1h30m`.
pub fn duration(text: &str) -> Result<Duration, Error> {
    let total: Option<f64> = text.split_inclusive(char::is_alphabetic).map(seconds_in_part).sum();
    match total.and_then(from_seconds) {
        Some(duration) if !text.is_empty() => Ok(duration),
        _ => Err(Error::usage(format!("{text:?} is not a duration"), "write one such as 90s, 30m, 12h or 2d")),
    }
}

/// The seconds in one number with its unit.
fn seconds_in_part(part: &str) -> Option<f64> {
    let unit = part.trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
    let seconds_per_unit = match unit {
        "" | "s" => 1.0,
        "m" => 60.0,
        "h" => 3600.0,
        "d" => 86_400.0,
        "w" => 604_800.0,
        _ => return None,
    };
    let number: f64 = part.strip_suffix(unit)?.parse().ok()?;
    Some(number * seconds_per_unit)
}

fn from_seconds(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok()
}

/// `A:B`, counted from 1, where either may be left out; or a single number.
pub fn line_range(text: &str) -> Result<RangeInclusive<u64>, Error> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    let first = if first.is_empty() { Ok(1) } else { first.parse() };
    let last = if last.is_empty() { Ok(u64::MAX) } else { last.parse() };
    match (first, last) {
        (Ok(first @ 1..), Ok(last)) if first <= last => Ok(first..=last),
        _ => {
            let hint = "write A:B with 1 <= A <= B, such as 100:150";
            Err(Error::usage(format!("{text:?} is not a range of lines"), hint))
        }
    }
}

pub fn ip_address(text: &str) -> Result<IpAddr, Error> {
    if text == "localhost" {
        return Ok(Ipv4Addr::LOCALHOST.into());
    }
    text.trim_matches(['[', ']']).parse().map_err(|_| {
        let hint = "write one such as 127.0.0.1, ::1 or 0.0.0.0, with no port";
        Error::usage(format!("{text:?} is not an IP address"), hint)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_has_units_or_is_seconds() {
        for (text, seconds) in [("90", 90), ("0s", 0), ("1.5m", 90), ("1h30m", 5400), ("2d", 172_800)] {
            assert_eq!(duration(text), Ok(Duration::from_secs(seconds)));
        }
        for text in ["", "h", "-1h", "5ms", "1y", "inf"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
