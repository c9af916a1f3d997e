//! The `pct` command: thin front ends on the `pct-pty` library.

mod agent;
mod cli;
mod command_text;
mod context;
mod exit;
mod git;
mod guard;
mod help;
mod host;
mod http;
mod mcp;
mod picture;
mod print;
mod raw;
mod recent;
mod results;
mod setup;
mod skills;
mod verbs;

fn main() -> std::process::ExitCode {
    pct_pty::serve_if_asked().unwrap_or_else(|| cli::run().leave())
}
