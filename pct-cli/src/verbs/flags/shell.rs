//! The options of the verbs that start a missing session.

use std::path::PathBuf;

use pct_pty::{Client, Error, Options, Size};

use crate::verbs::Context;

#[derive(Debug, Default, clap::Args)]
pub struct ShellFlags {
    /// The shell for a new session [default: $SHELL]
    #[arg(long, value_name = "PATH")]
    shell: Option<PathBuf>,
    /// The terminal's size for a new session [default: 120x40]
    #[arg(long, value_name = "COLUMNSxROWS")]
    size: Option<Size>,
    #[command(flatten)]
    startup: StartupFlag,
}

#[derive(Debug, Default, clap::Args)]
pub struct StartupFlag {
    /// Start a new session's shell without start-up files such as ~/.bashrc
    #[arg(long)]
    no_startup_files: bool,
}

impl StartupFlag {
    pub fn apply(&self, options: Options) -> Options {
        options.startup_files(!self.no_startup_files)
    }
}

impl ShellFlags {
    /// The caller's session, which is started with these options if it is missing.
    pub fn start(&self, context: &Context) -> Result<Client, Error> {
        context.start(|options| self.apply(options))
    }

    fn apply(&self, options: Options) -> Options {
        let options = self.startup.apply(options).size(self.size.unwrap_or_default());
        match &self.shell {
            Some(shell) => options.shell(shell),
            None => options,
        }
    }
}
