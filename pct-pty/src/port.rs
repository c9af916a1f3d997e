//! The port that a wait is for.

use std::str::FromStr;

use pct_core::Error;
use serde::{Deserialize, Serialize};

/// A TCP port to wait for, over IPv4 or IPv6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Port {
    /// Whichever the command opens first.
    Any,
    /// The one with this number.
    Number(u16),
}

impl Port {
    pub(crate) fn is_among(self, ports: &[u16]) -> bool {
        match self {
            Self::Any => !ports.is_empty(),
            Self::Number(number) => ports.contains(&number),
        }
    }
}

impl From<u16> for Port {
    fn from(number: u16) -> Self {
        Self::Number(number)
    }
}

impl FromStr for Port {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.parse() {
            Ok(number @ 1..) => Ok(Self::Number(number)),
            _ if text == "any" => Ok(Self::Any),
            _ => Err(Error::usage(format!("{text:?} is not a port"), "give a number from 1 to 65535, or `any`")),
        }
    }
}
