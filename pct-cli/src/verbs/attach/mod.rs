//! `pct attach` and `pct switch`.

mod choose;
mod tmux;

use std::io::{self, IsTerminal};

use anyhow::Result;
use pct_pty::{Attach, Client, Console, Error, ErrorCode, Parting};

use super::start::ShellFlags;
use crate::context::Context;
use crate::exit::Exit;
use crate::{host, print};

#[derive(clap::Args)]
pub struct ViewFlags {
    /// A live session, by its own name or its project's [default: the current project's]
    #[arg(value_name = "NAME", conflicts_with_all = ["session", "project"])]
    live_name: Option<String>,
    /// Only watch: no key reaches the session, and its size stays
    #[arg(short, long)]
    pub read_only: bool,
    /// Open it in a tmux session of the same name
    #[arg(long)]
    pub tmux: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Ctrl-b d detaches, Ctrl-b r repaints, and Ctrl-b twice sends Ctrl-b. The config's detach_key \
sets another prefix.

Examples:
  pct attach
  pct attach --read-only api
  pct --host devbox attach")]
pub struct AttachArgs {
    #[command(flatten)]
    pub view: ViewFlags,
    #[command(flatten)]
    shell: ShellFlags,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pct switch api\n  pct switch --project ~/src/api")]
pub struct SwitchArgs {
    #[command(flatten)]
    pub view: ViewFlags,
}

impl AttachArgs {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        self.view.join(context, Some(&self.shell))
    }
}

impl SwitchArgs {
    pub fn execute(self, context: &Context<'_>) -> Result<Exit> {
        self.view.join(context, None)
    }
}

impl ViewFlags {
    /// With `new`, a missing session may be started.
    fn join(&self, context: &Context<'_>, new: Option<&ShellFlags>) -> Result<Exit> {
        let is_chosen = context.common.session.is_some() || context.common.project.is_some();
        let live = match &self.live_name {
            Some(name) => Some(choose::by_name(name, context)?),
            None => context.sessions.find_live(&context.selector)?,
        };
        let missing = || {
            let message = format!("there is no live session {}", context.sessions.resolve(&context.selector)?.name);
            Err(Error::new(
                ErrorCode::NoSession,
                message,
                "`pct list` shows the live ones, and `pct attach` starts one",
            ))
        };
        live.as_ref().map_or(Ok(()), refuse_inside)?;
        if live.is_none() && new.is_none() && (is_chosen || context.sessions.list()?.is_empty()) {
            return Ok(missing()?);
        } else if !Console::has_keyboard() || !io::stdout().is_terminal() {
            let hint =
                "over ssh, use `ssh -t`; without a terminal, `pct screen` and `pct log --follow` show the session";
            return Err(Error::usage("attaching needs a terminal", hint).into());
        }
        let options = Attach::new().read_only(self.read_only).prefix(context.config()?.detach_key);
        if self.tmux {
            tmux::check()?;
        }
        let chosen = if live.is_some() || is_chosen { live } else { choose::offer(context, new.is_some())? };
        let client = match (chosen, new) {
            (Some(client), _) => client,
            (None, Some(shell)) => shell.start(context)?,
            (None, None) => return Ok(missing()?),
        };
        if !self.read_only {
            client.lend_ssh_agent();
        }
        host::tell_session(client.name());
        if self.tmux {
            return tmux::open(client.name(), self.read_only);
        }
        let note = match client.attach(&options) {
            Ok(Parting::Signalled(status)) => return Ok(Exit(status)),
            Ok(Parting::Detached) => Ok(format!("detached from {}, which goes on", client.name())),
            Ok(_) => Ok(format!("{} has ended", client.name())),
            Err(error) => Err(error),
        };
        // The cursor is where the session left it, and a full screen's text may be below.
        let _ = print::text("\n\x1b[J");
        print::note(note?);
        Ok(Exit::SUCCESS)
    }
}

/// A session that showed itself would echo without end.
fn refuse_inside(client: &Client) -> Result<(), Error> {
    if !client.is_own_session() {
        return Ok(());
    }
    Err(Error::usage(format!("this is already inside {}", client.name()), "attach from another terminal"))
}
