//! What a model pays for one day's work through MCP. `docs/mcp.md` has the method.

use clap::Parser;
use pct_benches::model_cost::{self, Arguments};

fn main() -> anyhow::Result<()> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|word| word == "--bench") {
        return Ok(());
    }
    model_cost::measure(&Arguments::parse(), env!("CARGO_TARGET_TMPDIR").as_ref())
}
