//! The fields of control sequences and strings.

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut *$out, format_args!($($format)*));
    }};
}
pub(super) use put;

/// `ESC [`, then these fields in order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Csi<'a> {
    /// One of `<=>?`.
    pub private: Option<u8>,
    pub parameters: &'a [u8],
    pub intermediates: &'a [u8],
    pub action: u8,
}

impl<'a> Csi<'a> {
    /// Reads a whole sequence. One with its fields out of order gives `None`.
    pub fn parse(raw: &'a [u8]) -> Option<Self> {
        let (&action, body) = raw.get(2..)?.split_last()?;
        let private = body.first().copied().filter(|byte| (b'<'..=b'?').contains(byte));
        let body = &body[usize::from(private.is_some())..];
        let (parameters, intermediates) =
            body.split_at(body.iter().take_while(|byte| (b'0'..=b';').contains(byte)).count());
        intermediates.iter().all(|&byte| byte < b'0').then_some(Self { private, parameters, intermediates, action })
    }

    pub fn numbers(self) -> impl Iterator<Item = u16> + 'a {
        self.parameters.split(|&byte| byte == b';').map(number)
    }

    /// A parameter that is 0 when left out.
    pub fn number(self, index: usize) -> u16 {
        self.numbers().nth(index).unwrap_or(0)
    }

    /// A parameter that is 1 when left out or zero.
    pub fn count(self, index: usize) -> u16 {
        self.number(index).max(1)
    }
}

/// The value of the leading digits, saturating.
pub(super) fn number(digits: &[u8]) -> u16 {
    let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
    digits.fold(0, |value: u16, digit| value.saturating_mul(10).saturating_add(u16::from(digit - b'0')))
}

/// An OSC, DCS or other string, or the beginning of one.
#[derive(Clone, Copy, Debug)]
pub(super) struct ControlString<'a> {
    /// The byte after the ESC.
    pub kind: u8,
    pub body: &'a [u8],
    /// A reply ends the way its question did.
    pub terminator: &'static str,
}

impl<'a> ControlString<'a> {
    pub fn parse(raw: &'a [u8]) -> Self {
        let kind = raw.get(1).copied().unwrap_or_default();
        let rest = raw.get(2..).unwrap_or_default();
        match rest.strip_suffix(b"\x07") {
            Some(body) => Self { kind, body, terminator: "\x07" },
            None => Self { kind, body: rest.strip_suffix(b"\x1b\\").unwrap_or(rest), terminator: "\x1b\\" },
        }
    }

    /// What follows an OSC's number.
    pub fn arguments(self) -> impl Iterator<Item = &'a [u8]> {
        self.body.split(|&byte| byte == b';').skip(1)
    }
}
