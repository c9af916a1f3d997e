//! pct beside the limit of the terminal and every installed peer. `docs/performance.md` has the method.

use clap::Parser;

fn main() -> anyhow::Result<()> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|word| word == "--bench") {
        return Ok(());
    }
    pct_benches::compare(&pct_benches::CompareArguments::parse(), env!("CARGO_TARGET_TMPDIR").as_ref())
}
