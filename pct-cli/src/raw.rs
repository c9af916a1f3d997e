//! Output as the bytes that a command wrote.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use pct_core::screen::Relay;
use pct_pty::{Follow, Summary};

/// Prints the bytes. A terminal is spared the queries among them, and is put back in order afterwards.
pub fn print(follow: Follow) -> Result<Summary> {
    let (mut out, mut raw) = (io::stdout().lock(), follow.raw());
    let mut relay = out.is_terminal().then(Relay::default);
    for bytes in raw.by_ref() {
        let mut bytes = bytes?;
        if let Some(relay) = &mut relay {
            relay.feed(&std::mem::take(&mut bytes), &mut bytes);
        }
        out.write_all(&bytes)?;
        out.flush()?;
    }
    out.write_all(&relay.map(|relay| relay.restore()).unwrap_or_default())?;
    out.flush()?;
    Ok(raw.summary())
}
