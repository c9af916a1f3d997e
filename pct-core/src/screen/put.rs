//! Formatting into a string.

/// Appends formatted text to a `String`. It is `write!` without a result, since that cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {
        std::fmt::Write::write_fmt(&mut *$out, format_args!($($format)*)).expect("a String takes any text")
    };
}
pub(super) use put;
