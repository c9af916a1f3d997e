//! `pct wait`.

use anyhow::Result;
use pct_pty::{CommandId, Cursor};

use super::Context;
use super::flags::WaitFlags;
use crate::exit::Exit;
use crate::values::parse;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  pct wait --timeout 60\n  pct wait --until 'Compiled|error'\n  pct wait --job tests --new --until 'passed|failed'"
)]
pub struct Args {
    /// The command [default: the latest]
    id: Option<CommandId>,
    /// Leave out the output up to this cursor, from an earlier JSON result
    #[arg(long, value_name = "CURSOR", value_parser = parse::<Cursor>, conflicts_with = "new")]
    since: Option<Cursor>,
    #[command(flatten)]
    wait: WaitFlags,
}

impl Args {
    pub fn execute(self, context: &Context) -> Result<Exit> {
        self.wait.wait().check()?;
        let client = context.open()?;
        self.wait.attend(&client, context, |wait| client.follow(self.id, &wait.since(self.since)))
    }
}
