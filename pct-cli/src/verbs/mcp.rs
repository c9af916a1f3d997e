//! `pct mcp`.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use pct_pty::Error;
use pct_pty::config::{ConfigFile, Mode};
use serde_json::json;

use crate::context::Context;
use crate::exit::Exit;
use crate::guard::{Grants, Guard, Overrides};
use crate::mcp::Server;
use crate::{http, print};

#[derive(clap::Args)]
#[command(after_help = "Speaks MCP on stdin and stdout; `pct setup` tells a client how to start it.\n\n\
Examples:\n  pct mcp --mode ask --allow-dir /srv/app\n  pct mcp --http --port 8099")]
pub struct Args {
    /// What happens to a command that is not on the allow list: allowlist, ask or allow_all [default: the config's]
    #[arg(long, value_name = "MODE")]
    mode: Option<Mode>,
    /// Read this file in place of pct's config
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Let commands run in this directory too; may be repeated
    #[arg(long, value_name = "DIR")]
    allow_dir: Vec<PathBuf>,
    /// Write a commented config file, unless there is one, and exit
    #[arg(long)]
    init_config: bool,
    /// Serve HTTP: host-terminal-mcp's five routes, and MCP at /mcp
    #[arg(long)]
    http: bool,
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1", value_parser = address, requires = "http")]
    bind: IpAddr,
    /// The port of --http; 0 takes any free one
    #[arg(long, default_value_t = 8099)]
    port: u16,
    /// Print the token that HTTP callers need, and exit
    #[arg(long)]
    print_token: bool,
}

impl Args {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        let file = self.config.iter().fold(context.config_file(), |file, path| file.named(path));
        if self.init_config {
            return init_config(&file, context.common.json);
        }
        if self.print_token {
            let token = http::token(context.sessions.places())?;
            if context.common.json { print::json(&json!({ "token": token })) } else { print::line(token) }?;
            return Ok(Exit::SUCCESS);
        }
        // The policy counts relative paths from the home directory, and a person counts flags from here.
        let absolute = |dir: PathBuf| if dir.starts_with("~") { Ok(dir) } else { std::path::absolute(dir) };
        let directories = self.allow_dir.into_iter().map(|dir| Ok(absolute(dir)?.to_string_lossy().into_owned()));
        let overrides = Overrides { mode: self.mode, directories: directories.collect::<Result<_>>()? };
        let guard = Arc::new(Guard::new(context, file, overrides));
        let wanted = match &context.common.project {
            Some(project) => std::path::absolute(project)?,
            None => std::env::current_dir().ok().filter(|_| !self.http).unwrap_or_else(|| guard.home.clone()),
        };
        let start_dir = guard.rules(&Grants::default())?.start_dir(&wanted)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = match self.http {
            true => runtime.block_on(http::serve(guard, start_dir, SocketAddr::new(self.bind, self.port))),
            false => runtime.block_on(Server::serve_stdio(guard, start_dir)).map(|()| Exit::SUCCESS),
        };
        // Calls that still wait have nobody to answer, and their commands go on without them.
        runtime.shutdown_background();
        served
    }
}

fn init_config(file: &ConfigFile, as_json: bool) -> Result<Exit> {
    let (is_new, path) = (file.init().map_err(Error::from)?, file.path().display());
    match (as_json, is_new) {
        (true, _) => print::json(&json!({ "path": path.to_string(), "created": is_new }))?,
        (false, true) => print::line(format!("wrote {path}"))?,
        (false, false) => print::line(format!("{path} exists, and was left as it is"))?,
    }
    Ok(Exit::SUCCESS)
}

fn address(text: &str) -> Result<IpAddr, Error> {
    let ip = if text == "localhost" { "127.0.0.1" } else { text.trim_matches(['[', ']']) };
    ip.parse().map_err(|_| {
        Error::usage(
            format!("{text:?} is not an IP address"),
            "write one such as 127.0.0.1, ::1 or 0.0.0.0, with no port",
        )
    })
}
