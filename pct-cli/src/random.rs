//! Tokens that nobody can guess.

use pct_pty::{Error, ErrorCode};

/// 256 random bits, in hexadecimal.
pub fn token() -> Result<String, Error> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::new(ErrorCode::Other, format!("no random numbers: {cause}"), "try again"))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
