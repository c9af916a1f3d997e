//! `pct screen`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use pct_pty::{Error, SessionName, Snapshot};
use serde::Serialize;

use super::Context;
use crate::exit::Exit;
use crate::render::{picture, print};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct screen\n  pct screen --svg screen.svg\n  pct screen --png screen.png")]
pub struct Args {
    /// Write it to this file as an SVG picture
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Write it to this file as a PNG picture
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// Do not mask secrets
    #[arg(long)]
    no_redact: bool,
}

#[derive(Serialize)]
struct ScreenJson<'a> {
    session: &'a SessionName,
    text: String,
    screen: &'a Snapshot,
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        let client = context.open()?;
        let screen = if self.no_redact { client.unredacted_screen()? } else { client.screen()? };
        if let Some(path) = &self.svg {
            save(path, screen.svg().as_bytes())?;
        }
        if let Some(path) = &self.png {
            save(path, &picture::png(&screen)?)?;
        }
        if context.flags.json {
            print::sorted_json(&ScreenJson { session: client.name(), text: screen.text(), screen: &screen })?;
        } else if self.svg.is_none() && self.png.is_none() {
            print::text(&screen.text())?;
        }
        Ok(Exit::SUCCESS)
    }
}

fn save(path: &Path, picture: &[u8]) -> Result<(), Error> {
    std::fs::write(path, picture)
        .map_err(|cause| Error::usage(format!("cannot write {}: {cause}", path.display()), "choose another file"))
}
